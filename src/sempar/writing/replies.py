"""Sends a round of prompts side by side, and reads each reply one line at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from itertools import islice
from typing import Any

from sempar.data.nbest.openai import candidates_of
from sempar.data.replies.tags import after_thoughts
from sempar.errors import EndpointError, SemparError
from sempar.generators.llm.background import in_background
from sempar.generators.llm.cache import Cache
from sempar.generators.llm.endpoint import Endpoint
from sempar.generators.llm.options import LlmOptions
from sempar.generators.llm.tally import Usage
from sempar.generators.llm.truncation import tokens_if_cut
from sempar.progress import log, progress_bar

MAX_LINES = 500  # that are read of one reply

_OPENING = re.compile(r'\{|^(?="\w+":)', re.MULTILINE)
_KEY, _COMMA = re.compile(r'\s*+"([^"\\]*+)"\s*+:\s*+'), re.compile(r"\s*+,")


class Correspondent:
    """It makes one request for each prompt that the cache lacks. A reply that was cut off keeps its lines."""

    def __init__(self, options: LlmOptions) -> None:
        self.options, self.usage = options, Usage()
        self._endpoint, self._cache = Endpoint(options), Cache(options.cache)

    def ask(self, title: str, prompts: Sequence[str]) -> list[list[Any]]:
        """Gives each reply's lines. If a request fails, it raises once the others are in the cache."""
        replies = [in_background(self._fetch, prompt) for prompt in prompts]
        with progress_bar(title, len(replies)) as advance:
            for _ in as_completed(replies):
                advance(1)
        if failures := [error for reply in replies if isinstance(error := reply.exception(), EndpointError)]:
            has_kept = self.options.cache and len(failures) < len(replies)
            advice = ". The others are cached, so the same command goes on from here" if has_kept else ""
            raise EndpointError(f"{len(failures)} of {len(replies)} requests failed: {failures[0]}{advice}")
        lines = [list(read_lines(reply.result())) for reply in replies]
        if empty := [reply.result() for reply, own in zip(replies, lines, strict=True) if not any(own)]:
            log.warning("%d of the replies hold no line of JSON, such as %r", len(empty), empty[0][:200])
        return lines

    def _fetch(self, prompt: str) -> str:
        messages, options = [{"role": "user", "content": prompt}], self.options
        key = [
            "lines",
            self._endpoint.address,
            options.llm,
            options.temperature,
            options.max_tokens,
            messages,
        ]
        match self._cache.read(key):
            case [str(text)]:
                return text
        body = self._endpoint.complete(messages, 1)
        self.usage.add({**(body["usage"] if isinstance(body.get("usage"), dict) else {}), "requests": 1})
        if read := tokens_if_cut(messages, body):
            raise EndpointError(
                f"the server cut the prompt to {read:,} tokens: give the LLM a longer context"
            )
        try:
            reply = candidates_of(body, None, "the reply")[0]
        except (AttributeError, LookupError, TypeError, ValueError, SemparError):
            raise EndpointError(f"{self._endpoint.address}: the reply is not a chat completion") from None
        text = str(reply.extra.get("raw", reply.program))
        if any(read_lines(text)):
            self._cache.write(key, [text])
        return text


def read_lines(reply: str) -> Iterator[Any]:
    """Gives each JSON object of a reply, whatever stands around it, and None for each line that is broken."""
    return islice(_read_objects(after_thoughts(reply) + "\n"), MAX_LINES)


def _read_objects(text: str) -> Iterator[Any]:
    end = 0
    while start := _OPENING.search(text, end):
        try:
            value, end = _read_members(text, start.end())
        except (ValueError, RecursionError):
            value, end = None, text.index("\n", start.end())
        yield value


def _read_members(text: str, end: int) -> tuple[dict[str, Any], int]:
    """Reads an object from its first key on. A weak LLM often leaves out the braces around a line."""
    members = {}
    while key := _KEY.match(text, end):
        members[key[1]], end = json.JSONDecoder().raw_decode(text, key.end())
        if not (comma := _COMMA.match(text, end)):
            return members, end
        end = comma.end()
    raise ValueError("a key is missing")
