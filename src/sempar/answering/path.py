"""The one way from a request to its answer, for `parse`, `rerank`, `ask` and the server alike.

It has three steps, so that a caller can wait for the LLM in whatever way suits it:

1. `draft` asks the corrections and the parser, and ranks what they propose.
2. `ask_llm` adds the LLM's samples to a draft that is not sure enough.
3. `decide` ranks those in, and says how sure the answer is, where it comes from, and whether to abstain.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, get_args

from sempar.answering.built_in import read_built_in
from sempar.answering.context import check_database
from sempar.answering.held_calls import HeldCalls
from sempar.answering.lists import split_into_chunks
from sempar.answering.outcome import add_outcome, drop_outcome
from sempar.answering.reasons import review_list, word_doubt
from sempar.errors import SemparError
from sempar.generators.generator import MAX_BEAM
from sempar.generators.llm.reply import Reply
from sempar.generators.pool import keep_contenders, utterance_fault
from sempar.generators.remembered import is_corrected
from sempar.records import UNDECIDED, Candidate, CandidateList, Message, Request, Source, check_utterance
from sempar.rerank.features.votes import SHARE
from sempar.rerank.reranker import Reranker

if TYPE_CHECKING:
    from sempar.answering.model import Model
    from sempar.generators.llm.generator import Llm

_SURE = 0.9
_RIVALS = 3  # of a draft's candidates, which are ranked together with the LLM's samples


class Draft(NamedTuple):
    """An answer on its way. `source` is the last generator that it needs, and `reply` is the LLM's."""

    listed: CandidateList
    source: Source | None = None
    reply: Reply = Reply()


@dataclass(frozen=True)
class Answerer:
    """Answers with a model, and with an `llm` behind it if there is one.

    With `given`, it ranks the lists' own candidates, and no generator proposes any.
    """

    model: Model
    llm: Llm | None = None
    k: int | None = None
    rerank: bool = True
    threshold: float | None = None
    given: bool = False

    def __post_init__(self) -> None:
        if not (self.given or self.model.pool.parses or self.may_ask):
            raise SemparError("this model was made by `tune`: it has no parser, and only reranks")
        if self.k is not None and not 1 <= self.k <= MAX_BEAM:
            raise SemparError(f"k must be from 1 to {MAX_BEAM}, not {self.k}")
        if self.threshold is None:
            return
        if not self.rerank:
            raise SemparError("a threshold needs the reranker, which gives the confidence")
        if not 0 <= self.threshold <= 1:
            raise SemparError(f"the threshold is a probability, from 0 to 1, not {self.threshold}")
        if not (self.llm or self.model.metadata.ranking.calibration):
            raise SemparError("a threshold needs a confidence: tune the model on references or labels")

    @property
    def may_ask(self) -> bool:
        return self.llm is not None and self.rerank and not self.given

    @property
    def acts_from(self) -> float | None:
        """The threshold that was given, or else the model's own, or else for an LLM the built-in one."""
        if self.threshold is not None or not self.rerank:
            return self.threshold
        is_lacking = self.model.threshold is None and self.may_ask
        return read_built_in().threshold if is_lacking else self.model.threshold

    def check(self, listed: CandidateList) -> None:
        """Refuses a request that no generator could take. It keeps no reading of it, which could go stale."""
        if self.may_ask:
            origin = listed.origin or "question"
            if not listed.utterance.strip():
                raise SemparError(f"{origin}: the question is empty")
            check_utterance(listed.utterance, origin)
            check_database(self.model.context, listed.database, origin)
        elif fault := not self.given and utterance_fault(self.model.context.language, listed.utterance):
            raise SemparError(fault)

    def answer(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        """Takes the steps one after another, for a batch at a time."""
        for chunk in split_into_chunks(lists):
            yield from map(self.decide, map(self.ask_llm, self.draft(chunk)))

    def draft(self, lists: Sequence[CandidateList]) -> list[Draft]:
        (model := self.model).context.refresh()
        if self.given:
            ranked = self.choose_reranker(Reply()).rerank(model.pool.score(lists))
            pairs = zip(lists, model.corrector.generator.promote(ranked), strict=True)
            scored = (new.with_scores([old[each.index].score for each in new]) for old, new in pairs)
            return [Draft(review_list(model.context, listed, is_given=True)) for listed in scored]
        lists = [drop_outcome(each) if self.may_ask else each for each in lists]
        lists = [
            replace(x, request=self.restore_calls(x.request), confidence=None, **UNDECIDED) for x in lists
        ]
        return [
            Draft(listed, "llm" if self._needs_llm(listed) else "parser") for listed in self._parse(lists)
        ]

    def restore_calls(self, request: Request) -> Request:
        """The request, with the calls in its history that the model made and the app did not keep."""
        if not (request.history and self.model.context.language.converses and self.model.pool.parses):
            return request
        alone = Answerer(self.model)
        return self.model.replayer.restore_calls(
            request, lambda earlier: alone.decide(Draft(alone._parse([CandidateList.of(earlier)])[0]))
        )

    def ask_llm(self, draft: Draft) -> Draft:
        """This is the only step that waits for the network, and that may run in many threads at once."""
        if not (self.llm and draft.source == "llm"):
            return draft
        return draft._replace(reply=self.llm.ask(replace(draft.listed.request)))

    def decide(self, draft: Draft) -> CandidateList:
        listed, threshold = draft.listed, self.acts_from
        if draft.reply.samples:
            listed = review_list(self.model.context, self._rank_samples(draft))
        unsure = (listed.confidence or 0) < (threshold or 0) or (self.may_ask and not listed.candidates)
        is_void = listed.missing or listed.reason or (threshold is None and listed.confidence == 0)
        abstain = True if is_void else None if threshold is None else unsure
        reason = listed.reason or (word_doubt(self.model.reranker, listed) if abstain else None)
        source = "correction" if is_corrected(listed) else draft.source
        listed = replace(listed, source=source, abstain=abstain, reason=reason)
        if source and listed.extra.get("source") in get_args(Source):  # a `source` of the user's own stays
            listed = replace(listed, extra={**listed.extra, "source": source})
        if self.llm and self.may_ask:
            listed = add_outcome(listed, draft.reply, self.llm)
        # A fresh request lets go of the analysis, which is far larger than the answer.
        return replace(listed, candidates=listed.candidates[: self.k], request=replace(listed.request))

    def choose_reranker(self, reply: Reply) -> Reranker:
        """A parser's weights suit only its beam, and a tuned model's only samples. Others are built in.

        So are those that stand in for a model with no confidence, which an LLM's answer must have.
        """
        is_suited = self.given or self.model.pool.parses != bool(reply.samples)
        is_enough = not self.llm or self.model.metadata.ranking.calibration
        return self.model.reranker if is_suited and is_enough else self.model.untuned_reranker

    def _parse(self, lists: Sequence[CandidateList]) -> list[CandidateList]:
        held, pool = [HeldCalls(self.model.context, listed) for listed in lists], self.model.pool
        lists = self._order(proposed := pool.propose([x.narrowed for x in held], at_least=self.k or 1))
        # The confidence was fitted on contenders alone, and must not depend on how many others are asked for.
        if (
            self.rerank
            and self.k
            and (contenders := [keep_contenders(x, pool.margin) for x in proposed]) != proposed
        ):
            lists = [
                replace(own, confidence=few.confidence) if own.programs[:1] == few.programs[:1] else own
                for own, few in zip(lists, self._order(contenders), strict=True)
            ]
        return [review_list(self.model.context, x) for x in map(HeldCalls.release, held, lists)]

    def _order(self, proposed: Sequence[CandidateList]) -> list[CandidateList]:
        lists = (corrections := self.model.corrector.generator).offer(proposed)
        return corrections.promote(self.choose_reranker(Reply()).rerank(lists) if self.rerank else lists)

    def _needs_llm(self, listed: CandidateList) -> bool:
        if not (self.llm and self.may_ask):
            return False
        choices = self.llm.options.sure, self.threshold, self.model.threshold, _SURE
        sure = next(each for each in choices if each is not None)
        return not listed.candidates or listed.confidence is None or listed.confidence < sure

    def _rank_samples(self, draft: Draft) -> CandidateList:
        """The parser's best stand beside the samples. Its first has a vote as far as it is sure itself."""
        listed, reply = draft.listed, draft.reply
        if reply.tests:
            written = {"tests": [*listed.tests, *reply.tests], "tests_written": len(reply.tests)}
            listed = replace(listed, extra={**listed.extra, **written})
        rivals = [
            Candidate(each.program, features={SHARE: share}, proposed_by=each.proposed_by)
            for each, share in zip(listed, [listed.confidence or 0.0, *[0.0] * (_RIVALS - 1)], strict=False)
        ]
        # The features hear the notes as the LLM did, or a value from them would count as made up.
        notes = [Message("system", "\n".join(reply.notes))] if reply.notes else []
        heard = replace(listed.request, history=(*listed.request.history, *notes))
        together = replace(listed, candidates=(*reply.samples, *rivals), request=heard)
        (ranked,) = self.choose_reranker(reply).rerank([together])
        return self.model.corrector.generator.promote([replace(ranked, request=listed.request)])[0]
