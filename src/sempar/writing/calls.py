"""Pairs for a list of tools or a JSON Schema: what to ask for, and how to read the replies."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sempar.augment import Corpus
from sempar.generators.llm.search import Index
from sempar.languages.analysis import analyse
from sempar.languages.json.cases import constants_of, types_of
from sempar.languages.json.coverage import Part, offered, unshown
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import calls_in, list_calls, name_tools
from sempar.records import CandidateList, Example, Message
from sempar.text.stems import stems
from sempar.writing.call_values import CallValues
from sempar.writing.sieve import MALFORMED, Sieve
from sempar.writing.subject import (
    PROMPTS,
    Ask,
    Subject,
    fill,
    join_paragraphs,
    pick_evenly,
    split_evenly,
    to_lines,
)
from sempar.writing.swaps import swap_in

_TEXTS = PROMPTS["calls"]
_ROOM = 8000  # characters of tools in a prompt, beyond which the nearest are shown alone
_MOST_OTHERS = _MOST_CHOICES = _MOST_GAPS = 30
_EXAMPLES = _MISTAKES = 12  # in a prompt
_CALL = {"name": "...", "arguments": {"...": "..."}}


@dataclass
class Calls(Subject):
    """With `only`, it writes for those tools alone, and everyday requests for those that it takes `briefly`.

    A plain schema counts as one tool, which has no name.
    """

    only: Sequence[str] = ()
    briefly: Sequence[str] = ()
    _lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list), init=False)

    @property
    def schema(self) -> Schema:
        return self.context.language.schema

    def plan(self) -> tuple[list[str], list[str]]:
        tools = list(self.only if self.only or self.briefly else self.schema.tools or [""])
        essential, unusual = (
            [*map(self._ask_for_everyday, [*tools, *self.briefly])],
            [*map(self._ask_for_unusual, tools)],
        )
        if not self.schema.tools:
            return essential, unusual
        return essential, [
            *map(self._ask_for_near_misses, split_evenly(tools, 4)),
            *map(self._ask_for_values, split_evenly(self._list_texts(tools), 25)),
            *unusual,
            *map(self._ask_for_conversations, split_evenly(tools, 4)),
            *map(self._ask_for_several, split_evenly(tools, 10)),
        ]

    def plan_more(self, pairs: Sequence[Example], mistakes: Sequence[CandidateList], most: int) -> list[str]:
        gaps = self.find_gaps(pairs)[:_MOST_GAPS]
        alone = sorted((x for x in mistakes if not x.request.history), key=lambda x: name_tools(x.reference))
        tools = [part.path[0] for part in gaps] if self.schema.tools else [""]
        task = join_paragraphs(fill(_TEXTS["more"], count=30), _word_gaps(gaps))
        prompts = [self._compose(tools, task)] if gaps else []
        shown = pick_evenly(alone, _MISTAKES * (most - len(prompts)))
        return [*prompts, *map(self._ask_about_mistakes, split_evenly(shown, _MISTAKES))][:most]

    def collect(self, prompts: Sequence[str], ask: Ask, sieve: Sieve) -> None:
        for line in (line for lines in ask("writing pairs", prompts) for line in lines):
            match line:
                case {"argument": str(name), "values": list(values)}:
                    self._lists[name] += [" ".join(each.split()) for each in values if isinstance(each, str)]
                case {"turns": [_, *_] as turns}:
                    self._collect_turns(turns, sieve)
                case _:
                    self._collect_turns([line], sieve)

    def finish(self, sieve: Sieve) -> None:
        if not (pairs := sieve.pairs) or not self._lists:
            return
        language = self.context.language.fit([*self.given, *pairs])
        language.reader = self.context.language.reader
        readable = [pair for pair in pairs if analyse(language, pair).program(pair.program).tree]
        for pair in swap_in(Corpus(language, readable), self._lists):
            if not sieve.holds(pair) and not self.find_fault(pair):
                sieve.admit(replace(pair, written=True))

    def find_program_fault(self, pair: Example) -> str | None:
        is_valid = self.context.analyse(pair).program(pair.program).is_valid
        return None if is_valid else "the call does not fit the schema"

    def says_values(self, pair: Example) -> bool:
        return self._values.are_said(pair)

    def find_gaps(self, pairs: Sequence[Example], tools: Sequence[str] = ()) -> list[Part]:
        """Gives the parts of the schema, or of those tools, that neither these pairs nor the given show."""
        gaps = unshown(self.schema, (json.loads(pair.program) for pair in (*self.given, *pairs)))
        wanted = tools or [*self.only, *self.briefly] or self.schema.tools
        return [part for part in gaps if not self.schema.tools or part.path[0] in wanted]

    def _ask_for_everyday(self, tool: str) -> str:
        size = self._count_arguments(tool)
        count = min(25 + 4 * size, 60)
        each = max(2, min(8, 3 * count // (2 * size or 1)))
        task = fill(_TEXTS["everyday"], count=count, tool=tool or "this schema", each=each)
        gaps = self.find_gaps((), [tool]) if self._list_examples([tool]) else []
        return self._compose([tool], join_paragraphs(task, _word_gaps(gaps)), is_narrow=True)

    def _ask_for_unusual(self, tool: str) -> str:
        count = min(12 + 3 * self._count_arguments(tool), 36)
        task = fill(_TEXTS["unusual"], count=count, tool=tool or "this schema")
        return self._compose([tool], task, is_narrow=True)

    def _ask_for_near_misses(self, tools: Sequence[str]) -> str:
        return self._compose(tools, fill(_TEXTS["near_misses"], count=8, tools=", ".join(tools)), _form(None))

    def _ask_for_conversations(self, tools: Sequence[str]) -> str:
        form = {"turns": [_form(call) | {"assistant": "..."} for call in (_CALL, None)]}
        return self._compose(tools, fill(_TEXTS["conversations"], count=4, tools=", ".join(tools)), form)

    def _ask_for_several(self, tools: Sequence[str]) -> str:
        task = fill(_TEXTS["several"], count=6 + 2 * len(tools), tools=", ".join(tools))
        return self._compose(tools, task, _form([_CALL, _CALL]))

    def _ask_for_values(self, arguments: Sequence[Part]) -> str:
        task = fill(_TEXTS["values"], count=25, lines="\n".join(map(str, arguments)))
        form = {"argument": str(arguments[0]), "values": ["...", "..."]}
        return self._compose([part.path[0] for part in arguments], task, form, is_narrow=True)

    def _ask_about_mistakes(self, lists: Sequence[CandidateList]) -> str:
        lines = (
            {
                "user": x.utterance,
                "call": json.loads(x.reference or ""),
                "the parser gave": x[0].value if x else None,
            }
            for x in lists
        )
        tools = [name for x in lists for each in (x.reference, *x.programs[:1]) for name in name_tools(each)]
        return self._compose(tools or [""], fill(_TEXTS["mistakes"], lines=to_lines(lines), count=30))

    def _compose(self, tools: Sequence[str], task: str, form: Any = None, is_narrow: bool = False) -> str:
        """A prompt that `is_narrow` shows the other tools by their descriptions alone."""
        tools = list(dict.fromkeys(tools))
        if form is None:
            keys = [*self.schema.properties(tools[0])][:2] if is_narrow else ["..."]
            call = {"name": tools[0] if is_narrow else "...", "arguments": dict.fromkeys(keys, "...")}
            form = _form(call if self.schema.tools else {"...": "..."})
        examples = to_lines(_form(json.loads(x.program), x.utterance) for x in self._list_examples(tools))
        return join_paragraphs(
            _TEXTS["opening"],
            *self.describe_setting(),
            *self._describe_tools(tools, is_narrow),
            _TEXTS["rules"],
            examples and fill(PROMPTS["examples"], lines=examples),
            task,
            fill(PROMPTS["reply"], form=to_lines([form])),
        )

    def _describe_tools(self, own: Sequence[str], is_narrow: bool) -> Iterator[str]:
        if not self.schema.tools:
            yield fill(_TEXTS["schema"], schema=to_lines([_shorten(self.schema.document)]))
            return
        texts, own = self._texts, [name for name in own if name]
        scores = self._index.scores(word for name in own for word in stems(texts[name]))
        ranked = sorted(enumerate(texts), key=lambda each: -scores.get(each[0], 0))
        others, whole = [name for _, name in ranked if name not in own], [texts[name] for name in own]
        while others and not is_narrow and sum(map(len, whole)) + len(texts[others[0]]) <= _ROOM:
            whole.append(texts[others.pop(0)])
        yield fill(_TEXTS["tools"], lines="\n".join(whole))
        if brief := [f"{x}: {' '.join(self.schema.tools[x].description.split())[:120]}" for x in others]:
            yield fill(_TEXTS["others"], lines="\n".join(brief[:_MOST_OTHERS]))

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {name: to_lines([_shorten(tool._asdict())]) for name, tool in self.schema.tools.items()}

    @cached_property
    def _index(self) -> Index:
        return Index(map(stems, self._texts.values()))

    @cached_property
    def _values(self) -> CallValues:
        return CallValues(self.context.language, [pair for pair in self.given if not pair.written])

    @cached_property
    def _offered(self) -> list[tuple[Part, Any]]:
        return list(offered(self.schema))

    def _count_arguments(self, tool: str) -> int:
        return len({part.path for part, _ in self._offered if not tool or part.path[0] == tool}) - 1

    def _list_texts(self, tools: Sequence[str]) -> list[Part]:
        """Gives the tools' arguments that take any text."""
        is_free = (
            part
            for part, case in self._offered
            if len(part.path) == 2 and part.path[0] in tools and "string" in types_of(case)
            if not constants_of(case) and not case.keys() & {"format", "pattern"}
        )
        return list(dict.fromkeys(is_free))

    def _list_examples(self, tools: Sequence[str]) -> list[Example]:
        people = (pair for pair in self.given if not pair.written and not pair.request.history)
        own = [x for x in people if not self.schema.tools or set(tools) & set(name_tools(x.program))]
        return pick_evenly(own, _EXAMPLES)

    def _write_call(self, call: Any) -> str:
        """An LLM may write null for an argument that is not said. If the schema forbids that, it goes."""
        if not self.context.language.is_valid(json.dumps(call, ensure_ascii=False)):
            for each in calls_in(call):
                each["arguments"] = {key: x for key, x in each["arguments"].items() if x is not None}
        return json.dumps(call, ensure_ascii=False)

    def _collect_turns(self, turns: Sequence[Any], sieve: Sieve) -> None:
        """A faulty turn takes the later ones with it, since their history would be wrong."""
        history: list[Message] = []
        for number, turn in enumerate(turns, 1):
            turn = turn if isinstance(turn, dict) and "call" in turn else {"call": None}
            pair = self.make_pair(turn.get("user"), self._write_call(turn["call"]), history)
            fault = (
                MALFORMED
                if not isinstance(reply := turn.get("assistant") or "", str)
                else self.find_fault(pair)
            )
            sieve.admit(pair if fault else self.settle_day(pair), fault)
            if fault:
                sieve.dropped.update(["an earlier turn was dropped"] * (len(turns) - number))
                return
            history += [
                Message("user", pair.utterance),
                Message("assistant", reply, list_calls(pair.program)),
            ]


def _form(call: Any, utterance: str = "...") -> dict[str, Any]:
    return {"user": utterance, "call": call}


def _word_gaps(gaps: Sequence[Part]) -> str:
    return fill(_TEXTS["gaps"], parts="; ".join(map(str, gaps[:_MOST_GAPS]))) if gaps else ""


def _shorten(schema: Any) -> Any:
    """Gives the schema with a sample of each long enum."""
    if isinstance(schema, dict):
        return {
            key: pick_evenly(x, _MOST_CHOICES) if key == "enum" and isinstance(x, list) else _shorten(x)
            for key, x in schema.items()
        }
    return list(map(_shorten, schema)) if isinstance(schema, list) else schema
