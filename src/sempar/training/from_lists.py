"""`tune`: the pipeline, with lists that someone else made."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from sempar.answering.built_in import sample_conditions
from sempar.answering.context import open_context, open_sandbox
from sempar.answering.lists import Lists, stream_lists
from sempar.answering.model import Model
from sempar.answering.pairs import Pairs, to_dataset
from sempar.data.splits import folds, groups_of, utterance_key
from sempar.errors import SemparError
from sempar.generators.generator import GeneratorOptions
from sempar.generators.llm.generator import NAME as LLM
from sempar.installation import naming_what_is_missing
from sempar.languages import Language, SchemaSource, configured, get_language
from sempar.languages.detection import implied_language
from sempar.metrics.labels import Labels
from sempar.nn.run import Run
from sempar.progress import log
from sempar.recipes.recipe import load_recipe
from sempar.records import CandidateList, Example
from sempar.rerank.features import FEATURES
from sempar.rerank.ranking import Ranking
from sempar.storage.seen import hash_utterances
from sempar.training.pipeline import pipeline
from sempar.training.plan import Plan, Setup, Split
from sempar.training.steps import wrong_programs
from sempar.training.workers import run_all
from sempar.values.days import assign_days

_MIN_PAIRS = 20
_DEV_FOLDS = 10
_LOOKALIKES, _LOOKALIKE_POOL = 5, 100


@naming_what_is_missing("tuning")
def tune(
    lists: Lists,
    *,
    language: str | None = None,
    schema: SchemaSource | None = None,
    unordered: bool = False,
    pairs: Pairs | None = None,
    database: str | Path | None = None,
    metric: str | None = None,
    recipe: str | Path = "default",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoints: str | Path | None = None,
    run_python: bool = False,
    today: date | None = None,
) -> Model:
    """Weighs the recipe's features on lists with a reference or labels. With none, it gives built-in weights.

    Learned features train on `pairs`. Without those, they are cross-fitted on the lists if there are at
    least `tuning.cross_fit_from` of them, and otherwise left out. "Yesterday" counts from `today`.
    """
    if not (language := language or implied_language(schema, unordered)):
        raise SemparError("say what language the programs are in, with --language")
    context = open_context(configured(get_language(language), schema, unordered), database)
    sandbox = open_sandbox(context.language, run_python)
    given = [_restore_order(listed).on_day(today) for listed in stream_lists(lists, context)]
    metric = metric or (Labels.name if any(listed.labelled for listed in given) else None)
    judged = [listed for listed in given if _can_be_judged(listed, metric)]
    dataset = None if pairs is None else to_dataset(pairs)
    conditions = sample_conditions(context) if 2 * sum(map(_is_asked, given)) > len(given) else []
    conditions = ["lists", *conditions, *["run_python"] * run_python]
    suited = load_recipe(recipe, None, settings, len(dataset.train if dataset else judged), conditions)
    suited = suited.suited_to(context, run_python)
    if run_python and not suited.running:
        raise SemparError(f"--run-python needs a feature that runs Python, and the recipe {recipe} has none")
    if 0 < len(judged) < len(given):
        first = next(listed.origin for listed in given if not _can_be_judged(listed, metric))
        message = "%d lists have no reference or labels and are not tuned on; the first is %s"
        log.warning(message, len(given) - len(judged), first)
    tunable = len(set(groups_of(judged))) > 1
    learned = [name for name in suited.features if FEATURES[name].learns]
    enough = len(judged) >= suited.tuning.cross_fit_from and None not in (each.reference for each in judged)
    if learned and not (tunable and (dataset or enough)):
        log.warning("left out, for want of references or --pairs to learn from: %s", ", ".join(learned))
        suited, learned = suited.keeping([name for name in suited.features if name not in learned]), []
    if suited.pool:
        log.warning("left out, since `tune` trains no parser: pool.%s", ", pool.".join(suited.pool))
    suited = suited.model_copy(update={"parser": GeneratorOptions(kind="given"), "pool": {}})
    suited = suited.with_encoder_for([(listed.utterance, " ".join(listed.programs[:1])) for listed in given])
    suited.check_pretrained()
    setup = Setup.of(context, database, suited, metric, Run(seed, Path(checkpoints) if checkpoints else None))
    setup = replace(setup, sandbox=sandbox)
    if not tunable:
        ranking = Ranking(weights=suited.tuning.prior, calibration=setup.tuner.confidence_prior)
        confidence = "and confidence are used" if ranking.calibration else "are used, with no confidence"
        log.warning("there is nothing to tune on, so the recipe's built-in weights %s", confidence)
        return Model.restore(setup.having(ranking=ranking).metadata, context, {}, sandbox)
    examples = dataset.train + dataset.dev if dataset and learned else ()
    dated = assign_days(context.language.reader, examples, today)
    setup = setup.having(seen=hash_utterances([*judged, *dated]))
    if not learned:
        splits = [Split("", setup, (), judged)]
    elif dataset:
        splits = [_split_pairs(setup, judged, dated)]
    else:
        splits = _split_lists(setup, judged)
    (trained,) = run_all([pipeline(Plan(splits[0].setup, splits))], workers=1)
    return Model.restore(trained.metadata, splits[0].setup.context, trained.parts, sandbox)


def _can_be_judged(listed: CandidateList, metric: str | None) -> bool:
    """Among labelled lists, an empty one counts as wrong."""
    by_labels = (metric or "").lower() == Labels.name and (listed.labelled or not listed.candidates)
    return by_labels or listed.reference is not None


def _is_asked(listed: CandidateList) -> bool:
    return any(LLM in candidate.proposed_by for candidate in listed)


def _restore_order(listed: CandidateList) -> CandidateList:
    """A list that was reranked goes back to its generator's order, which is what new lists will have."""
    if any(candidate.rerank_score is None for candidate in listed):
        return listed
    return replace(listed, candidates=tuple(sorted(listed, key=lambda candidate: candidate.index or 0)))


def _to_examples(lists: Sequence[CandidateList]) -> list[Example]:
    return [Example.of(each.request, each.reference or "", each.origin) for each in lists]


def _split_pairs(setup: Setup, lists: Sequence[CandidateList], pairs: Sequence[Example]) -> Split:
    """A feature that had trained on the tuning lists would look better there than it is."""
    tuned_on = {utterance_key(listed.utterance) for listed in lists}
    usable = [pair for pair in pairs if utterance_key(pair.utterance) not in tuned_on]
    if len(usable) < len(pairs):
        log.warning("%d pairs are also in the tuning lists, and are not trained on", len(pairs) - len(usable))
    if len({utterance_key(pair.utterance) for pair in usable}) < _MIN_PAIRS:
        raise SemparError(
            f"--pairs must hold at least {_MIN_PAIRS} utterances that are not in the tuning lists"
        )
    rest, dev = folds(usable, _DEV_FOLDS, setup.run.seed)[0]
    wrong = partial(_find_lookalikes, setup.context.language, rest, setup.run.seed)
    return Split("", setup, rest, lists, dev, wrong)


def _split_lists(setup: Setup, lists: Sequence[CandidateList]) -> list[Split]:
    """The features that stay train on all the lists, and those that score a fold on the other folds."""
    wrong = dict(zip(_to_examples(lists), wrong_programs(setup, lists), strict=True))
    groups = groups_of(lists)
    parts = folds(lists, min(setup.recipe.holdout.folds, len(set(groups))), setup.run.seed, groups)
    named = {"": (list(lists), []), **{f"fold {number}": part for number, part in enumerate(parts, 1)}}
    return [
        Split(name, setup, _to_examples(rest), held, wrong=lambda asked: [wrong[each] for each in asked])
        for name, (rest, held) in named.items()
    ]


def _find_lookalikes(
    language: Language, pool: Sequence[Example], seed: int, examples: Sequence[Example]
) -> list[list[str]]:
    """With no parser to make mistakes, other pairs' programs that share many tokens stand in for them."""
    rng = random.Random(seed)
    tokens = {each.program: frozenset(language.tokens(each.program)) for each in [*pool, *examples]}

    def lookalikes(program: str) -> list[str]:
        own = tokens[program]
        drawn = dict.fromkeys(each.program for each in rng.sample(pool, min(len(pool), _LOOKALIKE_POOL)))
        others = [other for other in drawn if tokens[other] != own]
        others.sort(key=lambda other: -len(own & tokens[other]) / len(own | tokens[other]))
        return others[:_LOOKALIKES]

    return [lookalikes(example.program) for example in examples]
