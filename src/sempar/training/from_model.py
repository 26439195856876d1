"""`add_tools`: goes on training a model for a schema with more tools, and keeps its ranking as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from sempar.answering.model import Model, load
from sempar.answering.pairs import Pairs, to_dataset
from sempar.component import Context, TrainingData
from sempar.data.dataset import Dataset
from sempar.errors import SemparError
from sempar.generators.options import PointerParserOptions
from sempar.generators.pointer import PointerParser
from sempar.installation import require
from sempar.languages import SchemaSource, configured
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import name_tools
from sempar.nn.hardware import repeatable
from sempar.nn.pretrained.encoder import PretrainedEncoder
from sempar.nn.run import Run
from sempar.nn.stored import Stored
from sempar.recipes.recipe import HoldoutOptions
from sempar.records import Example
from sempar.storage.folder import Metadata
from sempar.storage.parts import name_part
from sempar.training.drills import make_drills
from sempar.training.from_pairs import plan_for
from sempar.training.plan import Setup, Split
from sempar.training.steps import fit_feature
from sempar.writing.rehearsal import gather_pairs

_UPDATES, _RATE, _MADE = 0.5, 0.5, 0.5  # as shares of the recipe's updates, learning rate and made pairs
_NEW_SHARE, _MOST_REPEATS = 0.25, 4  # of an epoch, which the new tools' pairs are repeated to fill


@dataclass(frozen=True)
class _Setup(Setup):
    """It reads with the model's own encoder, to which the weights are fitted, and so downloads none."""

    encoder: PretrainedEncoder | None = None

    @cached_property
    def context(self) -> Context:
        return Context(self.metadata.restore_language(), None, self.encoder)


def add_tools(
    model: Model | str | Path,
    pairs: Pairs | None = None,
    *,
    schema: SchemaSource,
    endpoint: str | None = None,
    llm: str | None = None,
    writing: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoints: str | Path | None = None,
    today: date | None = None,
) -> Model:
    """Gives a new model for the `schema`, which has the old one's tools and more, with its corrections.

    The `pairs` show the new tools and the old, or else the `llm` at an `endpoint` writes what they lack.
    The pairs that were written for the old model are used too. The other arguments are those of `train`.
    """
    require("torch", "training")
    old = model if isinstance(model, Model) else load(model)
    tools = _check_tools(old, Schema.read(schema))
    asking = {"endpoint": endpoint or "", "llm": llm or "", "today": today, **(writing or {})}
    out = asking.pop("out", None)
    given = to_dataset(() if pairs is None else pairs, seed=seed).train
    gathered = gather_pairs(old, tools, given, Path(out) if out else None, asking if endpoint or llm else {})

    recipe = old.metadata.recipe
    holdout = HoldoutOptions(folds=2, drills=recipe.holdout.drills)
    setup = _Setup(
        old.metadata, Run(seed, Path(checkpoints) if checkpoints else None), encoder=old.context.encoder
    )
    setup = setup.having(
        **Metadata.describe(configured(old.context.language, tools.document)),
        recipe=recipe.model_copy(update={"holdout": holdout}),
    )
    split = plan_for(Dataset("", tuple(gathered)), setup, today).splits[0]
    split = replace(split, may_validate=True)
    with repeatable(seed):
        generators, drills = {name: _go_on(old, name, split) for name in split.generators}, make_drills(split)
        parts = {name: fit_feature(split, name, generators, drills) for name in split.features}
    parts |= {name_part(name): stored for name, stored in generators.items()}
    seen = " ".join(sorted({*old.metadata.seen.split(), *split.setup.metadata.seen.split()}))
    metadata = split.setup.having(recipe=recipe, seen=seen, held_out=None).metadata
    new = Model.restore(metadata, split.setup.context, parts)
    new.corrector.adopt(old.corrections)
    return new


def _check_tools(model: Model, schema: Schema) -> Schema:
    """Gives the schema with the model's own tools first, so that their rules keep their names."""
    old, parsers = model.context.language.schema, model.metadata.recipe.generators.values()
    if not (old and old.tools and parsers and all(isinstance(x, PointerParserOptions) for x in parsers)):
        raise SemparError(
            "tools can be added only to a model that `train` made with tools and the default parser"
        )
    if model.metadata.ranking.familiarity or not model.context.language.converses:
        raise SemparError("the model is from an earlier release: train it afresh, with all the tools")
    if lost := [name for name in old.tools if name not in schema.tools]:
        raise SemparError(f"the schema lacks the model's tool {lost[0]}: to take a tool away, train afresh")
    if len(schema.tools) == len(old.tools):
        raise SemparError("the schema has no tool that the model lacks")
    return Schema([schema.tools[name]._asdict() for name in {**old.tools, **schema.tools}])


def _go_on(old: Model, name: str, split: Split) -> Stored:
    """Trains a parser from its weights, briefly and gently."""
    options: Any = split.setup.recipe.generators[name]
    made = {
        key: int(_MADE * getattr(options, key))
        for key in ("swaps", "names", "omissions", "lists", "follow_ups")
    }
    schedule = {
        "epochs": 1,
        "min_updates": int(_UPDATES * options.min_updates),
        "learning_rate": _RATE * options.learning_rate,
    }
    pairs = _repeat_new(split.pairs, old.context.language.schema.tools)
    data = TrainingData(pairs, run=split.run.stage(name), start=old.pool.members[name])
    return PointerParser.train(split.setup.context, options.model_copy(update=made | schedule), data).store()


def _repeat_new(pairs: Sequence[Example], old: Mapping[str, Any]) -> list[Example]:
    new = [pair for pair in pairs if not old.keys() >= set(name_tools(pair.program))]
    repeats = min(
        round(_NEW_SHARE / (1 - _NEW_SHARE) * (len(pairs) - len(new)) / (len(new) or 1)), _MOST_REPEATS
    )
    return [*pairs, *new * (repeats - 1)]
