"""Chat messages as OpenAI, Anthropic, Google and Ollama write them: their text, and their calls of tools."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

NO_CALL = "null"

_TEXT_PARTS = (None, "text", "input_text", "output_text")


def reply_text(message: Mapping[str, Any]) -> str:
    """The message's calls as a program, or else what it says."""
    calls = calls_of([message])
    return program_of(calls) if calls else text_of(message)


def text_of(message: Mapping[str, Any]) -> str:
    """Without any thoughts, images, calls or results of tools that stand beside it as parts of their own."""
    content = _content(message)
    if not isinstance(content, list):
        return "" if content is None else str(content)
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    return "".join(
        str(part.get("text") or "")
        for part in parts
        if isinstance(part, Mapping) and part.get("type") in _TEXT_PARTS and not part.get("thought")
    )


def calls_of(messages: Iterable[Mapping[str, Any]]) -> list[str]:
    """Each call as `{"name": ..., "arguments": {...}}`. Arguments that are not JSON stay as they came."""
    return [_written(*call) for message in messages for call in _calls(message)]


def program_of(calls: Sequence[str]) -> str:
    """Several calls are a list, and none is `null`."""
    if len(calls) > 1:
        return f"[{', '.join(calls)}]"
    return calls[0] if calls else NO_CALL


def _content(message: Mapping[str, Any]) -> Any:
    return next((message[key] for key in ("content", "parts", "value") if message.get(key) is not None), None)


def _calls(message: Mapping[str, Any]) -> Iterator[tuple[Any, Any]]:
    lists = (each for each in (_content(message), message.get("tool_calls")) if isinstance(each, list))
    for part in (message, *(part for each in lists for part in each)):
        match part:
            case {"type": "tool_use", "name": name}:
                yield name, part.get("input")
            case {"function": {"name": name} as call} | {"function_call": {"name": name} as call}:
                yield name, call.get("arguments")
            case {"functionCall": {"name": name} as call}:
                yield name, call.get("args")
            case {"name": name, "arguments": arguments} | {"name": name, "args": arguments}:
                yield name, arguments


def _written(name: Any, arguments: Any) -> str:
    try:
        value = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
        return json.dumps({"name": name, "arguments": {} if value is None else value}, ensure_ascii=False)
    except (ValueError, RecursionError):
        return f'{{"name": {json.dumps(name, ensure_ascii=False)}, "arguments": {arguments}}}'
