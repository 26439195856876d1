"""A few held-out errors that stand for many."""

from collections import Counter
from collections.abc import Hashable, Sequence

from sempar.languages import Language
from sempar.records import CandidateList

_SHOWN = 3


def typical(language: Language, wrong: Sequence[CandidateList]) -> list[CandidateList]:
    """Of lists whose first candidate is wrong, the shortest of each of the commonest kinds.

    Errors are of one kind if they lack the same tokens of the reference and add the same others.
    """
    kinds: dict[Hashable, list[CandidateList]] = {}
    for listed in wrong:
        wanted = Counter(language.tokens(listed.reference or ""))
        given = Counter(language.tokens(listed[0].program) if listed.candidates else ())
        kinds.setdefault((frozenset(wanted - given), frozenset(given - wanted)), []).append(listed)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:_SHOWN]
    return [min(kind, key=lambda listed: len(listed.utterance)) for kind in commonest]
