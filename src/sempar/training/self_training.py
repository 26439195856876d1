"""Learning from utterances with no programs: the sure picks become pairs, and the parser trains again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sempar.answering.lists import split_into_chunks
from sempar.data.splits import utterance_key
from sempar.errors import ProgramError, SemparError
from sempar.progress import log
from sempar.records import CandidateList, Example
from sempar.rerank.reranker import Reranker
from sempar.storage.parts import restore_features
from sempar.training.jobs import Job
from sempar.training.pipeline import learners, pipeline
from sempar.training.plan import Plan, Split
from sempar.training.steps import Parts, Trained, collect_lists, narrow_lists
from sempar.training.workers import run_all

MAX_UNLABELLED = 100_000


class Pick(NamedTuple):
    utterance: str
    program: str
    confidence: float


def self_trained(plan: Plan, utterances: Sequence[str], workers: int) -> Trained:
    """A split learns from the vote of the parsers that never saw its held-out pairs, so that those can judge.

    For the final parser that is all of them, which err less together than any does alone.
    """
    if len(utterances) > MAX_UNLABELLED:
        raise SemparError(
            f"there are {len(utterances):,} unlabelled utterances; the limit is {MAX_UNLABELLED:,}"
        )
    sides = (own for split in plan.splits for own in (split.pairs, split.held_out))
    labelled = {utterance_key(each.utterance) for own in sides for each in own}
    new = list({key: text for text in utterances if (key := utterance_key(text)) not in labelled}.values())
    parts = list(map(learners, plan.splits))
    first = pipeline(plan, parts)
    jobs: list[Job] = [
        Job(picks_of, split, *own[:2], first, new) for split, own in zip(plan.splits, parts, strict=True)
    ]
    before, *picks = run_all([first, *jobs], workers)
    voters = list(zip(plan.splits, picks, strict=True))
    splits = [
        replace(split, picked=agreed(split, [x for other, x in voters if _may_teach(other, split)]))
        for split in plan.splits
    ]
    message = (
        "of the %d unlabelled utterances, %d are neither repeats nor in the pairs, and %d got a sure program"
    )
    log.info(message, len(utterances), len(new), len(splits[0].picked))
    if not splits[0].picked:
        return before
    log.info("training again, with those programs too")
    (after,) = run_all([pipeline(plan._replace(splits=splits))], workers)
    old, now = (getattr(trained.metadata.held_out, "reranked", 0.0) for trained in (before, after))
    verdict = "are kept" if now >= old else "are left out"
    log.info("held-out pairs score %.1f with them and %.1f without, so they %s", now, old, verdict)
    return after if now >= old else before


def _may_teach(teacher: Split, pupil: Split) -> bool:
    held_out = {utterance_key(listed.utterance) for listed in pupil.held_out}
    unseen = held_out.isdisjoint(utterance_key(pair.utterance) for pair in teacher.pairs)
    return teacher is pupil or (unseen and not teacher.new_kinds)


def picks_of(
    split: Split, generators: Parts, features: Parts, trained: Trained, utterances: Sequence[str]
) -> list[Pick]:
    context, recipe = split.setup.context, split.setup.recipe
    asked = replace(
        split, name=f"{split.name} unlabelled", held_out=[CandidateList(text, ()) for text in utterances]
    )
    reranker = Reranker(
        context, restore_features(context, recipe, {**trained.parts, **features}), trained.metadata.ranking
    )
    lists = narrow_lists(collect_lists(asked, generators), trained.metadata.ranking.search_margin)
    return [
        Pick(listed.utterance, listed[0].program if listed else "", listed.confidence or 0)
        for chunk in split_into_chunks(lists)
        for listed in reranker.rerank(chunk)
    ]


def agreed(split: Split, voters: Sequence[Sequence[Pick]]) -> list[Example]:
    """The programs in which the voters' mean confidence is `sure_from`. One that picks another gives none."""
    language, pairs = split.setup.context.language, []
    for picks in zip(*voters, strict=True):
        votes: dict[str, float] = defaultdict(float)
        for pick in picks:
            votes[language.key(pick.program)] += pick.confidence / len(picks)
        best = max(picks, key=lambda pick: votes[language.key(pick.program)])
        if votes[language.key(best.program)] >= split.setup.recipe.holdout.sure_from:
            try:
                language.parse(best.program)
            except ProgramError:  # another split's grammar wrote it
                continue
            pairs.append(Example(best.utterance, best.program, origin="unlabelled"))
    return pairs
