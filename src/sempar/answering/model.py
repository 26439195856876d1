"""A trained model as the Python API shows it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cachetools import LRUCache, cached

from sempar.answering.built_in import describe_untuned
from sempar.answering.context import open_sandbox
from sempar.answering.corrections import Corrector
from sempar.answering.dialogue import Replayer
from sempar.answering.lists import History, Lists, Question, Values, stream_lists, to_list
from sempar.answering.loading import Location, locate, reopen_context
from sempar.answering.path import Answerer
from sempar.component import Component, Context
from sempar.data.candidates import from_record
from sempar.errors import ProgramError, SemparError
from sempar.execution import Result
from sempar.garbage import gc_spared
from sempar.generators.pool import Pool, utterance_fault
from sempar.languages import SchemaSource
from sempar.metrics.evaluation import Evaluation
from sempar.nn.stored import Stored
from sempar.progress import log
from sempar.records import Alignment, Candidate, CandidateList, Example, Request
from sempar.rerank.feature import Feature
from sempar.rerank.reranker import Reranker
from sempar.storage.folder import ENCODER, Metadata, read_folder, write_folder
from sempar.storage.parts import name_part, restore_features, restore_pool

if TYPE_CHECKING:
    from sempar.answering.pairs import Pairs
    from sempar.execution.python import Sandbox


class Model:
    """Made by `sempar.train`, `sempar.tune` or `sempar.load`.

    An answer has `abstain` set if its confidence is below the `threshold`, which is by default the one that
    training chose, or if it is only a call so far. Straight from `train`, `mistakes` holds a few typical
    held-out errors; they are not saved.
    """

    def __init__(
        self,
        metadata: Metadata,
        context: Context,
        features: Mapping[str, Feature],
        pool: Pool,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.metadata, self.context, self.pool, self.sandbox = metadata, context, pool, sandbox
        self.reranker = Reranker(context, features, metadata.ranking)
        # A correction is for a request that the parser got wrong, so it looks as far as the recipe allows.
        self.corrector = Corrector(context, replace(pool, margin=metadata.recipe.search_margin))
        self.replayer = Replayer()
        self.location: Location | None = None
        self.mistakes: Sequence[CandidateList] = ()

    @classmethod
    def restore(
        cls, metadata: Metadata, context: Context, parts: Mapping[str, Stored], sandbox: Sandbox | None = None
    ) -> Self:
        if ENCODER in parts:
            from sempar.nn.pretrained.encoder import PretrainedEncoder

            context = context.with_encoder(PretrainedEncoder.restore(parts[ENCODER]))
        features = restore_features(context, metadata.recipe, parts, sandbox)
        pool = restore_pool(context, metadata.recipe, parts, metadata.ranking.search_margin)
        return cls(metadata, context, features, pool, sandbox)

    @classmethod
    def make_untuned(cls, context: Context, sandbox: Sandbox | None) -> Self:
        return cls.restore(describe_untuned(context, sandbox), context, {}, sandbox)

    @cached_property
    def untuned_reranker(self) -> Reranker:
        """It has the built-in weights for an LLM's samples."""
        return self.make_untuned(self.context, self.sandbox).reranker

    @property
    def weights(self) -> Mapping[str, float]:
        return self.metadata.ranking.weights

    @property
    def threshold(self) -> float | None:
        """The confidence from which it acts by default. Training chooses it for 95% right."""
        return self.metadata.ranking.threshold

    @property
    def held_out(self) -> Evaluation | None:
        """The cross-validated figures from tuning, if there was any."""
        return self.metadata.held_out

    @property
    def corrections(self) -> tuple[Example, ...]:
        """The pairs given to `correct`, the oldest first."""
        return self.corrector.generator.pairs

    @property
    def curves(self) -> dict[str, list[dict[str, float]]]:
        """For each trained part, every epoch's `loss` and, if it had a dev set, `dev_error`."""
        curves = {name: stored.description.get("curve") for name, stored in self._store_parts().items()}
        return {name: curve for name, curve in curves.items() if curve}

    def parse(
        self,
        utterance: Question,
        *,
        history: History | None = None,
        values: Values | None = None,
        tools: Any = None,
        k: int | None = None,
        rerank: bool = True,
        threshold: float | None = None,
        database: str | None = None,
        today: date | str | None = None,
    ) -> CandidateList:
        """Gives programs for the utterance, best first: `k` at most, from a beam at least that wide.

        `history` has the chat messages before it, `values` the names that each argument can take now, and
        `tools` those on offer. Words such as "yesterday" count from `today`, or else from the clock.
        """
        listed = to_list(
            utterance, history=history, values=values, tools=tools, database=database, today=today
        )
        answerer = Answerer(self, None, k, rerank, threshold)
        answerer.check(listed)
        return next(answerer.answer([listed]))

    def parse_all(
        self,
        utterances: Iterable[Question],
        *,
        values: Values | None = None,
        tools: Any = None,
        k: int | None = None,
        rerank: bool = True,
        threshold: float | None = None,
        today: date | str | None = None,
    ) -> Iterator[CandidateList]:
        """As `parse`, in batches. An utterance that is empty or too long gets a warning and an empty list."""
        if isinstance(utterances, str):
            raise SemparError("utterances must be a list: for one string, use `parse`")
        lists = (to_list(each, values=values, tools=tools, today=today) for each in utterances)
        return Answerer(self, None, k, rerank, threshold).answer(lists)

    def rank(
        self,
        utterance: str,
        candidates: Iterable[str | Candidate | Mapping[str, Any]],
        *,
        threshold: float | None = None,
        database: str | None = None,
        tests: Iterable[str] = (),
        today: date | None = None,
    ) -> CandidateList:
        """Orders anyone's candidates, best first. `database` names one in the model's folder of databases."""
        if isinstance(candidates, str):
            raise SemparError("candidates must be a list of programs, not one string")
        given = list(candidates)
        plain = ["" if isinstance(candidate, Candidate) else candidate for candidate in given]
        extra = {"tests": [tests] if isinstance(tests, str) else list(tests)} if tests else {}
        listed = from_record({"utterance": utterance, "database": database, "candidates": plain, **extra})
        kept = (own if isinstance(own, Candidate) else read for own, read in zip(given, listed, strict=True))
        listed = replace(listed, candidates=tuple(kept))
        return next(self.rank_all([listed], threshold=threshold, today=today))

    def rank_all(
        self, lists: Lists, *, threshold: float | None = None, today: date | None = None
    ) -> Iterator[CandidateList]:
        """As `rank`, streaming, for a candidate file or its records."""
        given = (each.on_day(today) for each in stream_lists(lists, self.context))
        return Answerer(self, threshold=threshold, given=True).answer(given)

    def correct(
        self,
        utterance: str,
        program: Any,
        *,
        history: History | None = None,
        values: Values | None = None,
        database: str | None = None,
        today: date | str | None = None,
    ) -> None:
        """From now on the utterance gives the program, and so does the same wording with other values.

        It is stored at once in the folder that the model was last loaded from or saved to. A JSON program
        may be given as its value. A date that counts from `today`, or the clock, moves with the day. With a
        `history`, the correction holds after any call of the same tool, and changes that call likewise.
        `values` lets the program have a name that the schema's enum lacks.
        """
        text = program if isinstance(program, str) else json.dumps(program, ensure_ascii=False)
        request = to_list(
            utterance.strip(), history=history, values=values, database=database, today=today
        ).request
        self.corrector.add([Example.of(self._restore_calls(request), text.strip())])

    def correct_all(self, pairs: Pairs) -> None:
        """As `correct`. If one pair is refused, none is stored."""
        from sempar.answering.pairs import to_dataset

        self.corrector.add(
            [replace(x, request=self._restore_calls(x.request)) for x in to_dataset(pairs).train]
        )

    def forget(self, utterance: str, *, database: str | None = None) -> None:
        """Removes the utterance's correction."""
        self.corrector.remove(utterance, database)

    def execute(self, program: str, *, database: str | None = None) -> Result:
        if self.context.executor is None:
            raise SemparError("this model has no database: give --database")
        return self.context.executor.run(program, database)

    def failures(self, listed: CandidateList) -> list[list[dict[str, str]]]:
        """For each candidate, the `kind`, `test` and `why` of all that it fails. That needs `run_python`."""
        from sempar.execution.python import Suite

        if self.sandbox is None:
            return [[] for _ in listed]
        suite = Suite.of(listed)
        runs = suite.run(self.sandbox, listed.programs)
        return [[failure._asdict() for failure in suite.failures(run)] for run in runs]

    def alignments(self, utterance: str, program: str) -> dict[str, Alignment]:
        """A generator's `attention`, and by name that of each feature that aligns words."""
        if fault := utterance_fault(self.context.language, utterance):
            raise SemparError(fault)
        found = {}
        with suppress(ProgramError):
            aligned = (generator.alignment(utterance, program) for generator in self.pool.members.values())
            found["attention"] = next(filter(None, aligned), None)
        found |= {name: each.alignment(utterance, program) for name, each in self.reranker.features.items()}
        return {name: alignment for name, alignment in found.items() if alignment}

    def save(self, folder: str | Path) -> None:
        write_folder(Path(folder), self.metadata, self._store_parts())
        self.corrector.move_to(Path(folder))
        options = self.location.options if self.location else {"run_python": self.sandbox is not None}
        self.location = locate(folder, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the folder's path, and loads the model from there."""
        if self.location is None:
            raise SemparError("a model goes to another process by its folder, so call `save` first")
        return _load_once, (self.location,)

    def __repr__(self) -> str:
        parser = "" if self.pool.parses else ", with no parser"
        held_out = f", held out: {self.held_out!r}" if self.held_out else ""
        return f"<Model for {self.metadata.language}{parser}{held_out}>"

    def _restore_calls(self, request: Request) -> Request:
        return Answerer(self).restore_calls(request) if self.pool.parses else request

    def _store_parts(self) -> dict[str, Stored]:
        components: dict[str, Component] = {name_part(name): each for name, each in self.pool.members.items()}
        parts = {name: each.store() for name, each in {**components, **self.reranker.features}.items()}
        parts[ENCODER] = self.context.encoder.store() if self.context.encoder else None
        return {name: stored for name, stored in parts.items() if stored}


@gc_spared()
def load(
    folder: str | Path,
    *,
    database: str | Path | None = None,
    schema: SchemaSource | None = None,
    run_python: bool = False,
) -> Model:
    """Loads the model in a folder. `database` and `schema` replace those that it was trained with."""
    location = locate(folder, database=database, schema=schema, run_python=run_python)
    metadata, parts = read_folder(Path(folder))
    context = reopen_context(folder, metadata, database, schema)
    sandbox = open_sandbox(context.language, run_python)
    if metadata.recipe.running and not run_python:
        log.warning("%s was tuned with --run-python. Without it, its picks and confidence are worse", folder)
    elif run_python and not metadata.recipe.running:
        log.warning("%s was made without --run-python, so its own weights ignore what running shows", folder)
    try:
        model = Model.restore(metadata, context, parts, sandbox)
    except (LookupError, RuntimeError, TypeError, ValueError, AttributeError) as error:
        cause = f"its parts do not fit its manifest ({str(error).splitlines()[0]})"
        raise SemparError(f"{folder}: the model is damaged: {cause}") from None
    model.corrector.move_to(Path(folder))
    model.location = location
    return model


@cached(LRUCache(4), lambda location: (os.getpid(), repr(location)))
def _load_once(location: Location) -> Model:
    """A pool of processes sends the model again with every task."""
    return load(location.folder, **location.options)
