"""The pairs for a model that gains tools: those of the new tools, and old ones so that it forgets nothing.

A model's folder holds no pairs. The old ones come from the user, or from the written file beside the folder.
Failing both, an LLM writes requests for the old tools, and the model labels them in its own conventions.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sempar.answering.model import Model
from sempar.answering.pairs import to_dataset
from sempar.errors import SemparError
from sempar.files import write_atomically
from sempar.generators.llm.search import Index
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import name_tools
from sempar.progress import log
from sempar.records import Example
from sempar.storage.seen import hash_utterances
from sempar.text.stems import stems
from sempar.writing.file import add_pairs, check_destination, name_written
from sempar.writing.writer import Writer

_ENOUGH = 5  # pairs to rehearse a tool
_MOST = 0.8  # the share of a model's utterances that counts as all of them


def gather_pairs(
    model: Model, schema: Schema, given: Sequence[Example], out: Path | None, asking: Mapping[str, Any]
) -> list[Example]:
    """`asking` has the options of `write`, or nothing if there is no LLM. `out` keeps the written pairs."""
    old = model.context.language.schema.tools
    new, written = [name for name in schema.tools if name not in old], _read_written(model, out)
    seen = set(model.metadata.seen.split())
    present = len(seen & set(hash_utterances([*given, *written]).split()))
    counts = _count_tools([*given, *written])
    scarce = [name for name in old if counts[name] < _ENOUGH and present < _MOST * len(seen)]
    unwritten = [name for name in new if not _count_tools(written)[name]]
    if asking and (unwritten or scarce):
        options = {"rounds": 1, "locale": model.metadata.recipe.locale, **asking}
        writer = Writer(
            schema=schema.document, pairs=[*given, *written], tools=unwritten, briefly=scarce, **options
        )
        written += (more := _relabel(model, writer.write(), scarce))
        if out:
            add_pairs(out, more, as_values=True)
            log.info("the written pairs are in %s", out)
    elif scarce:
        raise SemparError(
            f"the model would forget {scarce[0]}, which too few pairs show: give the pairs that it learned "
            "from as --pairs, or an --endpoint and --llm to write some"
        )
    if unshown := [name for name in new if not _count_tools([*given, *written])[name]]:
        raise SemparError(
            f"no pair shows {unshown[0]}: give some, or an --endpoint and --llm that can write them"
        )
    if present < _MOST * len(seen):
        log.warning(
            f"only {present:,} of the {len(seen):,} utterances that the model learned from are at hand, "
            "so it may do worse on the old tools: give the rest as --pairs"
        )
    return _without_outdated([*given, *written], new, seen)


def _read_written(model: Model, out: Path | None) -> list[Example]:
    """The file beside the old model becomes the start of the new one's."""
    earlier = name_written(model.location.folder) if model.location else None
    if out:
        check_destination(out, may_exist=True)
    if out and earlier and earlier.exists() and not out.exists():
        write_atomically(out, earlier.read_bytes(), like=earlier)
    paths = [path for path in (out, earlier) if path and path.exists()]
    return list(to_dataset(paths[0]).train) if paths else []


def _count_tools(pairs: Sequence[Example]) -> Counter[str]:
    return Counter(name for pair in pairs for name in name_tools(pair.program))


def _relabel(model: Model, pairs: Sequence[Example], tools: Sequence[str]) -> list[Example]:
    """A pair of those tools takes the model's own answer, if the model is sure and calls the same ones."""

    def relabel(pair: Example) -> Example:
        if not (names := name_tools(pair.program)) or not set(names) <= set(tools):
            return pair
        answer = model.parse(replace(pair.request))
        is_sure = answer and (answer.is_question or not answer.abstain)
        return (
            replace(pair, program=answer[0].program)
            if is_sure and name_tools(answer[0].program) == names
            else pair
        )

    return list(map(relabel, pairs))


def _without_outdated(pairs: Sequence[Example], new: Sequence[str], seen: set[str]) -> list[Example]:
    """An old pair that calls nothing may be a request for a new tool, if its nearest call is of that tool."""
    calls = [pair for pair in pairs if name_tools(pair.program) and not pair.request.history]
    index, kept, outdated = Index(stems(pair.utterance) for pair in calls), list[Example](), list[Example]()
    for pair in pairs:
        is_old_null = not name_tools(pair.program) and hash_utterances([pair]) in seen
        scores = index.scores(stems(pair.utterance)) if is_old_null and not pair.request.history else {}
        nearest = name_tools(calls[max(scores, key=scores.__getitem__)].program) if scores else []
        (kept if set(new).isdisjoint(nearest) else outdated).append(pair)
    for pair in outdated:
        log.warning(
            "%s: left out, since it calls nothing but is like the requests for a new tool", pair.origin
        )
    return kept
