"""Whether a question is taken for a command, as when "are the lights on?" would turn them on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from sempar.component import Context, TrainingData
from sempar.languages import Language
from sempar.languages.analysis import Analysis, analyse
from sempar.languages.json.turns import name_tools
from sempar.nn.stored import Stored
from sempar.records import CandidateList, Example
from sempar.rerank.columns import tabulate
from sempar.rerank.feature import Columns, Feature
from sempar.rerank.outline import outline_of
from sempar.settings import Settings
from sempar.text.questions import find_question
from sempar.values.conversation import last_call

_USUAL = 0.1  # the share of a tool's pairs that must be questions for it to be a tool that answers them
_FEW = 5  # pairs of a tool, which show half as much as many do


class Mood(Feature):
    """The pairs show which tools answer questions, and which only take commands."""

    languages = ("json",)
    learns = True
    validates = False

    def __init__(self, context: Context, options: Settings, stored: Stored) -> None:
        super().__init__(context, options)
        self._stored = stored
        self._commands = {tool: float(x) for tool, x in stored.description["commands"].items()}

    @classmethod
    def train(cls, context: Context, options: Settings, data: TrainingData) -> Self:
        return cls(context, options, Stored({"commands": weigh_commands(context.language, data.pairs)}, {}))

    def store(self) -> Stored:
        return self._stored

    @classmethod
    def restore(cls, context: Context, options: Settings, stored: Stored) -> Self:
        if not all(0 <= each <= 1 for each in stored.description["commands"].values()):
            raise ValueError("its shares are not from 0 to 1")
        return cls(context, options, stored)

    def score_list(self, candidates: CandidateList) -> Columns:
        analysis = self.context.analyse(candidates)
        return tabulate(["mood_mistaken"], candidates.programs, lambda x: (self._measure(analysis, x),))

    def find_unexplained(self, listed: CandidateList) -> list[str]:
        analysis = self.context.analyse(listed)
        span = analysis.derive(_find_question)
        return [analysis.text.typed(*span)] if span and self._measure(analysis, listed[0].program) else []

    def _measure(self, analysis: Analysis, program: str) -> float:
        return judge_command(self._commands, program) if _asks(analysis, program) else 0.0


def weigh_commands(language: Language, pairs: Iterable[Example]) -> dict[str, float]:
    """For each tool, how clearly the pairs show that it is called by commands alone, from 0 to 1."""
    calls, questions = Counter[str](), Counter[str]()
    for pair in pairs:
        calls.update(tools := name_tools(pair.program)[:1])
        questions.update(tools if _asks(analyse(language, pair), pair.program) else ())
    return {
        tool: round(count / (count + _FEW) * max(1 - questions[tool] / (_USUAL * count), 0), 3)
        for tool, count in calls.items()
    }


def judge_command(commands: Mapping[str, float], program: str) -> float:
    """How clearly the program's first call is a command. A later call may answer a later clause."""
    return max((commands.get(tool, 0.0) for tool in name_tools(program)[:1]), default=0.0)


def _asks(analysis: Analysis, program: str) -> bool:
    """Neither a value that the program copies asks anything, nor does "is 7 am ok?" when a time is wanted."""
    if (span := analysis.derive(_find_question)) is None:
        return False
    before = last_call(analysis.request.history)
    is_answer = before and analysis.missing and name_tools(program)[:1] == [before["name"]]
    return not is_answer and not any(outline_of(analysis, program).roles[slice(*span)])


def _find_question(analysis: Analysis) -> tuple[int, int] | None:
    """After a call, a mark alone shows nothing, since "and the hall?" goes on with the command."""
    is_first = last_call(analysis.request.history) is None
    return find_question(analysis.text.words, analysis.language.reader.locale, by_mark=is_first)
