"""Progress bars and warnings, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from sempar.notebook import Bars, in_notebook

log = logging.getLogger("sempar")

Show = Callable[[str, int, int], object]
"""Takes a bar's title, how much is done, and the total."""

relay: ContextVar[Show | None] = ContextVar("relay", default=None)
"""Set in a worker process, whose bars its parent draws."""

_heading = ContextVar("heading", default="")
Outcome = TypeVar("Outcome")


def headed(heading: str, job: Callable[..., Outcome], *arguments: object) -> Outcome:
    """Runs the job with a heading before its bars' titles, which tells them from those of jobs like it."""
    context = copy_context()
    context.run(_heading.set, f"{heading}: ")
    return context.run(job, *arguments)


@contextmanager
def bars() -> Iterator[Show]:
    """A bar for each title. They show if the `sempar` logger is at level INFO, or unset in a notebook."""
    if forward := relay.get():
        yield forward
        return
    if in_notebook() and log.level <= logging.INFO:
        drawn = Bars()
        try:
            yield drawn.show
        finally:
            drawn.draw()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    tasks: dict[str, TaskID] = {}
    console, is_shown = Console(stderr=True), log.isEnabledFor(logging.INFO)
    with Progress(
        TextColumn("{task.description:<28}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        disable=not (is_shown and console.is_terminal),
        redirect_stdout=False,
        refresh_per_second=2,
    ) as progress:

        def show(title: str, done: int, total: int) -> None:
            if title not in tasks:
                tasks[title] = progress.add_task(title, total=total)
            progress.update(tasks[title], completed=done)
            # In a file, bars cannot be redrawn, so each is written as it ends and not when the last does.
            if is_shown and done >= total and not console.is_terminal:
                ended = [task for task in progress.tasks if task.id == tasks[title] and task.visible]
                console.print(progress.make_tasks_table(ended), end="")
                progress.update(tasks[title], visible=False)

        yield show


@contextmanager
def progress_bar(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar."""
    with bars() as show:

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            show(_heading.get() + title, done, total)

        advance(0)
        yield advance
