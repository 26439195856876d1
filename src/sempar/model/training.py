"""From pairs to a model: the parser, the features, and their weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from pathlib import Path
from typing import Any

from sempar.data.benchmarks import BENCHMARKS
from sempar.data.splits import folds, utterance_key
from sempar.errors import ProgramError, SemparError
from sempar.languages import Language, get_language
from sempar.metrics import get_metric
from sempar.model.assembly import Assembly, Measured, default_metric, hash_of, measure_all
from sempar.model.inputs import Pairs, check_database, context_of, dataset_of, requests_for, utterance_fault
from sempar.model.model import Model, propose
from sempar.model.recipe import HoldoutOptions, load_recipe
from sempar.nn.hardware import repeatable
from sempar.nn.run import Run
from sempar.parsers.parser import Parser
from sempar.progress import log, progress_bar
from sempar.records import CandidateList, Example
from sempar.rerank.feature import Feature, Lesson

MIN_UTTERANCES = 10
_NEGATIVES_BEAM = 5
_SEARCHED_AT_ONCE = 1000

Split = tuple[Sequence[Example], Sequence[Example]]


def train(
    pairs: Pairs,
    *,
    language: str | None = None,
    dev: Pairs | None = None,
    database: str | Path | None = None,
    lexicon: str | Path | None = None,
    metric: str | None = None,
    recipe: str | Path = "default",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    checkpoints: str | Path | None = None,
) -> Model:
    """Trains a parser and its reranker. A benchmark implies its language, dev set, database and metric.

    `settings` overrides the recipe by dotted keys. With a folder for `checkpoints`, the same call resumes.
    """
    dataset = dataset_of(pairs)
    if not (language := language or dataset.language):
        raise SemparError(
            f"{dataset.name or 'pairs'}: say what language the programs are in, with --language"
        )
    database = database or dataset.database
    context = context_of(get_language(language), database, lexicon)
    benchmark = dataset.name if dataset.language and dataset.name in BENCHMARKS else None
    plan = load_recipe(recipe, benchmark, settings).suited_to(context)
    assembly = Assembly(
        context, plan, get_metric(metric or dataset.metric or default_metric(context), *context), seed
    )
    run = Run(seed, Path(checkpoints) if checkpoints else None)

    examples = dataset.train
    held_out = dataset.dev if dev is None else dataset_of(dev, "dev").train
    if plan.holdout.train_on_dev:
        examples, held_out = examples + held_out, ()
    learnable = _learnable(context.language, examples)
    if _utterances(learnable) < MIN_UTTERANCES:
        raise SemparError(
            f"{dataset.name or 'pairs'}: training needs valid {language} programs for {MIN_UTTERANCES} "
            f"different utterances, and {len(learnable)} of the {len(examples)} pairs are valid"
        )

    for example in examples + held_out:
        check_database(context, example.database, example.origin)

    splits = _splits(context.language, examples, held_out, plan.holdout, seed)
    with repeatable(seed):
        parser, features, lists, measured = _train_parts(assembly, examples, learnable, splits, run)
    ranking, figures = assembly.tune(lists, measured, also_seen=examples)
    data = {name: hash_of(split) for name, split in {"train": examples, "dev": held_out}.items() if split}
    return Model(assembly.card(ranking, figures, data, database, benchmark), context, features, parser)


def _train_parts(
    assembly: Assembly,
    examples: Sequence[Example],
    learnable: Set[Example],
    splits: Iterable[tuple[str, Split]],
    run: Run,
) -> tuple[Parser, dict[str, Feature], list[CandidateList], Measured]:
    """The parser and the features, and held-out lists with their features' values."""
    language, recipe = assembly.context.language, assembly.recipe
    plain = assembly.features(None)
    parser: Parser | None = None
    kept: dict[str, Feature] = {}
    lists: list[CandidateList] = []
    measured: Measured = {}
    for name, (rest, held) in splits:
        stage = run.stage(name)
        usable = [example for example in rest if example in learnable]
        fold_parser = Parser.train(language, recipe.parser, usable, stage.stage("parser"))
        known = [example for example in held if not _fault(language, example)]
        features = plain | assembly.features(
            Lesson(usable, known, partial(_wrong, assembly, fold_parser), stage)
        )
        fold_lists = _lists(fold_parser, held, None, "held-out lists")
        measure_all(features, fold_lists, measured)
        lists += fold_lists
        # The features that stay are the first split's: none trained on all the pairs could be chosen on dev.
        kept = kept or features
        parser = fold_parser if rest is examples else parser
    if parser is None:
        usable = [example for example in examples if example in learnable]
        parser = Parser.train(language, recipe.parser, usable, run.stage("parser"))
    return parser, {name: kept[name] for name in recipe.features}, lists, measured


def _utterances(examples: Iterable[Example]) -> int:
    return len({utterance_key(example.utterance) for example in examples})


def _fault(language: Language, example: Example) -> str | None:
    try:
        language.parse(example.program)
    except ProgramError as error:
        return f"the program is not valid {language.name}: {error}"
    return utterance_fault(language, example.utterance)


def _learnable(language: Language, examples: Sequence[Example]) -> set[Example]:
    learnable = set()
    for example in examples:
        if fault := _fault(language, example):
            log.warning("%s: not trained on: %s", example.origin, fault)
        else:
            learnable.add(example)
    return learnable


def _splits(
    language: Language,
    examples: Sequence[Example],
    dev: Sequence[Example],
    options: HoldoutOptions,
    seed: int,
) -> Iterator[tuple[str, Split]]:
    """Named (trained on, held out) splits, until they give enough lists to tune on."""

    def pair(example: Example) -> tuple[str, str]:
        return utterance_key(example.utterance), language.key(example.program)

    asked = {utterance_key(example.utterance) for example in dev}
    trained = {pair(example) for example in examples if utterance_key(example.utterance) in asked}
    unseen = [example for example in dev if pair(example) not in trained]
    if len(unseen) < len(dev):
        log.warning(
            "%d of the %d dev pairs are also in train, and are not tuned on", len(dev) - len(unseen), len(dev)
        )
    if unseen:
        yield "", (examples, unseen)
    held_out = list(unseen)
    for number, (rest, held) in enumerate(folds(examples, options.folds, seed), 1):
        if len(held_out) >= options.lists and _utterances(held_out) >= MIN_UTTERANCES:
            return
        held_out += held
        yield f"fold {number}", (rest, held)


def _lists(parser: Parser, examples: Sequence[Example], beam: int | None, title: str) -> list[CandidateList]:
    requests, lists = requests_for(examples), []
    with progress_bar(title, len(requests)) as advance:
        for start in range(0, len(requests), _SEARCHED_AT_ONCE):
            lists += (found := propose(parser, requests[start : start + _SEARCHED_AT_ONCE], beam))
            advance(len(found))
    return lists


def _wrong(assembly: Assembly, parser: Parser, examples: Sequence[Example]) -> list[list[str]]:
    return assembly.wrong(_lists(parser, examples, _NEGATIVES_BEAM, "wrong candidates"))
