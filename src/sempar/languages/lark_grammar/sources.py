"""A grammar's text and all that it imports, and where in them a mistake lies."""

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path, PurePath

from lark.exceptions import GrammarError, UnexpectedInput
from lark.load_grammar import Grammar, load_grammar

from sempar.errors import SemparError

MAX_FILE_BYTES = 200_000
MAX_IMPORTS = 100

_LIBRARY = "<lark>"
_QUOTED_NAME = re.compile(
    r"(?<!Terminal\()['`](\w+)['`]|(?:\) in|defined:|nonexisting \w+|extend \w+|Error at|used for) (\w+)"
)
_COMMENT_LINE = re.compile(r"\s*(//|#)")


class Sources:
    """`texts` has each file by its path from the folder of `main`.

    Files are read only if there is a `folder`. A stored grammar has none, and imports only what it holds.
    """

    def __init__(self, main: str, texts: Mapping[str, str], folder: str | None = None) -> None:
        self.main, self.texts, self.folder = main, dict(texts), folder
        self._loaded: list[str] = []

    def load(self) -> Grammar:
        """The definitions of all the files. Afterwards `texts` holds every one."""
        self._loaded = [self.main]
        text = self._text(self.main)
        if text is None:
            raise SemparError(f"{self._shown(self.main)}: no such file")
        try:
            return load_grammar(text, self.main, [self._import], False)[0]
        except (GrammarError, UnexpectedInput) as error:
            raise self._located(error) from None
        except AssertionError:  # Lark has no message for this one.
            raise self.fault(
                "%declare", "a terminal that is only declared cannot be part of another"
            ) from None

    def fault(self, fragment: str, cause: str, *, last: bool = False) -> SemparError:
        """An error at the line that defines a name, or else at the first line that has the fragment."""
        fragment = fragment.rpartition("__")[2] if fragment.isidentifier() else fragment  # as imported
        text = re.escape(fragment.partition("\n")[0])
        lines = [
            (f"{self._shown(name)}:{number}", line)
            for name in dict.fromkeys(self._loaded)
            for number, line in enumerate(self.texts[name].split("\n"), 1)
            if not _COMMENT_LINE.match(line)
        ]
        patterns = rf"^\s*[?!]*{text}(\{{.*\}})?(\.-?\d+)?\s*:", rf'(?<![\w"]){text}(?![\w"])', text
        for pattern in patterns if fragment else ():
            if places := [place for place, line in lines if re.search(pattern, line)]:
                return SemparError(f"{places[-1 if last else 0]}: {cause}")
        return SemparError(f"{self._shown(self.main)}: {cause}")

    def _import(self, base: str | None, path: str) -> tuple[str, str]:
        """Lark's import hook. It must never raise OSError, after which Lark would search the disk."""
        module = ".".join(PurePath(path).with_suffix("").parts)
        if len(self._loaded) > MAX_IMPORTS:
            raise self.fault(module, f"the imports go in a circle, or there are more than {MAX_IMPORTS}")
        for folder in (_LIBRARY, "") if base is None else (base, _LIBRARY):
            name = PurePath(folder, path).as_posix()
            if (text := self._text(name)) is not None:
                self._loaded.append(name)
                return name, text
        raise self.fault(module, f"cannot import {module}: there is no {path}")

    def _text(self, name: str) -> str | None:
        if name not in self.texts and self.folder is not None:
            is_library = name.startswith(_LIBRARY)
            folder = str(files("lark") / "grammars") if is_library else self.folder
            if (path := Path(folder, name.removeprefix(f"{_LIBRARY}/"))).is_file():
                self.texts[name] = _read(path)
        return self.texts.get(name)

    def _shown(self, name: str) -> str:
        return name if name.startswith(_LIBRARY) else str(Path(self.folder or "", name))

    def _located(self, error: GrammarError | UnexpectedInput) -> SemparError:
        cause = str(error).partition("\n")[0]
        syntax = error if isinstance(error, UnexpectedInput) else error.__context__
        if isinstance(syntax, UnexpectedInput):
            found = getattr(syntax, "token", None) or getattr(syntax, "char", "")
            unexplained = f"unexpected {str(found)[:40]!r}" if found.strip() else "the line ends too soon"
            is_explained = syntax is not error and ", at line" in cause
            cause = cause.partition(", at line")[0] if is_explained else unexplained
            return SemparError(f"{self._shown(self._loaded[-1])}:{syntax.line}:{syntax.column}: {cause}")
        named = _QUOTED_NAME.search(cause)
        return self.fault(named[1] or named[2] if named else "", cause, last="more than once" in cause)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SemparError(f"{path}: the grammar is over the limit of {MAX_FILE_BYTES:,} bytes")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SemparError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise SemparError(f"{path}: {error.strerror}") from None
