"""The parts of training that depend on no other, as values that can be sent to another process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sempar.errors import SemparError
from sempar.grammar import Grammar
from sempar.languages import Language, restore_language
from sempar.metrics import get_metric
from sempar.model.assembly import Assembly
from sempar.model.inputs import context_of, requests_for
from sempar.model.model import propose
from sempar.model.recipe import Recipe
from sempar.nn.hardware import repeatable
from sempar.nn.run import Run
from sempar.nn.stored import Stored
from sempar.parsers.options import LEAD
from sempar.parsers.pool import Member, parser_class
from sempar.progress import progress_bar
from sempar.records import CandidateList, Example
from sempar.rerank.feature import Lesson
from sempar.rerank.features import get_feature

_NEGATIVES_BEAM = 5
_SEARCHED_AT_ONCE = 1000


class Blueprint(NamedTuple):
    """What makes an `Assembly` anew, as loading a model would."""

    language: str
    grammar: str
    language_data: Mapping[str, Any]
    database: str | Path | None
    recipe: Recipe
    metric: str
    seed: int

    @classmethod
    def of(cls, assembly: Assembly, database: str | Path | None) -> Blueprint:
        language = assembly.context.language
        stored = language.name, language.grammar.text, language.store()
        return cls(*stored, database, assembly.recipe, assembly.metric.name, assembly.seed)

    def assembly(self) -> Assembly:
        language = restore_language(self.language, Grammar(self.grammar), self.language_data)
        context = context_of(language, self.database)
        return Assembly(context, self.recipe, get_metric(self.metric, *context), self.seed)


@dataclass
class Made:
    parser: Stored | None = None
    features: dict[str, Stored] = field(default_factory=dict)
    lists: list[CandidateList] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """Trains `features` on `pairs` and, if one is named, a `parser`, which also makes lists for `held_out`.

    `dev` is the part of `held_out` whose programs are valid.
    """

    blueprint: Blueprint
    run: Run
    pairs: Sequence[Example]
    held_out: Sequence[Example] = ()
    dev: Sequence[Example] = ()
    features: Sequence[str] = ()
    parser: str | None = LEAD

    def __call__(self) -> Made:
        assembly, made = self.blueprint.assembly(), Made()
        context, recipe = assembly.context, assembly.recipe

        def lists(examples: Sequence[Example], title: str, beam: int | None = None) -> list[CandidateList]:
            return _lists(context.language, parser, examples, beam, self.run.stage(title).name)

        def wrong(examples: Sequence[Example]) -> list[list[str]]:
            if not self.parser:
                raise SemparError(f"the feature {self.features[0]} calls `wrong`, so it must set `contrasts`")
            title = "wrong candidates" if examples is self.pairs else "wrong dev candidates"
            return assembly.wrong(lists(examples, title, _NEGATIVES_BEAM))

        with repeatable(self.run.seed):
            if self.parser:
                options, run = recipe.parsers[self.parser], self.run.stage(self.parser)
                parser: Member = parser_class(options).train(context.language, options, self.pairs, run)
                made.parser, made.lists = (
                    parser.store(),
                    lists(self.held_out, f"{self.parser}: held-out lists"),
                )
            for name in self.features:
                lesson = Lesson(self.pairs, self.dev, wrong, self.run.stage(name))
                stored = get_feature(name).train(context, recipe.options(name), lesson).store()
                made.features[name] = stored or Stored({}, {})
        return made


def _lists(
    language: Language, parser: Member, examples: Sequence[Example], beam: int | None, title: str
) -> list[CandidateList]:
    if not examples:
        return []
    requests, search, lists = requests_for(examples), partial(parser.propose, beam=beam), []
    with progress_bar(title, len(requests)) as advance:
        for start in range(0, len(requests), _SEARCHED_AT_ONCE):
            lists += (found := propose(language, search, requests[start : start + _SEARCHED_AT_ONCE]))
            advance(len(found))
    return lists
