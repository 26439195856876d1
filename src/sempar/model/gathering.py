"""The jobs' outcomes, put together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sempar.model.assembly import Assembly, Measured, measure_all
from sempar.model.jobs import Job, Made
from sempar.parsers.options import LEAD
from sempar.parsers.pool import Pool
from sempar.progress import progress_bar
from sempar.records import CandidateList
from sempar.rerank.feature import Feature
from sempar.rerank.features import get_feature

_POOLED_AT_ONCE = 100


def gather(
    assembly: Assembly, jobs: Sequence[Job], outcomes: Sequence[Made]
) -> tuple[Pool, dict[str, Feature], list[CandidateList], Measured]:
    """The parsers and the features, and held-out lists as made and measured by their own split's."""
    context, recipe = assembly.context, assembly.recipe
    plain = assembly.features(None)
    kept_pool: Pool | None = None
    kept_features: dict[str, Feature] = {}
    lists: list[CandidateList] = []
    measured: Measured = {}
    for split in dict.fromkeys(job.run for job in jobs):
        parts = [(job, made) for job, made in zip(jobs, outcomes, strict=True) if job.run == split]
        stored = {job.parser: made.parser for job, made in parts if job.parser and made.parser}
        pool = Pool.restore(context.language, recipe.parsers, stored)
        kept_pool = kept_pool or pool
        proposed = {job.parser: made.lists for job, made in parts if job.parser}
        if not proposed[LEAD]:
            continue
        features = plain | {
            name: get_feature(name).restore(context, recipe.options(name), each)
            for _, made in parts
            for name, each in made.features.items()
        }
        features = {name: features[name] for name in recipe.features}
        lists += (own := _pooled(pool, proposed))
        measure_all(features, own, measured)
        # The features that stay are the first split's: none trained on all the pairs could be chosen on dev.
        kept_features = kept_features or features
    assert kept_pool
    return kept_pool, kept_features, lists, measured


def _pooled(pool: Pool, proposed: Mapping[str, Sequence[CandidateList]]) -> list[CandidateList]:
    if len(proposed) == 1:
        return list(proposed[LEAD])
    pooled = []
    with progress_bar("pooling held-out lists", len(proposed[LEAD])) as advance:
        for start in range(0, len(proposed[LEAD]), _POOLED_AT_ONCE):
            part = {name: own[start : start + _POOLED_AT_ONCE] for name, own in proposed.items()}
            proposals = {name: [listed.candidates for listed in own] for name, own in part.items()}
            merged = pool.merge([listed.utterance for listed in part[LEAD]], proposals)
            pooled += [
                replace(listed, candidates=own) for listed, own in zip(part[LEAD], merged, strict=True)
            ]
            advance(len(merged))
    return pooled
