"""Getting `n` whole programs for a prompt, however many requests that takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sempar.data.nbest.openai import candidates_of
from sempar.errors import EndpointError, SemparError
from sempar.generators.llm.background import in_background
from sempar.generators.llm.cache import Cache
from sempar.generators.llm.endpoint import Endpoint, Messages
from sempar.generators.llm.options import LlmOptions
from sempar.languages import Language
from sempar.progress import log
from sempar.records import Candidate

_SPARE_SAMPLES = 2


@dataclass
class Usage:
    """What was paid for. Replies from the cache count for nothing."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def add(self, other: Mapping[str, Any]) -> None:
        for name, total in vars(self).items():
            setattr(self, name, total + (other[name] if type(other.get(name)) is int else 0))


@dataclass
class _Drawn:
    """One prompt's replies, the programs in them, and why each of the others is of no use."""

    bodies: list[Any] = field(default_factory=list)
    samples: list[Candidate] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class Sampler:
    def __init__(self, options: LlmOptions) -> None:
        self.options, self._endpoint, self._cache = options, Endpoint(options), Cache(options.cache)
        self.address = self._endpoint.address

    def sample(self, messages: Messages, n: int, language: Language, usage: Usage) -> list[Candidate]:
        """Replies that are empty or cut off are drawn again, about `n` of them at most.

        It gives fewer than `n` only with a warning, and raises `EndpointError` if there is none.
        """
        options, drawn = self.options, _Drawn()
        key = [self.address, options.llm, options.temperature, options.max_tokens, messages]
        for body in self._cache.read(key):
            self._take(body, language, drawn)
        failure = None
        while not failure and len(drawn.samples) < n and len(drawn.faults) < n + _SPARE_SAMPLES:
            missing = n - len(drawn.samples)
            sizes = [missing] if self._endpoint.takes_n else [1] * missing
            for reply in [in_background(self._endpoint.complete, messages, size) for size in sizes]:
                try:
                    body = reply.result()
                    usage.add(
                        {**(body["usage"] if isinstance(body.get("usage"), dict) else {}), "requests": 1}
                    )
                    self._take(body, language, drawn)
                except EndpointError as error:
                    failure = error
            if drawn.samples:
                self._cache.write(key, drawn.bodies)
        if len(drawn.samples) < n:
            failure = failure or EndpointError(f"{self.address}: {drawn.faults[-1]}")
            if not drawn.samples:
                raise failure
            log.warning("a question has only %d of its %d samples: %s", len(drawn.samples), n, failure)
        return drawn.samples[:n]

    def _take(self, body: Any, language: Language, drawn: _Drawn) -> None:
        try:
            candidates = candidates_of(body, language, "the reply")
        except (AttributeError, KeyError, TypeError, ValueError, SemparError):
            drawn.faults.append("the replies are not chat completions")
            return
        drawn.bodies.append(body)
        for candidate in candidates or [Candidate("")]:
            if fault := _fault(candidate):
                drawn.faults.append(fault)
            else:
                drawn.samples.append(candidate)


def _fault(candidate: Candidate) -> str | None:
    """The start of a program may run and be wrong, so a cut-off reply counts only if its fence was closed."""
    if refusal := candidate.extra.get("refusal"):
        return f"the LLM refused: {str(refusal)[:300]}"
    _, program, after = candidate.extra.get("raw", "").rpartition(candidate.program or "\0")
    if candidate.extra.get("finish_reason") == "length" and not (program and "```" in after):
        return "the replies were cut off (--max-tokens allows more)"
    return None if candidate.program.strip() else "the replies are empty"
