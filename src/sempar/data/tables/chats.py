"""Chat logs as pairs: each turn of the user, with the calls or the text that answered it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sempar.data.replies import extract_program
from sempar.data.replies.messages import NO_CALL, calls_of, program_of, text_of
from sempar.errors import SemparError
from sempar.progress import log

_USER = ("user", "human")
_ASSISTANT = ("assistant", "gpt", "model", "bot")
_OTHERS = ("system", "developer", "tool", "function", "observation", "ipython")
_LISTS = ("messages", "conversations", "conversation", "contents", "input")
_SPLIT_LISTS = ("prompt", "completion")  # as TRL keeps a chat
_FIRST_MESSAGES = 5

Message = Mapping[str, Any]


class Turn(NamedTuple):
    """What the user said, and the assistant's messages up to the user's next words."""

    utterance: str
    replies: list[Message]

    @property
    def calls(self) -> list[str]:
        return calls_of(self.replies)

    @property
    def program(self) -> str:
        if calls := self.calls:
            return program_of(calls)
        return extract_program(text_of(self.replies[-1])) if self.replies else ""


def messages_of(record: Any) -> list[Message] | None:
    """The record's messages, if it is a conversation."""
    if isinstance(record, dict):
        parts = [record.get(key) for key in _SPLIT_LISTS]
        whole = [each for part in parts if isinstance(part, list) for each in part]
        return next(filter(_is_chat, [*map(record.get, _LISTS), whole]), None)
    return record if _is_chat(record) else None


def turns_of(messages: Sequence[Message], origin: str) -> list[Turn]:
    """System messages and the results of tools belong to no turn."""
    turns: list[Turn] = []
    for message in messages:
        if not isinstance(message, dict):
            raise SemparError(f'{origin}: a message must be an object with "role" and "content"')
        if "role" in message and _role(message) not in (*_USER, *_ASSISTANT, *_OTHERS):
            raise SemparError(
                f"{origin}: the role {_role(message)[:30]!r} is not user, assistant, system or tool"
            )
        if _role(message) in _USER and (text := text_of(message).strip()):
            if turns and not turns[-1].replies:  # the user went on before any reply
                text = f"{turns.pop().utterance}\n{text}"
            turns.append(Turn(text, []))
        elif turns and (_role(message) in _ASSISTANT or message.get("type") == "function_call"):
            turns[-1].replies.append(message)
    return turns


def chat_pairs(records: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A pair for each turn. Where there are tools, a turn that calls none has the program `null`."""
    chats = [(origin, record, _turns(record, origin)) for origin, record in _conversations(records)]
    has_tools = any(_offers_tools(record) or any(turn.calls for turn in turns) for _, record, turns in chats)
    notes: dict[str, list[str]] = {}
    for origin, record, turns in chats:
        database = record.get("database") or record.get("db_id") if isinstance(record, dict) else None
        for number, turn in enumerate(turns, 1):
            place = f"{origin} (turn {number})" if len(turns) > 1 else origin
            if not turn.replies or all(reply.get("weight") == 0 for reply in turn.replies):
                notes.setdefault("a turn with no reply to learn from is left out", []).append(place)
                continue
            if number > 1:
                notes.setdefault("a later turn is read without the turns before it", []).append(place)
            program = NO_CALL if has_tools and not turn.calls else turn.program
            _check_calls(turn.calls, place)
            yield place, {"utterance": turn.utterance, "program": program, "database": database}
    for note, places in notes.items():
        log.warning("%s: %s (%d in all)", places[0], note, len(places))


def is_chat_log(records: Sequence[tuple[str, Any]]) -> bool:
    return bool(messages_of(records[0][1]) or _is_chat([record for _, record in records[:_FIRST_MESSAGES]]))


def _conversations(records: Sequence[tuple[str, Any]]) -> Sequence[tuple[str, Any]]:
    """A file may also hold bare messages: an array of them on each line, or one conversation in all."""
    if messages_of(records[0][1]):
        return records
    lines = [
        (origin, [each for _, each in run]) for origin, run in groupby(records, key=lambda each: each[0])
    ]
    return lines if len(lines) < len(records) else [(records[0][0], [each for _, each in records])]


def _turns(record: Any, origin: str) -> list[Turn]:
    if (messages := messages_of(record)) is None:
        raise SemparError(f'{origin}: expected a conversation, with "messages", as in the first record')
    if not (turns := turns_of(messages, origin)):
        raise SemparError(f"{origin}: the conversation has no words from the user")
    return turns


def _check_calls(calls: Sequence[str], origin: str) -> None:
    for call in calls:
        try:
            json.loads(call)
        except (ValueError, RecursionError):
            raise SemparError(f"{origin}: the arguments of a call are not valid JSON: {call[:80]}") from None


def _offers_tools(record: Any) -> bool:
    return isinstance(record, dict) and any(
        isinstance(record.get(key), list) and record[key] for key in ("tools", "functions")
    )


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, dict) and _role(each) in _USER + _ASSISTANT for each in value
    )


def _role(message: Message) -> str:
    return str(message.get("role") or message.get("from")).strip().lower()
