"""HumanEval samples: a line for each completion of a task's prompt."""

from dataclasses import replace
from typing import Any

from sempar.data.candidates import CANDIDATE_KEYS
from sempar.data.json_text import read_records
from sempar.data.nbest.inputs import Inputs, join_named
from sempar.data.nbest.sides import head_of
from sempar.data.nbest.values import candidate
from sempar.data.text import name_of
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import Candidate, CandidateList

_READ = ("task_id", "completion", "solution")


def read(inputs: Inputs) -> list[CandidateList]:
    problems = {
        key: record for side in inputs.sides for key, record in side.records.items() if "prompt" in record
    }
    tasks: dict[str, tuple[str, list[Candidate]]] = {}
    headless = False
    for origin, record in read_records(inputs.path, inputs.encoding):
        match record:
            case {"task_id": task, "solution": str(text)}:  # EvalPlus writes whole programs
                prompt = ""
            case {"task_id": task, "completion": str(text)}:
                problem = problems.get(str(task), record)
                prompt = head_of(problem, text)
                headless = headless or not problem.get("prompt")
            case _:
                raise SemparError(
                    f'{origin}: expected an object with "task_id" and a string under "completion"'
                )
        tasks.setdefault(str(task), (origin, []))[1].append(_sample(prompt, text, record))
    if headless:
        log.warning(
            "%s: the programs lack their prompts; give the file of problems with --utterances",
            name_of(inputs.path),
        )
    lists = [
        CandidateList("", tuple(samples), task, origin=origin) for task, (origin, samples) in tasks.items()
    ]
    return join_named(lists, inputs)


def _sample(prompt: str, text: str, record: dict[str, Any]) -> Candidate:
    sample = candidate(text)
    # Other keys pass through, under a new name where ours would clash.
    extra = {
        f"sample_{key}" if key in CANDIDATE_KEYS else key: record[key] for key in record if key not in _READ
    }
    if isinstance(record.get("passed"), bool):
        extra.setdefault("correct", record["passed"])
    return replace(sample, program=prompt + sample.program, extra={**extra, **sample.extra})
