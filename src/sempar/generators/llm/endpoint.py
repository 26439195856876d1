"""One request to an OpenAI-compatible server. The `openai` package retries, and obeys `Retry-After`."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from itertools import combinations
from threading import BoundedSemaphore
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sempar.errors import EndpointError, SemparError
from sempar.generators.llm.options import LlmOptions
from sempar.progress import log

Messages = Sequence[Mapping[str, str]]

# The parameters that a server may refuse, and how it speaks of each.
_OPTIONAL = {
    "n": r"(?<![\\\w'’])n\b|['\"]n['\"]|choices?\b|candidate",
    "logprobs": r"log.?prob",
    "temperature": "temperature",
    "max_tokens": "max_completion_tokens",
}
_REFUSALS, _CRASHES = (400, 403, 422), (500, 501)
_ADVICE = {
    401: "set OPENAI_API_KEY",
    404: "check --llm, and that --endpoint ends as the API does, often in /v1",
}
_REST_SECONDS = 10
_SHORTEST_SECRET = 8  # local servers take a placeholder, such as "none", that a reply may well hold


class Endpoint:
    """Finds out what the server refuses, and stops sending that. `takes_n` is true until it proves false."""

    def __init__(self, options: LlmOptions) -> None:
        import openai  # slow

        self.options, self.takes_n = options, True
        self.address, query = _address(options.endpoint)
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise SemparError("OPENAI_API_KEY must be printable ASCII with no spaces")
        self._secrets = [key, *(value for name, value in query.items() if re.search("(?i)key|token", name))]
        self._client = openai.OpenAI(
            base_url=self.address,
            api_key=key or "none",
            default_query=query,
            timeout=openai.Timeout(options.timeout, connect=min(options.timeout, 10)),
            max_retries=options.retries,
            # A redirect would take the question to a server that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._slots = BoundedSemaphore(options.concurrency)
        self._refused, self._accepted = set[str](), set[str]()
        self._outage = ("", 0.0)

    def complete(self, messages: Messages, n: int) -> dict[str, Any]:
        """The body of a reply, which may hold fewer than `n` choices."""
        import openai

        with self._slots:
            cause, until = self._outage
            if time.monotonic() < until:
                raise EndpointError(cause)
            try:
                body = self._decoded(self._negotiated(messages, n))
            except openai.APIError as error:
                raise self._explained(error) from None
        if n > 1 and len(body.get("choices") or ()) == 1:
            self.takes_n = False
        return body

    def _negotiated(self, messages: Messages, n: int) -> str:
        """Leaves out what an error names. If it names nothing, tries without each thing not yet accepted."""
        from openai import APIStatusError

        values = (n if n > 1 else None, True, self.options.temperature, self.options.max_tokens)
        wanted = {name: value for name, value in zip(_OPTIONAL, values, strict=True) if value is not None}
        named, guessed = set(self._refused), set[str]()
        doubtful = [name for name in wanted if name not in {*named, *self._accepted, "max_tokens"}]
        guesses = (set(names) for size in (1, 2, 3) for names in combinations(doubtful, size))
        while True:
            sent = {name: value for name, value in wanted.items() if name not in named | guessed}
            body: dict[str, Any] = {"model": self.options.llm, "messages": messages, "stream": False, **sent}
            if "max_tokens" in named:
                body["max_completion_tokens"] = self.options.max_tokens
            try:
                text = self._client.post("/chat/completions", body=body, cast_to=str)
            except APIStatusError as error:
                blamed = {name for name in sent if re.search(_OPTIONAL[name], _said(error.body), re.I)}
                if blamed and error.status_code in _REFUSALS + _CRASHES:
                    named |= blamed
                elif error.status_code in _REFUSALS and (guess := next(guesses, None)):
                    guessed = guess
                else:
                    raise
            else:
                self._learn(set(sent), named | guessed)
                return text

    def _learn(self, accepted: set[str], refused: set[str]) -> None:
        for name in sorted(refused - self._refused - {"max_tokens"}):
            log.info("note: the endpoint refuses `%s`, so it is left out", name)
        self._accepted, self._refused = self._accepted | accepted, self._refused | refused
        self.takes_n = self.takes_n and "n" not in refused

    def _decoded(self, text: str) -> dict[str, Any]:
        try:
            body = json.loads(text := self._without_secrets(text))
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise EndpointError(f"{self.address}: the reply is not a chat completion: {text[:100]!r}")
        if body.get("error") and not body.get("choices"):  # some gateways give it with status 200
            raise EndpointError(f"{self.address}: {_said(body['error'])[:300]}")
        return body

    def _explained(self, error: Exception) -> EndpointError:
        """A fault that every question would meet is given to the next ones at once, for a while."""
        from openai import APIStatusError, APITimeoutError

        if isinstance(error, APIStatusError):
            cause = f"status {error.status_code}: {self._without_secrets(_said(error.body))[:300]}"
            if lasting := error.status_code in _ADVICE:
                cause += f" ({_ADVICE[error.status_code]})"
        elif isinstance(error, APITimeoutError):
            cause, lasting = f"no reply in {self.options.timeout:g} s (--timeout allows more)", False
        else:
            cause = f"the connection failed: {self._without_secrets(str(error.__cause__))}"
            lasting = type(error.__cause__).__name__ == "ConnectError"
        cause = f"{self.address}: {cause}"
        if lasting and not self._accepted:
            self._outage = cause, time.monotonic() + _REST_SECONDS
        return EndpointError(cause)

    def _without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
        return text


def _address(url: str) -> tuple[str, dict[str, str]]:
    """The API's base, which may be shown, and its query, which may hold a key."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound:
        raise SemparError("--endpoint must be a URL, such as http://localhost:11434/v1")
    if "@" in parts.netloc:
        raise SemparError("--endpoint must hold no password: put the key in OPENAI_API_KEY")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path}", dict(parse_qsl(parts.query))


def _said(body: object) -> str:
    """An error's own words, on one line. Some servers echo the whole request beside them."""
    match body:
        case {"message": str(message), "param": str(name)} if name not in message:
            return _said(f"{name}: {message}")
        case {"msg": message, "loc": [*_, name]}:
            return _said(f"{name}: {message}")
        case {"message": inner} | {"error": inner} | {"detail": inner} | [inner, *_]:
            return _said(inner)
    return " ".join(str(body or "").split())
