"""Values as texts, which is how they leave the sandbox. The worker imports this, and no more of sempar."""

import re
from itertools import islice
from typing import Any
from zlib import crc32

SHOWN, ITEMS = 160, 10_000

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def text_of(value: Any) -> str:
    """Equal values share a text: sets and dicts have no order, and floats have nine digits."""
    return shortened(_plain(value))


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN else f"{text[:SHOWN]}... {crc32(text.encode(errors='replace'))}"


def _plain(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.9g}"
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_plain(key)}: {_plain(each)}" for key, each in value.items())) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_plain, value))) + "}" if value else "set()"
    if isinstance(value, list | tuple) or hasattr(value, "__next__"):
        form = "[{}]" if isinstance(value, list) else "({})" if isinstance(value, tuple) else "iter({})"
        comma = "," * (isinstance(value, tuple) and len(value) == 1)
        return form.format(", ".join(map(_plain, islice(value, ITEMS))) + comma)
    return repr(value) if isinstance(value, int | str) else _ADDRESS.sub("", repr(value))
