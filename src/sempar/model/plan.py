"""Training as independent jobs, and the model that their outcomes make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from sempar.data.benchmarks import BENCHMARKS
from sempar.data.dataset import Dataset
from sempar.data.splits import folds, utterance_key
from sempar.errors import ProgramError, SemparError
from sempar.languages import Language, get_language
from sempar.metrics import get_metric
from sempar.model.assembly import Assembly, Measured, default_metric, hash_of
from sempar.model.gathering import gather
from sempar.model.inputs import check_databases, context_of, utterance_fault
from sempar.model.jobs import Blueprint, Job, Made
from sempar.model.mistakes import typical
from sempar.model.model import Model
from sempar.model.recipe import HoldoutOptions, load_recipe
from sempar.nn.hardware import repeatable
from sempar.nn.run import Run
from sempar.progress import log
from sempar.records import CandidateList, Example
from sempar.rerank.features import get_feature

MIN_UTTERANCES = 10

Split = tuple[Sequence[Example], Sequence[Example]]


class Trained(NamedTuple):
    """A model, and the held-out lists that it was tuned on."""

    model: Model
    assembly: Assembly
    lists: list[CandidateList]
    measured: Measured


@dataclass(frozen=True)
class Plan:
    """Checked inputs, and the jobs that they call for. It can be sent to another process, as they can."""

    blueprint: Blueprint
    jobs: Sequence[Job]
    examples: Sequence[Example]
    dev: Sequence[Example]
    benchmark: str | None

    @classmethod
    def of(cls, dataset: Dataset, blueprint: Blueprint, run: Run) -> Self:
        context, holdout = blueprint.assembly().context, blueprint.recipe.holdout
        examples, dev = (
            (dataset.train + dataset.dev, ()) if holdout.train_on_dev else (dataset.train, dataset.dev)
        )
        learnable = _learnable(context.language, examples)
        if _utterances(learnable) < MIN_UTTERANCES:
            raise SemparError(
                f"{dataset.name or 'pairs'}: training needs valid {blueprint.language} programs for "
                f"{MIN_UTTERANCES} different utterances, "
                f"and {len(learnable)} of the {len(examples)} pairs are valid"
            )
        for example in dev:
            if fault := _fault(context.language, example):
                log.warning("%s: held out, but %s", example.origin, fault)
        check_databases(context, examples + dev)
        blueprint.recipe.check_pretrained()
        splits = list(_splits(context.language, examples, dev, holdout, run.seed))
        jobs = _jobs(blueprint, run, context.language, examples, learnable, splits)
        return cls(blueprint, jobs, examples, dev, benchmark_of(dataset))

    def finish(self, outcomes: Sequence[Made]) -> Trained:
        """From the outcome of each job."""
        assembly = self.blueprint.assembly()
        with repeatable(assembly.seed):
            pool, features, lists, measured = gather(assembly, self.jobs, outcomes)
        ranking, figures = assembly.tune(lists, measured, also_seen=self.examples)
        data = {
            name: hash_of(split) for name, split in {"train": self.examples, "dev": self.dev}.items() if split
        }
        card = assembly.card(ranking, figures, data, self.blueprint.database, self.benchmark)
        model = Model(card, assembly.context, features, pool)
        model.mistakes = typical(assembly.context.language, assembly.mistaken(lists, measured, ranking))
        return Trained(model, assembly, lists, measured)


def benchmark_of(dataset: Dataset) -> str | None:
    return dataset.name if dataset.language and dataset.name in BENCHMARKS else None


def blueprint_for(
    dataset: Dataset,
    *,
    language: str | None,
    database: str | Path | None,
    lexicon: str | Path | None,
    metric: str | None,
    recipe: str | Path,
    settings: Mapping[str, Any] | None,
    seed: int = 0,
) -> Blueprint:
    """What the caller leaves out comes from the benchmark."""
    if not (language := language or dataset.language):
        raise SemparError(
            f"{dataset.name or 'pairs'}: say what language the programs are in, with --language"
        )
    database = database or dataset.database
    context = context_of(get_language(language), database, lexicon, dataset.train, dataset.encoding)
    suited = load_recipe(recipe, benchmark_of(dataset), settings, len(dataset.train)).suited_to(context)
    judge = get_metric(metric or dataset.metric or default_metric(context), *context)
    return Blueprint.of(Assembly(context, suited, judge, seed), database and Path(database).resolve())


def _jobs(
    blueprint: Blueprint,
    run: Run,
    language: Language,
    examples: Sequence[Example],
    learnable: Set[Example],
    splits: Sequence[tuple[str, Split]],
) -> list[Job]:
    """The longest first, but the first of all belongs to the run whose parsers the model keeps."""
    recipe = blueprint.recipe
    learned = [name for name in recipe.features if get_feature(name).learns]
    contrasting = [name for name in learned if get_feature(name).contrasts]

    def parsers_for(job: Job) -> list[Job]:
        return [job, *(replace(job, parser=name, features=()) for name in recipe.pool)]

    jobs, others = [], []
    if recipe.holdout.retrain and splits[0][1][0] is not examples:
        jobs += parsers_for(Job(blueprint, run, [example for example in examples if example in learnable]))
    for name, (rest, held) in splits:
        usable = [example for example in rest if example in learnable]
        known = [example for example in held if not _fault(language, example)]
        jobs += parsers_for(job := Job(blueprint, run.stage(name), usable, held, known, contrasting))
        others += [replace(job, features=[each], parser=None) for each in learned if each not in contrasting]
    return jobs + others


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
