"""Learning from utterances with no programs: the sure picks become pairs, and the parser trains again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sempar.data.splits import utterance_key
from sempar.errors import SemparError
from sempar.model.inputs import chunks
from sempar.model.model import restore_features
from sempar.progress import log
from sempar.records import CandidateList, Example
from sempar.rerank.reranker import Reranker
from sempar.training.jobs import Job
from sempar.training.pipeline import pipeline
from sempar.training.plan import Plan, Split
from sempar.training.steps import Parts, Trained, collect_lists
from sempar.training.workers import run_all

MAX_UNLABELLED = 100_000


def self_trained(plan: Plan, utterances: Sequence[str], workers: int) -> Trained:
    """Each split's picks come from its own parser, so that its held-out pairs can judge the result."""
    if len(utterances) > MAX_UNLABELLED:
        raise SemparError(
            f"there are {len(utterances):,} unlabelled utterances; the limit is {MAX_UNLABELLED:,}"
        )
    first = pipeline(plan)
    picks: list[Job[Any]] = [
        Job(sure_picks, split, *first.parts[i], first, utterances) for i, split in enumerate(plan.splits)
    ]
    before, *picked = run_all([first, *picks], workers)
    log.info("%d of the %d unlabelled utterances got a sure program", len(picked[0]), len(utterances))
    if not picked[0]:
        return before
    splits = [replace(split, picked=own) for split, own in zip(plan.splits, picked, strict=True)]
    (after,) = run_all([pipeline(plan._replace(splits=splits))], workers)
    old, new = (getattr(trained.metadata.held_out, "reranked", 0.0) for trained in (before, after))
    verdict = "are kept" if new >= old else "are left out"
    log.info("held-out pairs score %.1f with them and %.1f without, so they %s", new, old, verdict)
    return after if new >= old else before


def sure_picks(
    split: Split, generators: Parts, features: Parts, trained: Trained, utterances: Sequence[str]
) -> list[Example]:
    context, recipe = split.setup.context, split.setup.recipe
    labelled = {utterance_key(each.utterance) for own in (split.pairs, split.held_out) for each in own}
    new = {key: text for text in utterances if (key := utterance_key(text)) not in labelled}
    asked = replace(
        split, name=f"{split.name} unlabelled", held_out=[CandidateList(text, ()) for text in new.values()]
    )
    reranker = Reranker(
        context, restore_features(context, recipe, {**trained.parts, **features}), trained.metadata.ranking
    )
    ranked = (
        listed for chunk in chunks(collect_lists(asked, generators)) for listed in reranker.rerank(chunk)
    )
    sure = (listed for listed in ranked if (listed.confidence or 0) >= recipe.holdout.sure_from)
    return [Example(listed.utterance, listed[0].program, origin="unlabelled") for listed in sure]
