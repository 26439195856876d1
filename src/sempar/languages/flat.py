"""Any language seen as a flat list of its tokens, which is how the sequence parser sees it."""

from collections.abc import Sequence

from sempar.languages.base import NO_SLOTS, Language, Slots, Utterance
from sempar.languages.text import Text


class Flat(Text):
    def __init__(self, language: Language) -> None:
        super().__init__()
        self.language = language

    def read(self, utterance: str) -> Utterance:
        return self.language.read(utterance)

    def is_slot(self, token: str) -> bool:
        return self.language.is_slot(token)

    def tokens(self, program: str, slots: Slots = NO_SLOTS) -> list[str]:
        return self.language.tokens(program, slots)

    def join(self, tokens: Sequence[str], slots: Slots = NO_SLOTS) -> str:
        return self.language.join(tokens, slots)
