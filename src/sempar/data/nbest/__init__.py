"""Other systems' n-best files as candidate lists."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sempar.data.nbest import bars, fairseq, humaneval, openai, opennmt
from sempar.data.nbest.inputs import Inputs, read_side
from sempar.data.text import name_of
from sempar.errors import SemparError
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
) -> Iterator[CandidateList]:
    """The file's lists. It is read and checked whole before the first is given, as ids come in any order.

    `utterances` and `references` have a line for each input, or are JSON Lines with ids.
    `n`, the number of candidates for each input, is for `opennmt` alone.
    """
    read = FORMATS[format.lower()]
    if n is not None and format.lower() != "opennmt":
        raise SemparError(f"--n is only for opennmt: a {format} file says itself which lines belong together")
    lists = read(Inputs(path, read_side(utterances, "utterance"), read_side(references, "reference"), n))
    if not lists:
        raise SemparError(f"{name_of(path)}: the file holds no {format} output")
    if not any(each.utterance for each in lists):
        log.warning("%s: no utterances, which most features need; give them with --utterances", name_of(path))
    if any("@@ " in program for each in lists for program in each.programs):
        log.warning("%s: subword marks (@@) are kept; remove them first if they are not code", name_of(path))
    return iter(lists)
