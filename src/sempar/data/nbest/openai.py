"""OpenAI chat completions, as they are or as lines of the Batch API's output."""

from collections.abc import Mapping, Sequence
from typing import Any

from sempar.data.fences import code_span
from sempar.data.json_text import read_records
from sempar.data.nbest.inputs import Inputs, join_named, message_text
from sempar.data.nbest.values import candidate, number
from sempar.errors import SemparError
from sempar.progress import log
from sempar.records import Candidate, CandidateList


def read(inputs: Inputs) -> list[CandidateList]:
    lists, has_ids = [], True
    for position, (origin, record) in enumerate(read_records(inputs.path)):
        try:
            has_ids = has_ids and record.get("custom_id") is not None
            lists.append(_list(record, position, origin))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise SemparError(
                f'{origin}: expected a chat completion with "choices", or a Batch line with "response"'
            ) from None
    return join_named(lists, inputs, has_ids=has_ids)


def _list(record: Mapping[str, Any], position: int, origin: str) -> CandidateList:
    identifier = str(position if record.get("custom_id") is None else record["custom_id"])
    body = (record.get("response") or {}).get("body") or record
    if error := record.get("error") or body.get("error"):
        log.warning("%s: the request failed, so its list is empty", origin)
        return CandidateList("", (), identifier, extra={"error": error}, origin=origin)
    return CandidateList(
        "", tuple(_choice(each, origin) for each in body["choices"]), identifier, origin=origin
    )


def _choice(choice: Mapping[str, Any], origin: str) -> Candidate:
    message = choice["message"]
    text = message_text(message.get("content"))
    reason = choice.get("finish_reason")
    extra = {"finish_reason": reason != "stop" and reason, "refusal": message.get("refusal")}
    tokens = (choice.get("logprobs") or {}).get("content")
    if not tokens or any(token["logprob"] is None for token in tokens):
        return candidate(text, None, None, **extra)
    scores = [number(token["logprob"], origin, "logprob") for token in tokens]
    return candidate(text, sum(scores), {"code_logprob": _code_logprob(text, tokens, scores)}, **extra)


def _code_logprob(text: str, tokens: Sequence[Mapping[str, Any]], scores: Sequence[float]) -> float:
    """The sum over the code's tokens after its first.

    Choosing a wrapper can cost more than all the code, and in a bare answer the first token pays for that.
    """
    # In bytes, since a token may be part of a character.
    start, end = (_bytes(text[:position]) for position in code_span(text))
    total, offset = 0.0, 0
    for token, score in zip(tokens, scores, strict=True):
        if start < offset < end:
            total += score
        offset += len(token["bytes"]) if token.get("bytes") else _bytes(token.get("token", ""))
    return total


def _bytes(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
