"""What the pipeline works on: checked inputs, as values that can be sent to another process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from sempar.answering.built_in import read_built_in
from sempar.answering.context import choose_metric, open_context
from sempar.component import Context
from sempar.execution.address import public_address, scheme_of
from sempar.execution.python import Sandbox
from sempar.generators import GENERATORS
from sempar.metrics import Metric
from sempar.nn.pretrained.encoders import BILSTM
from sempar.nn.run import Run
from sempar.recipes.recipe import Recipe
from sempar.records import CandidateList, Example
from sempar.rerank.confidence import read_prior
from sempar.rerank.feature import Feature
from sempar.rerank.features import FEATURES
from sempar.rerank.ranking import Ranking
from sempar.rerank.tuning import Tuner
from sempar.storage.folder import Metadata


@dataclass(frozen=True)
class Setup:
    """A model that has not learned yet. Each process makes its own language and executor from it."""

    metadata: Metadata
    run: Run
    url: str | None = field(default=None, repr=False)  # with the password, which the metadata must not keep
    sandbox: Sandbox | None = None  # for `tune`, which stays in one process

    @classmethod
    def of(
        cls, context: Context, database: str | Path | None, recipe: Recipe, metric: str | None, run: Run
    ) -> Self:
        metadata = Metadata(
            **Metadata.describe(context.language),
            metric=choose_metric(context, metric).name,
            database=public_address(database) if database else None,
            seed=run.seed,
            recipe=recipe,
            ranking=Ranking(weights=recipe.tuning.prior),
        )
        return cls(metadata, run, str(database) if scheme_of(database or "") else None)

    def having(self, **changes: Any) -> Self:
        return replace(self, metadata=self.metadata.model_copy(update=changes))

    def __getstate__(self) -> dict[str, Any]:
        return {"metadata": self.metadata, "run": self.run, "url": self.url}

    @property
    def recipe(self) -> Recipe:
        return self.metadata.recipe

    @cached_property
    def context(self) -> Context:
        context = open_context(self.metadata.restore_language(), self.url or self.metadata.database)
        if self.recipe.encoder == BILSTM:
            return context
        from sempar.nn.pretrained.encoder import PretrainedEncoder

        return context.with_encoder(PretrainedEncoder.load(self.recipe.encoder))

    @cached_property
    def metric(self) -> Metric:
        return choose_metric(self.context, self.metadata.metric)

    @property
    def tuner(self) -> Tuner:
        prior = read_prior() if "account" in self.recipe.features and self.recipe.holdout.drills else None
        prior = read_built_in().calibration if "votes" in self.recipe.features else prior
        costly = tuple(name for name in self.recipe.features if FEATURES[name].is_costly)
        return Tuner(self.metric, self.recipe.tuning, self.run.seed, prior, costly)


@dataclass(frozen=True, eq=False)
class Split:
    """Generators and features train on `pairs`, and then work on the `held_out` lists.

    `dev` is for choosing a feature's epoch. `wrong` stands in for the generators' wrong programs.
    The generators also train on the `picked` pairs, whose programs are an earlier model's.
    Lists of `new_kinds` of program serve only the confidence.
    """

    name: str
    setup: Setup
    pairs: Sequence[Example]
    held_out: Sequence[CandidateList] = ()
    dev: Sequence[Example] = ()
    wrong: Callable[[Sequence[Example]], list[list[str]]] | None = None
    may_validate: bool = True
    picked: Sequence[Example] = ()
    new_kinds: bool = False

    @property
    def run(self) -> Run:
        return self.setup.run.stage(self.name)

    @property
    def generators(self) -> list[str]:
        """The names of those that it trains."""
        return [name for name, own in self.setup.recipe.generators.items() if GENERATORS[own.kind].learns]

    @property
    def features(self) -> Mapping[str, type[Feature]]:
        """Those that it trains."""
        kinds = {name: FEATURES[name] for name in self.setup.recipe.features}
        return {
            name: kind
            for name, kind in kinds.items()
            if kind.learns and (self.may_validate or not kind.validates)
        }


class Plan(NamedTuple):
    """The model keeps the first split's language and generators, and the first trained of each feature."""

    setup: Setup
    splits: Sequence[Split]
    pairs: Sequence[Example] = ()
