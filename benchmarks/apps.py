"""The default recipe in a few apps, given nothing but pairs and a schema or database. Shares are in percent.

home             a home that no pair shows, with each request's names and without them
hassil           the same requests, matched against Home Assistant's own templates
errands          each turn of a conversation, given the true history, and requests that lack a value
openings         the same, trained on the conversations' first requests alone
written-snips    trained on pairs that a model wrote, and tested on people's requests
written-errands  the same for the errands
llm-...          the same, on the pairs that `sempar write` got from a model, in benchmarks/written
cases            requests that once failed, each with the right program or none
new-kinds        requests for two tools that were taken out of the pairs, and for the others
new-errands      the same for the errands, whose tools lie closer together
new-shapes       questions on a database whose queries have shapes that no pair has
"""

import argparse
import json
import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import sempar
from benchmarks.tasks import (
    APPS,
    CASES,
    FEWSHOT,
    TASKS,
    is_untaught,
    keep_turns,
    locate_checkpoints,
    mask_literals,
    split_by_shape,
)
from sempar import CandidateList, Example
from sempar.answering.context import choose_metric
from sempar.answering.pairs import to_empty_lists
from sempar.benchmarks.datasets import BENCHMARKS
from sempar.cli.options import settings_of
from sempar.languages.json.turns import calls_in

SURE, DOUBTFUL = 0.8, 0.5

_SNIPS, _ERRANDS = FEWSHOT / "snips/test.jsonl", APPS / "errands/requests.jsonl"
_LEAD_IN = r"(?:\b(?:in|at|to|for|on|from|near|around|of|called|named) )?(?:\b(?:the|an?|my) )?"
_THE = re.compile('"[Tt]he ')

Figures = dict[str, Any]


@dataclass
class Trial:
    """Trains the models of one command and reads its test pairs. `seconds` has the time of each training."""

    seed: int
    keep: Path
    settings: dict[str, Any]
    test: Path | None
    seconds: list[float]

    def train(self, task: str, name: str = "") -> sempar.Model:
        """A run that finds its parsers' checkpoints, as the fit of the prior leaves them, is not timed."""
        arguments, checkpoints = TASKS[task](), locate_checkpoints(task, self.seed)
        if not ((folder := self.keep / name) / "manifest.json").exists():
            started, is_resumed = time.perf_counter(), checkpoints.exists()
            checkpoints.mkdir(parents=True, exist_ok=True)
            options = {"seed": self.seed, "settings": self.settings, "checkpoints": checkpoints}
            sempar.train(**arguments, **options).save(folder)
            shutil.rmtree(checkpoints)
            self.seconds += [time.perf_counter() - started] * (not is_resumed)
        model = sempar.load(folder, database=arguments.get("database"))
        if model.metadata.seed != self.seed:
            sys.exit(f"{folder} was trained with seed {model.metadata.seed}: give that, or another folder")
        return model

    def read(self, path: Path) -> Sequence[Example]:
        return sempar.load_dataset(self.test or path).train


def percent(facts: Iterable[bool]) -> float | None:
    return round(100 * fmean(own), 1) if (own := list(facts)) else None


def is_sure(answer: CandidateList) -> bool:
    return (answer.confidence or 0) >= SURE


def score(model: sempar.Model, pairs: Sequence[Example], fold: Callable[[str], str] = str) -> Figures:
    return judge(model, list(model.parse_all(to_empty_lists(pairs))), fold)


def judge(model: sempar.Model, answers: Sequence[CandidateList], fold: Callable[[str], str] = str) -> Figures:
    """A call so far is an answer like any other, since a reference may lack required arguments too."""
    key = model.context.language.key
    right = [bool(x) and key(fold(x[0].program)) == key(fold(x.reference)) for x in answers]
    return summarise(answers, right)


def summarise(answers: Sequence[CandidateList], right: Sequence[bool]) -> Figures:
    judged = list(zip(right, map(is_sure, answers), strict=True))
    return {
        "requests": len(answers),
        "right": percent(right),
        "sure": percent(sure for _, sure in judged),
        "right_when_sure": percent(holds for holds, sure in judged if sure),
        "wrong_and_sure": percent(sure and not holds for holds, sure in judged),
    }


def measure_home(trial: Trial) -> Figures:
    model = trial.train("apps-home")
    pairs = trial.read(APPS / "home/test.jsonl")
    bare = [Example(pair.utterance, pair.program) for pair in pairs]
    return {"with_values": score(model, pairs), "without_values": score(model, bare, str.lower)}


def read_tools(app: str) -> dict[str, Any]:
    tools = json.loads((APPS / app / "tools.json").read_text("utf-8"))
    return {each["function"]["name"]: each["function"]["parameters"] for each in tools}


def measure_hassil(trial: Trial) -> Figures:
    from benchmarks.answers.templates import load_matcher

    match = load_matcher(APPS / "home")
    pairs, figures = trial.read(APPS / "home/test.jsonl"), {}
    for name, is_listed in {"with_values": True, "without_values": False}.items():
        calls = [match(pair.utterance, pair.request.values if is_listed else {}) for pair in pairs]
        right = [call == json.loads(pair.program) for call, pair in zip(calls, pairs, strict=True)]
        wrong = (call is not None and not holds for call, holds in zip(calls, right, strict=True))
        figures[name] = {"requests": len(pairs), "right": percent(right), "wrong": percent(wrong)}
    return figures | {name: version(name) for name in ("hassil", "home-assistant-intents")}


def score_cuts(model: sempar.Model, pairs: Sequence[Example], lead_in: str) -> Figures:
    """Cuts one required value from each request that spells one out, with any `lead_in` before it."""
    tools, rng, cuts = read_tools("errands"), random.Random(0), []
    for pair in pairs:
        call, own = json.loads(pair.program), []
        for argument, value in call["arguments"].items():
            rest, count = re.subn(rf"(?i) ?{lead_in}(?<!\w){re.escape(str(value))}(?!\w)", "", pair.utterance)
            if argument in tools[call["name"]]["required"] and count == 1 and rest.strip():
                own.append((rest.strip(), argument))
        cuts += [rng.choice(own)] if own else []
    answers = list(zip(model.parse_all(text for text, _ in cuts), (key for _, key in cuts), strict=True))
    return {
        "requests": len(cuts),
        "named_in_missing": percent(key in answer.missing for answer, key in answers),
        "sure_of_an_invented_value": percent(
            is_sure(answer) and any(key in call["arguments"] for call in calls_in(answer[0].value))
            for answer, key in answers
        ),
    }


def measure_errands(trial: Trial, task: str) -> Figures:
    model = trial.train(task)
    turns = trial.read(APPS / "errands/chats.test.jsonl")
    requests = keep_turns(trial.read(_ERRANDS), "openings")
    return {
        **{kind: score(model, keep_turns(turns, kind)) for kind in ("openings", "follow_ups", "no_call")},
        "single_requests": score(model, requests),
        "value_cut": score_cuts(model, requests, ""),
        "value_cut_with_its_preposition": score_cuts(model, requests, _LEAD_IN),
    }


def measure_written(trial: Trial, task: str, test: Path) -> Figures:
    """No schema says whether the references' values keep an article, so a second score leaves that aside."""
    model, pairs = trial.train(task), keep_turns(trial.read(test), "openings")
    answers = list(model.parse_all(to_empty_lists(pairs)))
    return judge(model, answers) | {"ignoring_the": judge(model, answers, partial(_THE.sub, '"'))}


def outline(program: str) -> str:
    """Gives a program without its values, which is what the pairs must show for a doubt to be a fault."""
    if program[0] not in "[{":
        return mask_literals(program)
    return str([(call["name"], sorted(call["arguments"])) for call in calls_in(json.loads(program))])


def measure_cases(trial: Trial) -> Figures:
    """A case passes if it is right, or is doubted where no answer is right or the pairs show none like it."""
    verdicts, failures, sure_and_wrong = Counter[str](), [], 0
    cases = [*map(json.loads, (trial.test or CASES / "requests.jsonl").read_text("utf-8").splitlines())]
    for name in dict.fromkeys(case["model"] for case in cases):
        model, shown = trial.train(name, name), {outline(x.program) for x in TASKS[name]()["pairs"]}
        key = model.context.language.key
        for case in (each for each in cases if each["model"] == name):
            answer, right = model.parse(case["utterance"], today=case.get("today")), case["right"]
            is_right = bool(right and answer) and key(answer[0].program) == key(right)
            sure_and_wrong += is_sure(answer) and not is_right
            is_doubted = bool(answer.missing) or (answer.confidence or 0) < DOUBTFUL
            if is_right:
                verdicts["right"] += 1
            elif is_doubted and not (right and outline(right) in shown):
                verdicts["rightly_doubted"] += 1
            else:
                gave = {"gave": answer[0].program if answer else None, "confidence": answer.confidence}
                failures.append({"kind": case["kind"], "utterance": case["utterance"], **gave})
    counts = {"cases": len(cases), "passed": verdicts.total(), "sure_and_wrong": sure_and_wrong}
    return {**counts, **verdicts, "failures": failures}


def measure_new_kinds(trial: Trial, task: str, test: Path) -> Figures:
    model, pairs = trial.train(task), keep_turns(trial.read(test), "openings")
    return {
        name: score(model, [pair for pair in pairs if is_untaught(pair) == wanted])
        for name, wanted in {"untaught": True, "taught": False}.items()
    }


def measure_new_shapes(trial: Trial) -> Figures:
    """A query is right if it gives the reference's rows."""
    model, pairs = trial.train("geo-sql-new-shapes"), split_by_shape()["test"]
    return score_rows(model, pairs)


def score_rows(model: sempar.Model, pairs: Sequence[Example]) -> Figures:
    metric, answers = choose_metric(model.context), list(model.parse_all(to_empty_lists(pairs)))
    return summarise(answers, [bool(x) and metric.statistics(x)[0, 0] > 0 for x in answers])


COMMANDS: dict[str, Callable[[Trial], Figures]] = {
    "home": measure_home,
    "hassil": measure_hassil,
    "errands": partial(measure_errands, task="apps-errands"),
    "openings": partial(measure_errands, task="apps-openings"),
    "written-snips": partial(measure_written, task="apps-written-snips", test=_SNIPS),
    "written-errands": partial(measure_written, task="apps-written-errands", test=_ERRANDS),
    "llm-snips": partial(measure_written, task="llm-snips", test=_SNIPS),
    "llm-weak": partial(measure_written, task="llm-weak", test=_SNIPS),
    "llm-errands": partial(measure_written, task="llm-errands", test=_ERRANDS),
    "llm-geo-sql": lambda trial: score_rows(trial.train("llm-geo-sql"), BENCHMARKS["geo-sql"].read().test),
    "cases": measure_cases,
    "new-kinds": partial(measure_new_kinds, task="snips-new-kinds", test=_SNIPS),
    "new-errands": partial(measure_new_kinds, task="errands-new-kinds", test=_ERRANDS),
    "new-shapes": measure_new_shapes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--keep",
        type=Path,
        help="the model's folder, which is used if it is there; for cases, that of all three",
    )
    parser.add_argument("--test", type=Path, help="a file to score on instead, such as the dev split")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE", help="change a setting of the recipe")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(given.seed, given.keep or Path(scratch), settings_of(given.set), given.test, [])
        figures = COMMANDS[given.command](trial)
    print(json.dumps(figures | ({"training_seconds": round(sum(trial.seconds))} if trial.seconds else {})))


if __name__ == "__main__":
    main()
