"""The interface of a reranking feature."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from sempar.execution import Executor
from sempar.languages import Language
from sempar.records import Alignment, CandidateList, Example
from sempar.settings import Settings

if TYPE_CHECKING:
    from sempar.nn.run import Run
    from sempar.nn.stored import Stored

Columns = Mapping[str, Sequence[float]]
"""A feature's values for one list: under each name, a finite number for each candidate."""


class Context(NamedTuple):
    """What a feature may consult besides the list. `executor` is None without a database."""

    language: Language
    executor: Executor | None = None


@dataclass(frozen=True)
class Lesson:
    """What a learned feature trains on. `dev` may be empty.

    `wrong(examples)` gives wrong programs for each example, the most plausible first; some get none.
    """

    pairs: Sequence[Example]
    dev: Sequence[Example]
    wrong: Callable[[Sequence[Example]], list[list[str]]]
    run: Run

    def stage(self, name: str) -> Self:
        return replace(self, run=self.run.stage(name))


class Feature:
    """Scores candidates. The lists that it is given never hold a reference.

    A plain feature overrides `score_list`. One that gains from batching overrides `score`, and one that
    learns also sets `learns` and overrides `train`, `store` and `restore`. One that calls
    `lesson.wrong` sets `contrasts`, and so waits for the parser.
    """

    Options: ClassVar[type[Settings]] = Settings
    learns: ClassVar[bool] = False
    contrasts: ClassVar[bool] = False
    executes: ClassVar[bool] = False

    def __init__(self, context: Context, options: Any) -> None:
        self.context = context
        self.options = options

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        return [self.score_list(candidates) for candidates in lists]

    def score_list(self, candidates: CandidateList) -> Columns:
        raise NotImplementedError

    def alignment(self, utterance: str, program: str) -> Alignment | None:
        """Which words of the one the feature sets against which of the other, if it does."""
        return None

    @classmethod
    def train(cls, context: Context, options: Any, lesson: Lesson) -> Self:
        return cls(context, options)

    def store(self) -> Stored | None:
        return None

    @classmethod
    def restore(cls, context: Context, options: Any, stored: Stored) -> Self:
        return cls(context, options)
