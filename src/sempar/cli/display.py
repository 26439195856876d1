"""Results as a person reads them. Users' text is always shown as text, never as markup or control codes."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

from sempar.errors import plain
from sempar.execution import Result
from sempar.metrics.evaluation import GOALS, Evaluation
from sempar.records import CandidateList

if TYPE_CHECKING:
    from sempar.answering.model import Model
    from sempar.answering.results import Answer
    from sempar.rerank.ranking import Ranking

_COLUMNS_SHOWN = 5
_ROWS_SHOWN = 20
_ROWS_COMPARED = 5
_PIPE_WIDTH = 200


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[int] = (0,)) -> None:
    """The columns in `words` are set left and may wrap; the rest are numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        left = index in words
        table.add_column(
            Text(plain(header)), justify="left" if left else "right", overflow="fold", no_wrap=not left
        )
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.print(table)


def show_list(listed: CandidateList, ranking: "Ranking") -> None:
    """Each candidate with the columns that do most to order this list. One that was skipped has a dash."""
    print(plain(listed.utterance))
    if not listed.candidates:
        print("no program was found")
        return
    if listed[0].rerank_score is None:
        scores = ("" if c.score is None else f"{c.score:.2f}" for c in listed)
        rows = [(str(place), *row) for place, row in enumerate(zip(listed.programs, scores, strict=True), 1)]
        show_table(["#", "program", "score"], rows, words=[1])
        return

    def sway(name: str) -> float:
        values = [candidate.features[name] for candidate in listed]
        return abs(ranking.weights.get(name, 0.0)) * (max(values) - min(values))

    names = list(listed[0].features)
    shown = sorted(sorted(names, key=sway, reverse=True)[:_COLUMNS_SHOWN], key=names.index)
    show_table(
        ["#", "was", "program", *shown, "total"],
        [
            [str(place), str((c.index or 0) + 1), c.program]
            + [f"{c.features[x]:.2f}" if x in ranking.drop_borrowed(c.features) else "-" for x in shown]
            + [f"{c.rerank_score:.2f}"]
            for place, c in enumerate(listed, 1)
        ],
        words=[2],
    )
    if listed.source == "correction":
        print("the first comes from a correction")
    if listed.confidence is not None:
        print(f"confidence: {listed.confidence:.0%}")
    if listed.abstain:
        print(f"no answer: {plain(listed.reason or '')}")


def show_fallback(model: "Model", file: TextIO | None = None) -> None:
    if model.metadata.recipe.fell_back:
        print(
            "\nThe encoder could not be downloaded, so this model knows only the words of its pairs. That "
            "costs about 10 points of accuracy, and it is worse at telling when to decline. Train again "
            "with a network, or give a folder as --set encoder=FOLDER.",
            file=file,
        )


def show_mistakes(lists: Sequence[CandidateList]) -> None:
    if lists:
        print("\nTypical errors:")
    for listed in lists:
        given = listed[0].program if listed.candidates else "(no program)"
        print(plain(f"{listed.origin}: {listed.utterance}\n  gave   {given}\n  wanted {listed.reference}"))


def show_result(result: Result, limit: int | None = _ROWS_SHOWN) -> None:
    if result.error is not None:
        print(f"it fails: {plain(result.error)}")
    elif not result.answer:
        print("(nothing)")
    for row in (result.shown or result.answer)[:limit]:
        cells = row if isinstance(row, tuple | list) else [row]
        print("\t".join("NULL" if cell is None else plain(str(cell)) for cell in cells))
    if limit and len(result.answer) > limit:
        print(f"... and {len(result.answer) - limit:,} more")


def show_answers(answers: "Sequence[Answer]") -> None:
    for number, answer in enumerate(answers, 1):
        votes = len(answer.places)
        print(f"\n[{number}] {votes} vote{'s' * (votes > 1)}\n{plain(answer.program)}")
        if answer.result:
            show_result(answer.result, _ROWS_COMPARED)
        elif answer.run:
            show_failures(answer)
        elif answer.fails:
            print("it is not valid")


def show_failures(answer: "Answer") -> None:
    if answer.run and answer.run.passed and not answer.fails:
        print(f"it passes {sum(answer.run.passed)} of {len(answer.run.passed)} examples and tests")
    for failure in answer.failures[:_ROWS_COMPARED]:
        print(plain(f"  {failure}"))


def show_evaluation(figures: Evaluation, title: str) -> None:
    print(f"{title}: {figures.metric}, {figures.examples:,} examples")
    rows: list[Sequence[str]] = [
        (row["figure"], f"{row['score']:.2f}", f"{row['low']:.1f} to {row['high']:.1f}")
        for row in figures.to_dicts()
    ]
    show_table(["", "score", "95% interval"], rows)
    if figures.reranked is not None and figures.reranked <= figures.first:
        print("Reranking does not help here: the first candidates do at least as well.")
    elif figures.reranked is not None and figures.intervals["gain"][0] <= 0:
        print("Reranking may not help here: the gain is within the noise of so few examples.")
    if figures.new_values is not None:
        print(f"With made-up names in place of the values, the reranked score is {figures.new_values:.2f}.")
    if figures.turns:
        print()
        rows = [
            (name.replace("_", " "), f"{x.examples:,}", f"{x.score:.2f}") for name, x in figures.turns.items()
        ]
        show_table(["turns", "examples", "score"], rows)
    if figures.worth:
        print()
        ranked = sorted(figures.worth.items(), key=lambda item: -item[1])
        show_table(["feature", "lost without it"], [(name, f"{worth:+.2f}") for name, worth in ranked])
    if figures.confidence:
        print(f"\nconfidence: calibration error {figures.confidence.calibration_error:.1f}")
        cuts = figures.confidence.cuts
        rows = [(f"{cut.threshold:g}", f"{cut.coverage:.1f}%", f"{cut.accuracy:.1f}%") for cut in cuts]
        show_table(["--threshold", "answered", "right"], rows)
        for goal in GOALS:
            if cut := figures.confidence.goals.get(goal):
                print(f"For {goal}% right, --threshold {cut.threshold:g} answers {cut.coverage:.0f}%.")
            else:
                print(f"No threshold gave {goal}% right.")
    if figures.threshold is not None:
        print(f"By default it acts from a confidence of {figures.threshold:g}, to allow for harder requests.")
