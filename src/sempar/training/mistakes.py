"""A few held-out errors that stand for many."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from sempar.languages import Language
from sempar.records import CandidateList
from sempar.rerank.tuning import Kind
from sempar.training.steps import Trained

_SHOWN = 3


def typical_mistakes(language: Language, trained: Trained) -> list[CandidateList]:
    """The shortest wrong pick of each of the commonest kinds, as a list of that candidate alone.

    Errors are of one kind if they lack the same tokens of the reference and add the same others.
    """
    kinds: dict[Hashable, list[CandidateList]] = {}
    lists, judged = trained.held_out.lists, trained.held_out.judged.only(Kind.ORDINARY)
    rows = trained.metadata.ranking.picks(judged.table)
    for whole, place, right in zip(lists, rows - judged.table.starts, judged.right[rows], strict=False):
        if right:
            continue
        listed = replace(whole, candidates=whole[place : place + 1])
        wanted = Counter(language.tokens(listed.reference or ""))
        given = Counter(language.tokens(listed[0].program) if listed.candidates else ())
        kinds.setdefault((frozenset(wanted - given), frozenset(given - wanted)), []).append(listed)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:_SHOWN]
    return [min(kind, key=lambda listed: len(listed.utterance)) for kind in commonest]
