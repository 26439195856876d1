"""Keeps the other calls of a turn while the user is asked about one of them.

"Lights off, and set an alarm" gets the question "When?", and neither call is made. The answer must give both.
"""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from sempar.component import Context
from sempar.errors import ProgramError
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import Call, calls_in
from sempar.languages.json.values import read
from sempar.languages.review import word_place
from sempar.records import Candidate, CandidateList


class HeldCalls:
    """In the history of the `narrowed` list, the call that was asked about stands alone."""

    def __init__(self, context: Context, listed: CandidateList) -> None:
        self.narrowed, self._request, self._language = listed, listed.request, context.language
        self._calls: list[Call] = []
        history = list(listed.request.history)
        last = max((i for i, x in enumerate(history) if x.calls or x.role == "tool"), default=None)
        if last is None or len(history[last].calls) < 2 or not context.language.converses:
            return
        schema = context.analyse(listed).tools or context.language.schema
        calls = list(map(json.loads, history[last].calls))
        if schema and (place := _find_asked(schema, calls, history[-1].content)) is not None:
            self._calls, self._place = calls, place
            history[last] = history[last]._replace(calls=(history[last].calls[self._place],))
            self.narrowed = replace(listed, request=replace(listed.request, history=tuple(history)))

    def release(self, answer: CandidateList) -> CandidateList:
        """Puts the other calls around each candidate that goes on with the one that was asked about."""
        if not self._calls:
            return answer
        return replace(answer, candidates=tuple(map(self._join, answer)), request=self._request)

    def _join(self, candidate: Candidate) -> Candidate:
        with suppress(ProgramError):
            own = calls_in(read(candidate.program))
            if [call["name"] for call in own] == [self._calls[self._place]["name"]]:
                joined = [*self._calls[: self._place], *own, *self._calls[self._place + 1 :]]
                return replace(candidate, program=self._language.canonical(json.dumps(joined)))
        return candidate


def _find_asked(schema: Schema, calls: list[Call], reply: str) -> int | None:
    """The place of the call that the reply says it asks about, or else of the first unfinished one."""
    named = (place for place in range(len(calls)) if reply.endswith(word_place(place)))
    return next(chain(named, (place for place, call in enumerate(calls) if schema.list_missing(call))), None)
