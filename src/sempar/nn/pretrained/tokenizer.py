"""Splits text into a pretrained model's pieces, in the same way with either major version of `tokenizers`."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import regex
import tokenizers
from pydantic import BaseModel

from sempar.text.words import Place, encodable

_CHARACTER = regex.compile(r"(?!\s)\X")
_UNKNOWN = "\0"
_WORD_START = "▁"  # SentencePiece's mark, which may be a piece of its own
_MARKS = regex.compile(rf"^##(?=.)|</w>$|{_WORD_START}")
_SPACE_BYTES = regex.compile("[ĠĊĉč]")  # as a tokenizer of bytes spells white space


class _Description(BaseModel):
    """What `tokenizers` does not tell of its own file. The vocabulary is large, and is not read again."""

    class Model(BaseModel):
        unk_id: int | None = None
        unk_token: str | None = None

    model: Model
    pre_tokenizer: Any = None


class Tokenizer:
    """Made from the bytes of a `tokenizer.json`, which a model stores as they came.

    A text of more than `limit` pieces loses its end. A typed "[SEP]" or the like is only text.
    """

    def __init__(self, description: bytes, limit: int | None = None) -> None:
        self.description = description
        library: Any = tokenizers  # whose two versions have different types
        self._core = library.Tokenizer.from_str(description.decode())
        if hasattr(self._core, "compile"):  # from version 1
            self._core.padding, self._core.truncation = None, library.Truncation(limit) if limit else None
            self._core, self._options = self._core.compile(), {"encode_special_tokens": True}
        else:
            self._core.no_padding()
            self._core.enable_truncation(limit) if limit else self._core.no_truncation()
            self._core.encode_special_tokens, self._options = True, {}
        settings = _Description.model_validate_json(description)
        self._marks = _SPACE_BYTES if "ByteLevel" in str(settings.pre_tokenizer) else _MARKS
        self._unknown = settings.model.unk_id
        if self._unknown is None:
            self._unknown = self._core.token_to_id(settings.model.unk_token or "")
        self._spell_character, self._spell_piece = (lru_cache(4096)(x) for x in (self._spell, self._look_up))
        self._opening = self._core.encode("a").ids.index(self.split("a")[0])
        self._added = len(self._core.encode("").ids)

    def __len__(self) -> int:
        return self._core.get_vocab_size()

    @property
    def stored(self) -> np.ndarray:
        return np.frombuffer(self.description, np.uint8)

    @property
    def vocabulary(self) -> dict[str, int]:
        return self._core.get_vocab()

    def split(self, text: str) -> list[int]:
        """The text's own pieces, without the special ones that a network expects around them."""
        return self._core.encode(encodable(text), add_special_tokens=False, **self._options).ids

    def encode(self, *texts: str) -> Any:
        """One text or a pair as a network reads it, with its `ids` and `type_ids`."""
        given = [*map(encodable, texts)]
        if self._options and len(given) > 1:
            return self._core.encode(given, **self._options)
        return self._core.encode(*given, **self._options)

    def decode(self, pieces: Sequence[int]) -> str:
        return self._core.decode(pieces)

    def locate(self, text: str, pieces: Sequence[int]) -> list[Place]:
        """Where each piece of `encode(text)` stands in the text. A special piece has the place (0, 0).

        Version 1 gives no places. So each character is split alone too, and the two spellings are lined up.
        """
        characters = [each.span() for each in _CHARACTER.finditer(text)]
        spellings = [self._spell_character(text[start:end]) for start, end in characters]
        typed, edges = "".join(spellings), [0, *accumulate(map(len, spellings))]
        owners = [place for place, own in zip(characters, spellings, strict=True) for _ in own]
        places, done = [(0, 0)] * len(pieces), 0
        for index in range(self._opening, len(pieces) - self._added + self._opening):
            if done >= len(typed):
                break
            start, letters = owners[done][0], self._spell_piece(pieces[index])
            if letters == _UNKNOWN:
                rest = range(bisect_right(edges, done), len(characters))
                more = bisect_left(
                    rest, True, key=lambda i: self._passes_unknown(text[start : characters[i][1]])
                )
                end = edges[rest.start + more]
            else:
                end = min(done + len(letters), len(typed))
            if letters or self._core.id_to_token(pieces[index]) == _WORD_START:
                places[index] = start, owners[max(end - 1, done)][1]
            done = end
        return places

    def _passes_unknown(self, text: str) -> bool:
        """Whether the text goes on after the stretch that one unknown piece stands for."""
        return _UNKNOWN in self._spell(text)[:-1]

    def _spell(self, text: str) -> str:
        return "".join(map(self._spell_piece, self.split(text)))

    def _look_up(self, piece: int) -> str:
        return _UNKNOWN if piece == self._unknown else self._marks.sub("", self._core.id_to_token(piece))
