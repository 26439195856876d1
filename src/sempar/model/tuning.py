"""From anyone's candidate lists to a model that reranks them."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sempar.data.splits import folds, utterance_key
from sempar.errors import SemparError
from sempar.languages import Language, get_language
from sempar.metrics import get_metric
from sempar.model.assembly import Assembly, Measured, default_metric, groups_of, hash_of, measure_all
from sempar.model.inputs import Lists, Pairs, context_of, dataset_of, lists_of
from sempar.model.model import Model
from sempar.model.recipe import load_recipe
from sempar.nn.run import Run
from sempar.progress import log
from sempar.records import CandidateList, Example
from sempar.rerank.feature import Columns, Feature, Lesson
from sempar.rerank.features import get_feature
from sempar.rerank.reranker import measure
from sempar.rerank.tuning import numbered, splits

_MIN_PAIRS = 20
_DEV_FOLDS = 10
_LOOKALIKES, _LOOKALIKE_POOL = 5, 100


def tune(
    lists: Lists,
    *,
    language: str,
    pairs: Pairs | None = None,
    database: str | Path | None = None,
    metric: str | None = None,
    recipe: str | Path = "default",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoints: str | Path | None = None,
) -> Model:
    """Weighs the recipe's features on the lists that have a reference. With none, it gives built-in weights.

    Learned features train on `pairs`. Without those, they are cross-fitted on the lists if there are at
    least `tuning.cross_fit_from` of them, and otherwise left out.
    """
    context = context_of(get_language(language), database)
    given = [_as_generated(listed) for listed in lists_of(lists, context)]
    judged = [listed for listed in given if listed.reference is not None]
    dataset = None if pairs is None else dataset_of(pairs)
    plan = load_recipe(recipe, None, settings, len(dataset.train if dataset else judged)).suited_to(context)
    if 0 < len(judged) < len(given):
        first = next(listed.origin for listed in given if listed.reference is None)
        log.warning(
            "%d lists have no reference and are not tuned on; the first is %s",
            len(given) - len(judged),
            first,
        )
    tunable = len(set(groups_of(judged))) > 1
    learned = [name for name in plan.features if get_feature(name).learns]
    if learned and not (tunable and (pairs is not None or len(judged) >= plan.tuning.cross_fit_from)):
        log.warning("left out, for want of references or --pairs to learn from: %s", ", ".join(learned))
        plan, learned = plan.keeping([name for name in plan.features if name not in learned]), []
    if plan.pool:
        log.warning("left out, since `tune` trains no parser: pool.%s", ", pool.".join(plan.pool))
        plan = plan.model_copy(update={"pool": {}})
    plan.check_pretrained()
    assembly = Assembly(context, plan, get_metric(metric or default_metric(context), *context), seed)
    run = Run(seed, Path(checkpoints) if checkpoints else None)

    features = assembly.features(None)
    if not tunable:
        return Model(assembly.card(assembly.untuned(), None, {}, database), context, features, None)
    measured: Measured = {}
    measure_all(features, judged, measured)
    data = {"dev": hash_of(_examples(judged))}
    if learned and dataset is not None:
        usable = _apart_from(dataset.train + dataset.dev, judged)
        rest, dev = folds(usable, _DEV_FOLDS, seed)[0]
        taught = assembly.features(Lesson(rest, dev, partial(_lookalikes, context.language, rest, seed), run))
        measure_all(taught, judged, measured)
        features, data["train"] = features | taught, hash_of(usable)
    elif learned:
        features |= _cross_fit(assembly, judged, run, measured)
    ranking, figures = assembly.tune(judged, measured)
    ordered = {name: features[name] for name in plan.features}
    return Model(assembly.card(ranking, figures, data, database), context, ordered, None)


def _as_generated(listed: CandidateList) -> CandidateList:
    """A list that was reranked goes back to its generator's order, which is what new lists will have."""
    if any(candidate.rerank_score is None for candidate in listed):
        return listed
    return replace(listed, candidates=tuple(sorted(listed, key=lambda candidate: candidate.index or 0)))


def _examples(lists: Sequence[CandidateList]) -> list[Example]:
    return [Example(each.utterance, each.reference or "", each.database, each.origin) for each in lists]


def _apart_from(pairs: Sequence[Example], lists: Sequence[CandidateList]) -> list[Example]:
    """A feature that had trained on the tuning lists would look better there than it is."""
    tuned_on = {utterance_key(listed.utterance) for listed in lists}
    usable = [pair for pair in pairs if utterance_key(pair.utterance) not in tuned_on]
    if len(usable) < len(pairs):
        log.warning("%d pairs are also in the tuning lists, and are not trained on", len(pairs) - len(usable))
    if len({utterance_key(pair.utterance) for pair in usable}) < _MIN_PAIRS:
        raise SemparError(
            f"--pairs must hold at least {_MIN_PAIRS} utterances that are not in the tuning lists"
        )
    return usable


def _lookalikes(
    language: Language, pool: Sequence[Example], seed: int, examples: Sequence[Example]
) -> list[list[str]]:
    """With no parser to make mistakes, other pairs' programs that share many tokens stand in for them."""
    rng = random.Random(seed)
    tokens = {each.program: frozenset(language.tokens(each.program)) for each in [*pool, *examples]}

    def lookalikes(program: str) -> list[str]:
        own = tokens[program]
        drawn = dict.fromkeys(each.program for each in rng.sample(pool, min(len(pool), _LOOKALIKE_POOL)))
        others = [other for other in drawn if tokens[other] != own]
        return sorted(others, key=lambda other: -len(own & tokens[other]) / len(own | tokens[other]))[
            :_LOOKALIKES
        ]

    return [lookalikes(example.program) for example in examples]


def _cross_fit(
    assembly: Assembly, lists: Sequence[CandidateList], run: Run, measured: Measured
) -> dict[str, Feature]:
    """Scores each list by features trained on the other folds, and gives features trained on all."""
    examples = _examples(lists)
    wrong = dict(zip(examples, assembly.wrong(lists), strict=True))

    def trained(pairs: Sequence[Example], stage: Run) -> dict[str, Feature]:
        return assembly.features(Lesson(pairs, (), lambda asked: [wrong[each] for each in asked], stage))

    groups = numbered(groups_of(lists))
    for number, (rest, held) in enumerate(splits(groups, assembly.recipe.holdout.folds, run.seed), 1):
        for name, feature in trained([examples[i] for i in rest], run.stage(f"fold {number}")).items():
            columns: list[Columns] = measured.setdefault(name, [{} for _ in lists])
            for index, scored in zip(held, measure(feature, [lists[i] for i in held]), strict=True):
                columns[index] = scored
    return trained(examples, run)
