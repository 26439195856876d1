"""A trained model: a reranker, and usually a parser to feed it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from sempar.data.benchmarks import BENCHMARKS
from sempar.data.candidates import from_record
from sempar.errors import ProgramError, SemparError
from sempar.execution import Result
from sempar.grammar import Grammar
from sempar.languages import Language, restore_language
from sempar.metrics.evaluation import Evaluation
from sempar.model.folder import Card, read_folder, write_folder
from sempar.model.inputs import Lists, chunks, context_of, lists_of, utterance_fault
from sempar.nn.stored import Stored
from sempar.parsers.options import LEAD, MAX_BEAM
from sempar.parsers.pool import Pool, Proposals
from sempar.progress import log
from sempar.records import Alignment, Candidate, CandidateList
from sempar.rerank.feature import Context, Feature
from sempar.rerank.features import get_feature
from sempar.rerank.reranker import Reranker


class Model:
    """Made by `sempar.train`, `sempar.tune` or `sempar.load`.

    Wherever there is a `threshold`, a list whose confidence is below it has `abstain` set. Straight from
    `train`, `mistakes` holds a few typical held-out errors; they are not saved.
    """

    def __init__(
        self, card: Card, context: Context, features: Mapping[str, Feature], pool: Pool | None
    ) -> None:
        self.card, self.context, self.pool = card, context, pool
        self.parser = pool.lead if pool else None
        self.reranker = Reranker(context, features, card.ranking)
        self.mistakes: Sequence[CandidateList] = ()

    @property
    def weights(self) -> Mapping[str, float]:
        return self.card.ranking.weights

    @property
    def held_out(self) -> Evaluation | None:
        """The cross-validated figures from tuning, if there was any."""
        return self.card.held_out

    @property
    def curves(self) -> dict[str, list[dict[str, float]]]:
        """For each trained part, every epoch's `loss` and, if it had a dev set, `dev_error`."""
        curves = {name: stored.description.get("curve") for name, stored in self._parts().items()}
        return {name: curve for name, curve in curves.items() if curve}

    def parse(
        self,
        utterance: str,
        *,
        k: int | None = None,
        rerank: bool = True,
        threshold: float | None = None,
        database: str | None = None,
    ) -> CandidateList:
        """Programs for the utterance, best first: `k` at most, from a beam at least that wide."""
        if fault := utterance_fault(self.context.language, utterance):
            raise SemparError(fault)
        request = CandidateList(utterance, (), database=database)
        return next(self.parse_all([request], k=k, rerank=rerank, threshold=threshold))

    def parse_all(
        self,
        utterances: Iterable[str | CandidateList],
        *,
        k: int | None = None,
        rerank: bool = True,
        threshold: float | None = None,
    ) -> Iterator[CandidateList]:
        """As `parse`, in batches. An utterance that is empty or too long gets a warning and an empty list."""
        if self.pool is None:
            raise SemparError("this model was made by `tune`: it has no parser, and only reranks")
        if k is not None and not 1 <= k <= MAX_BEAM:
            raise SemparError(f"k must be from 1 to {MAX_BEAM}, not {k}")
        if threshold is not None and not rerank:
            raise SemparError("a threshold needs the reranker, which gives the confidence")
        if isinstance(utterances, str):
            raise SemparError("utterances must be a list: for one string, use `parse`")
        requests = (CandidateList(text, ()) if isinstance(text, str) else text for text in utterances)
        for chunk in chunks(requests):
            lists = propose(self.context.language, partial(self.pool.propose, at_least=k or 1), chunk)
            for listed in self._reranked(lists, threshold) if rerank else lists:
                yield replace(listed, candidates=listed.candidates[:k])

    def rank(
        self,
        utterance: str,
        candidates: Iterable[str | Candidate | Mapping[str, Any]],
        *,
        threshold: float | None = None,
        database: str | None = None,
    ) -> CandidateList:
        """Anyone's candidates, best first. `database` names one within the model's folder of databases."""
        if isinstance(candidates, str):
            raise SemparError("candidates must be a list of programs, not one string")
        given = list(candidates)
        plain = ["" if isinstance(candidate, Candidate) else candidate for candidate in given]
        listed = from_record({"utterance": utterance, "database": database, "candidates": plain})
        kept = (own if isinstance(own, Candidate) else read for own, read in zip(given, listed, strict=True))
        return next(self.rank_all([replace(listed, candidates=tuple(kept))], threshold=threshold))

    def rank_all(self, lists: Lists, *, threshold: float | None = None) -> Iterator[CandidateList]:
        """As `rank`, streaming, for a candidate file or its records."""
        for chunk in chunks(lists_of(lists, self.context)):
            reranked = self._reranked(self._scored(chunk), threshold)
            for given, listed in zip(chunk, reranked, strict=True):
                own_scores = (replace(candidate, score=given[candidate.index].score) for candidate in listed)
                yield replace(listed, candidates=tuple(own_scores))

    def execute(self, program: str, *, database: str | None = None) -> Result:
        if self.context.executor is None:
            raise SemparError("this model has no database: give --database")
        return self.context.executor.run(program, database)

    def alignments(self, utterance: str, program: str) -> dict[str, Alignment]:
        """The parser's `attention`, and by name that of each feature that aligns words."""
        if fault := utterance_fault(self.context.language, utterance):
            raise SemparError(fault)
        found = {}
        with suppress(ProgramError):
            found["attention"] = self.parser.attention(utterance, program) if self.parser else None
        found |= {name: each.alignment(utterance, program) for name, each in self.reranker.features.items()}
        return {name: alignment for name, alignment in found.items() if alignment}

    def save(self, folder: str | Path) -> None:
        write_folder(Path(folder), self.card, self._parts())

    def _parts(self) -> dict[str, Stored]:
        parsers = self.pool.members if self.pool else {}
        parts: dict[str, Stored | None] = {_part_of(name): each.store() for name, each in parsers.items()}
        parts |= {name: feature.store() for name, feature in self.reranker.features.items()}
        return {name: stored for name, stored in parts.items() if stored}

    def _scored(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        """The weights count on the parsers' scores, so they score lists that came from elsewhere."""
        if not self.pool:
            return list(lists)
        language = self.context.language
        wanted = [self.pool.adds_to(each) and not utterance_fault(language, each.utterance) for each in lists]
        scored = iter(self.pool.scored(list(compress(lists, wanted))))
        return [next(scored) if want else listed for listed, want in zip(lists, wanted, strict=True)]

    def _reranked(self, lists: Sequence[CandidateList], threshold: float | None) -> list[CandidateList]:
        if threshold is None:
            return self.reranker.rerank(lists)
        if not 0 <= threshold <= 1:
            raise SemparError(f"the threshold is a probability, from 0 to 1, not {threshold}")
        if self.card.ranking.calibration is None:
            raise SemparError("a threshold needs a confidence, which only a model tuned on references has")
        return [
            replace(each, abstain=(each.confidence or 0) < threshold) for each in self.reranker.rerank(lists)
        ]


def propose(
    language: Language, search: Callable[[list[str]], Proposals], requests: Sequence[CandidateList]
) -> list[CandidateList]:
    """The requests with the candidates that `search` finds for their utterances."""
    faults = [utterance_fault(language, request.utterance) for request in requests]
    for request, fault in zip(requests, faults, strict=True):
        if fault:
            log.warning("%s: %s, so it gets no candidates", request.origin or "input", fault)
    found = iter(search([each.utterance for each, fault in zip(requests, faults, strict=True) if not fault]))
    return [
        replace(each, candidates=() if fault else tuple(next(found)))
        for each, fault in zip(requests, faults, strict=True)
    ]


def load(folder: str | Path, *, database: str | Path | None = None) -> Model:
    """The model in a folder. `database` takes the place of the one that it was trained with."""
    card, parts = read_folder(Path(folder))
    try:
        kinds = {name: get_feature(name) for name in card.recipe.features}
        language = restore_language(card.language, Grammar(card.grammar), card.language_data)
    except SemparError as error:
        raise SemparError(f"{folder}: {error}") from None
    if database is None and card.database:
        places = [Path(card.database)]
        if (benchmark := BENCHMARKS.get(card.benchmark or "")) and benchmark.database:
            places.append(benchmark.folder / benchmark.database)
        database = next(filter(Path.exists, places), None)
        if database is None:
            moved = f"{folder}: its database is no longer at {card.database}: give --database"
            if language.takes_values or any(kind.executes for kind in kinds.values()):
                raise SemparError(moved)
            log.warning("%s to run its programs", moved)
    context = context_of(language, database)
    try:
        features = {
            name: kind.restore(
                context, card.recipe.options(name), parts[name] if kind.learns else Stored({}, {})
            )
            for name, kind in kinds.items()
        }
        return Model(card, context, features, _restore_pool(card, context, parts))
    except (LookupError, RuntimeError, TypeError, ValueError, AttributeError) as error:
        cause = str(error).splitlines()[0]
        raise SemparError(
            f"{folder}: the model is damaged: its parts do not fit its manifest ({cause})"
        ) from None


def _restore_pool(card: Card, context: Context, parts: Mapping[str, Stored]) -> Pool | None:
    if LEAD not in parts:
        return None
    stored = {name: parts[_part_of(name)] for name in card.recipe.parsers}
    return Pool.restore(context.language, card.recipe.parsers, stored)


def _part_of(parser: str) -> str:
    return parser if parser == LEAD else f"pool_{parser}"
