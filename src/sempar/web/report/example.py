"""One verdict as a row of the report's table, in JSON values."""

from collections import Counter
from pathlib import PurePath
from typing import Any

from sempar.answering.evaluation import Trial
from sempar.answering.model import Model
from sempar.answering.verdict import Verdict
from sempar.languages import Language
from sempar.records import Candidate, CandidateList
from sempar.web.evidence import contributions, describe_answer, find_fault, get_computed_score, list_failures
from sempar.web.report.diff import Differ, clipped

_CANDIDATES_SHOWN = 10
_ROWS_SHOWN = 5
_MESSAGES_SHOWN = 4
_DIGITS = 3


def example_of(verdict: Verdict, trial: Trial, differ: Differ) -> dict[str, Any]:
    listed, reference = verdict.listed, verdict.listed.reference or ""
    if not reference and verdict.right.any():
        reference = listed[int(verdict.right.argmax())].program
    roles = _roles(verdict, reranked=trial.model is not None)
    diffs = {row: differ.compare(listed[row].program, reference) for row in roles}
    # The reference can show what only one program lacks, and a wrong one has more to tell.
    against = min(roles, key=lambda row: verdict.right[row], default=None)
    places = (verdict.given_order.argsort() + 1).tolist()
    executor = trial.context.executor if _is_judged_by_answer(listed, trial) else None
    wanted = describe_answer(trial.context, reference, listed.database, _ROWS_SHOWN) if executor else {}
    failures = list_failures(trial.model, listed) if trial.model and trial.model.sandbox else None
    rival = _find_rival(verdict, trial.context.language)
    labels = listed.id is not None and f"id {listed.id}", listed.database
    fault = _find_reference_fault(verdict, trial)
    return {
        "outcome": "unjudged" if fault else _outcome(verdict),
        "history": _list_messages(listed),
        "utterance": clipped(listed.utterance),
        "reason": listed.reason and clipped(listed.reason),
        "origin": PurePath(listed.origin).name,
        "labels": [clipped(label) for label in labels if label],
        "confidence": listed.confidence if trial.model else None,
        "size": len(listed),
        "reference": {"text": [clipped(reference)] if against is None else diffs[against][1], **wanted},
        "fault": fault and clipped(fault),
        "doubt": executor and executor.ambiguity(reference, listed.database),
        "programs": [
            {"role": role, "place": places[row], "right": bool(verdict.right[row]), "text": diffs[row][0]}
            for row, role in roles.items()
        ],
        "candidates": [
            {"rank": row + 1, "place": places[row], "right": bool(verdict.right[row]), "copies": copies}
            | _candidate(listed, row, trial)
            | ({"failures": failures[row]} if failures else {})
            for row, copies in _shown(verdict, [*roles, *(rival[:1] if rival else ())]).items()
        ],
        "corrected": listed.source == "correction",
        "why": trial.model and rival and _why(listed, trial.model, *rival),
    }


def _list_messages(listed: CandidateList) -> list[tuple[str, str]]:
    """The role and the text of the last few turns before the utterance."""
    history = [each for each in listed.request.history if each.role not in ("system", "developer")]
    return [(x.role, clipped(" ".join([x.content, *x.calls]).strip())) for x in history[-_MESSAGES_SHOWN:]]


def _find_reference_fault(verdict: Verdict, trial: Trial) -> str | None:
    """Why no candidate could be right, if that is because the reference is broken."""
    listed = verdict.listed
    if verdict.right.any() or listed.reference is None or (trial.judge.name == "correct" and listed.labelled):
        return None
    return find_fault(trial.context, listed, Candidate(listed.reference))


def _is_judged_by_answer(listed: CandidateList, trial: Trial) -> bool:
    by_reference = trial.judge.name == "execution" or (trial.judge.name == "correct" and not listed.labelled)
    return by_reference and listed.reference is not None


def _outcome(verdict: Verdict) -> str:
    chosen, first = verdict.right[0], verdict.right[verdict.first]
    if chosen:
        return "right" if first else "fixed"
    if first:
        return "broken"
    return "missed" if verdict.right.any() else "absent"


def _roles(verdict: Verdict, reranked: bool) -> dict[int, str]:
    """The rows worth showing: the choice, the first, and a better one than either if there is one."""
    if not verdict.listed.candidates:
        return {}
    roles = {verdict.first: "first"}
    if reranked:
        roles = {0: "reranked"} | roles if verdict.first else {0: "first, kept"}
    shown = list(roles)
    if not verdict.right[shown].any():
        if verdict.right.any():
            roles[int(verdict.right.argmax())] = "missed"
        elif verdict.merit[verdict.oracle] > verdict.merit[shown].max():
            roles[verdict.oracle] = "closest"
    return roles


def _shown(verdict: Verdict, rows: list[int]) -> dict[int, int]:
    """The rows of the top programs and of those that are named, with the number of copies of each."""
    programs = verdict.listed.programs
    firsts: dict[str, int] = {}
    copies = Counter(firsts.setdefault(program, row) for row, program in enumerate(programs))
    named = {firsts[programs[row]] for row in rows}
    return {row: copies[row] for row in sorted({*list(copies)[:_CANDIDATES_SHOWN], *named})}


def _candidate(listed: CandidateList, row: int, trial: Trial) -> dict[str, Any]:
    candidate, context = listed[row], trial.context
    score = get_computed_score(listed, row) if trial.model else None
    return {
        "program": clipped(candidate.program),
        "score": score and round(score, _DIGITS),
        **(
            describe_answer(context, candidate.program, listed.database, _ROWS_SHOWN)
            or {"fault": find_fault(context, listed, candidate)}
        ),
    }


def _find_rival(verdict: Verdict, language: Language) -> tuple[int, str] | None:
    """The row that the winner is best set against, and what it is. It is never the winner respelt."""
    programs = verdict.listed.programs
    if not verdict.right[0] and verdict.right.any():
        return int(verdict.right.argmax()), "the best of the right ones"
    if not programs:
        return None
    rivals = {programs.index(programs[verdict.first]): "which was given first"}
    rivals |= {row: "the runner-up" for row in range(len(programs)) if row not in rivals}
    key = language.key(programs[0])
    return next(((row, role) for row, role in rivals.items() if language.key(programs[row]) != key), None)


def _why(listed: CandidateList, model: Model, row: int, role: str) -> dict[str, Any]:
    terms = contributions(model.reranker, listed)
    gaps = {name: part - terms[row][name] for name, part in terms[0].items()}
    sides = [model.reranker.ranking.drop_borrowed(listed[each].features) for each in (0, row)]
    return {
        "against": row + 1,
        "role": role,
        "total": round(sum(gaps.values()), _DIGITS),
        "gaps": [
            [name, *(x and round(x, _DIGITS) for x in (gap, *(own.get(name) for own in sides)))]
            for name, gap in gaps.items()
            if abs(gap) >= 0.005
        ],
    }
