"""Slot names, and how a token says that it only looks like one."""

import re
from collections.abc import Collection

from sempar.languages.base import Slots

_LIKE_SLOT = re.compile(r"\\*(?:str|var)_[0-9]+")  # both end in "r_", which is quicker to look for


class Literals(dict[str, str]):
    """The slots of an utterance. `spoken` names those whose text is also one of its plain words."""

    spoken: Collection[str] = ()


def is_slot(token: str) -> bool:
    return token[:1] != "\\" and _LIKE_SLOT.fullmatch(token) is not None


def escape(text: str) -> str:
    """The token for a text that is no slot: a real `str_0` is written `\\str_0`."""
    return "\\" + text if "r_" in text and _LIKE_SLOT.fullmatch(text) else text


def resolve(token: str, slots: Slots) -> str:
    """The text that a token stands for."""
    if "r_" not in token or not _LIKE_SLOT.fullmatch(token):
        return token
    return token[1:] if token[0] == "\\" else slots.get(token, token)


def string_slots(slots: Slots) -> dict[str, str]:
    """Slot names by the strings that they hide."""
    return {text: name for name, text in slots.items()}


def code_slots(slots: Slots) -> dict[str, str]:
    """Slot names by the code that they hide.

    In "pop 'size' into size" a parser cannot see that the slot holds `size`, so it should learn to
    copy the word.
    """
    spoken = slots.spoken if isinstance(slots, Literals) else ()
    return {text: name for name, text in slots.items() if name not in spoken}
