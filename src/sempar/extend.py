"""All that a plug-in may import in order to add a language or a feature. See docs/extending.md."""

from sempar.errors import ProgramError
from sempar.grammar import Tree
from sempar.languages import NO_SLOTS, Language, Slots, Utterance
from sempar.languages.text import Text
from sempar.nn.stored import Stored
from sempar.rerank.feature import Columns, Context, Feature, Lesson
from sempar.settings import Settings

__all__ = [
    "NO_SLOTS",
    "Columns",
    "Context",
    "Feature",
    "Language",
    "Lesson",
    "ProgramError",
    "Settings",
    "Slots",
    "Stored",
    "Text",
    "Tree",
    "Utterance",
]
