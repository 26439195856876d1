"""Work as a graph of jobs, which can run in this process, in several, or on a cluster."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

Outcome = TypeVar("Outcome", covariant=True)


class Job(Generic[Outcome]):
    """A call that is yet to be made. An argument that is a job, or a dict of jobs, stands for the outcome."""

    def __init__(self, function: Callable[..., Outcome], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    @property
    def needs(self) -> list["Job"]:
        values = (each.values() if isinstance(each, dict) else [each] for each in self.arguments)
        return [value for each in values for value in each if isinstance(value, Job)]

    def inputs(self, outcomes: Mapping["Job", Any]) -> list[Any]:
        """The arguments, with each job replaced by its outcome."""

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: filled(each) for key, each in value.items()}
            return outcomes[value] if isinstance(value, Job) else value

        return [filled(argument) for argument in self.arguments]


def in_order(jobs: Iterable[Job]) -> list[Job]:
    """The jobs and all that they need, each after what it needs."""
    ordered: dict[Job, None] = {}

    def add(job: Job) -> None:
        if job not in ordered:
            for need in job.needs:
                add(need)
            ordered[job] = None

    for job in jobs:
        add(job)
    return list(ordered)
