"""Other systems' n-best files as candidate lists."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from sempar.data.nbest import bars, fairseq, humaneval, openai, opennmt
from sempar.data.nbest.inputs import Inputs
from sempar.data.nbest.sides import read_side
from sempar.data.replies import extracted
from sempar.data.text import name_of
from sempar.errors import SemparError
from sempar.languages import Language
from sempar.progress import log
from sempar.records import CandidateList
from sempar.registry import Registry

__all__ = ["FORMATS", "convert"]

_READERS: dict[str, Callable[[Inputs], list[CandidateList]]] = {
    "moses": bars.read_moses,
    "marian": bars.read_marian,
    "travatar": bars.read_travatar,
    "fairseq": fairseq.read,
    "opennmt": opennmt.read,
    "openai": openai.read,
    "humaneval": humaneval.read,
}
FORMATS = Registry("format", _READERS)


def convert(
    path: str | Path,
    format: str,
    *,
    utterances: str | Path | None = None,
    references: str | Path | None = None,
    n: int | None = None,
    language: Language | None = None,
    encoding: str | None = None,
) -> Iterator[CandidateList]:
    """The file's lists. It is read and checked whole before the first is given, as ids come in any order.

    `utterances` and `references` have a line for each input, or are JSON Lines with ids.
    `n`, the number of candidates for each input, is for `opennmt` alone.
    A `language` helps to find the program in a reply.
    """
    read = FORMATS[format.lower()]
    if n is not None and format.lower() != "opennmt":
        raise SemparError(f"--n is only for opennmt: a {format} file says itself which lines belong together")
    sides = read_side(utterances, "utterance", encoding), read_side(references, "reference", encoding)
    lists = read(Inputs(path, *sides, n, language, encoding))
    if not lists:
        raise SemparError(f"{name_of(path)}: the file holds no {format} output")
    if not any(each.utterance for each in lists):
        log.warning("%s: no utterances, which most features need; give them with --utterances", name_of(path))
    if any("@@ " in program for each in lists for program in each.programs):
        log.warning("%s: subword marks (@@) are kept; remove them first if they are not code", name_of(path))
    if language is None:
        return iter(lists)
    return (replace(each, candidates=tuple(extracted(one, language) for one in each)) for each in lists)
