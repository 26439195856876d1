"""SQL text to tokens and back, for any text at all.

A quoted string is its quote mark, its words and its quote mark again, so that a model can copy the words
from an utterance. One space between two words goes without saying; other white space is spelt `<U+0020>`.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from sempar.errors import ProgramError

SQLITE, POSTGRES = "sqlite", "postgres"
QUERY_WORDS = ("select", "with", "values")
ROW_IDS = ("rowid", "oid", "_rowid_")  # columns that SQLite gives a table unasked
QUOTES = ("'", '"')
NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

WRITE_REFUSED = "writing to the database is refused"

_ALSO_QUERY_WORDS = ("(", "from", "table", "pivot", "unpivot")  # in PostgreSQL or DuckDB
_WRITES = ("insert", "update", "delete", "replace", "merge", "create", "alter", "drop", "truncate", "copy")
_LEXEME = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
    | ( '(?>[^']|'')*+'? | "(?>[^"]|"")*+"? | `(?>[^`]|``)*+` | \[[^\[\]]*+\] | [xX]'[0-9a-fA-F]*'
      | (?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?(?!\w)
      | [:@$?]?[\w\x80-\U0010ffff][\w$\x80-\U0010ffff]*
      | ->> | -> | <> | << | >> | [<>!=]= | \|\| | \S )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_STANDARD_LEXEME = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
    | ( '(?>[^']|'')*+'? | "(?>[^"]|"")*+"? | [eE]'(?>[^'\\]|\\.|'')*+' | [xXbB]'[0-9a-fA-F]*'
      | (?:[nN]|[uU]&)'(?>[^']|'')*+'
      | \$(?P<tag>(?:[a-zA-Z_]\w*)?)\$.*?(?:\$(?P=tag)\$|\Z)
      | (?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?(?!\w)
      | \$?[\w\x80-\U0010ffff][\w$\x80-\U0010ffff]*
      | :: | := | ->> | -> | (?:(?!/\*)[<>=~!@\#%^&|?*/])+ | \S )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_WORD = re.compile(r"\d+\.\d+(?!\w)|\w+")
_PIECE = {
    quote: re.compile(rf"(?<=\w) (?=\w)|({_WORD.pattern}|{quote * 2}|.)", re.DOTALL) for quote in QUOTES
}
_TEXT_PIECE = re.compile(rf"(?<=\w) (?=\w)|({_WORD.pattern}|.)", re.DOTALL)
_STRING = re.compile(r"""["'$]|(?:[eEnN]|[uU]&)'""")
_SPACE = re.compile(r"<U\+([0-9A-F]{4})>")
_NAME = re.compile(r"""[^\W\d][\w$]*|["`\[].+|\*""", re.DOTALL)
_CALLED = re.compile(r"count|sum|avg|min|max|abs|round|length|lower|upper|substr|cast|coalesce|strftime")
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
# The words that SQLite or sqlglot reserve. Any other plain name needs no quotes.
_RESERVED = re.compile(
    """add|all|alter|and|any|as|asc|autoincrement|between|by|case|cast|check|collate|commit
    |connect_by_root|constraint|create|cross|cube|current_date|current_time|current_timestamp
    |current_user|default|deferrable|delete|desc|describe|distinct|drop|else|end|escape|except|exists
    |false|fetch|for|foreign|from|full|glob|grant|group|having|ilike|in|index|inner|insert|intersect
    |interval|into|is|isnull|join|lateral|left|like|limit|lock|match|natural|not|nothing|notnull|null
    |offset|on|or|order|outer|over|partitioned_by|primary|qualify|raise|references|regexp|returning
    |revoke|right|rlike|rollback|rollup|select|set|some|table|tablesample|then|to|transaction|true
    |uncache|union|unique|update|using|values|when|where|window|with|xor""",
    re.VERBOSE,
)
_ALSO_RESERVED = re.compile(  # by PostgreSQL or DuckDB
    """analy[sz]e|anti|array|asof|asymmetric|at|authorization|binary|both|collation|column|concurrently
    |current_catalog|current_role|current_schema|deferrable|do|freeze|initially|lambda|leading|localtime
    |localtimestamp|only|overlaps|pivot|placing|positional|semi|session_user|show|similar|summarize
    |symmetric|system_user|trailing|unpack|unpivot|user|variadic|verbose|pivot_longer|pivot_wider""",
    re.VERBOSE,
)


def fold(name: str) -> str:
    """A name as SQLite compares it: only ASCII letters lose their case."""
    return name.lower() if name.isascii() else name.translate(_ASCII_LOWER)


def fold_apart(names: Iterable[str]) -> dict[str, str]:
    """Gives each name's key: it is folded, unless only its case tells it from another, as in PostgreSQL."""
    folded = {name: fold(name) for name in names}
    counts = Counter(folded.values())
    return {name: key if counts[key] == 1 else name for name, key in folded.items()}


def find_key(name: str, keys: Container[str]) -> str:
    """Gives the key of a name among those that `fold_apart` made."""
    return name if name in keys else fold(name)


def quote(text: str, mark: str = "`") -> str:
    """Back-quotes for a name, because SQLite would take an unknown name in double quotes for a string."""
    return mark + text.replace(mark, mark * 2) + mark


def quote_name(name: str, dialect: str) -> str:
    return quote(name, "`" if dialect == SQLITE else '"')


@lru_cache(maxsize=256)
def spell_name(name: str, dialect: str = SQLITE) -> str:
    """For a name that is folded already, unless its capitals matter."""
    is_plain = name.isascii() and name.isidentifier() and not _RESERVED.fullmatch(name)
    if dialect != SQLITE:
        is_plain = is_plain and name == name.lower() and not _ALSO_RESERVED.fullmatch(name)
    return name if is_plain else quote_name(name, dialect)


def split_text(text: str) -> list[str]:
    """The words and signs of a string's value."""
    return _visible(_TEXT_PIECE.findall(text))


def unsplit_text(pieces: Iterable[str]) -> str:
    """The inverse of `split_text`."""
    text, after_word = "", False
    for piece in pieces:
        is_word = _WORD.fullmatch(piece) is not None
        space = _SPACE.fullmatch(piece)
        text += " " * (is_word and after_word) + (chr(int(space[1], 16)) if space else piece)
        after_word = is_word
    return text


def _visible(pieces: Iterable[str]) -> list[str]:
    return [f"<U+{ord(piece):04X}>" if piece.isspace() else piece for piece in pieces if piece]


def lexemes(program: str, dialect: str = SQLITE) -> list[str]:
    """The words, signs and whole strings of a text, without comments, in lower case outside strings."""
    if dialect != SQLITE:
        return [text for text, _ in placed_lexemes(program, dialect)]
    lower = str.lower if program.isascii() else fold
    return [text if text[0] in QUOTES else lower(text) for text in _LEXEME.findall(program) if text]


def placed_lexemes(program: str, dialect: str) -> list[tuple[str, int]]:
    """Each lexeme, and where in the text it ends."""
    found = (_LEXEME if dialect == SQLITE else _STANDARD_LEXEME).finditer(program)
    placed = ((each[1], each.end()) for each in found if each[1])
    return [(text if _STRING.match(text) else fold(text), end) for text, end in placed]


def check_start(words: Sequence[str], dialect: str) -> None:
    """Raises `ProgramError` unless a query could start with these lexemes."""
    first = words[0] if words else ""
    if first in _WRITES:
        raise ProgramError(WRITE_REFUSED)
    if first not in QUERY_WORDS and (dialect == SQLITE or first not in _ALSO_QUERY_WORDS):
        raise ProgramError("it is not a query")


def continues(start: Sequence[str], rest: Sequence[str]) -> bool:
    """Whether the lexemes `rest` belong to the statement before them: they start none, or it awaits one."""
    if not (start and rest) or start[-1] == ";":
        return not start
    depths = accumulate((word == "(") - (word == ")") for word in start)
    outer = {word for word, depth in zip(start, depths, strict=True) if not depth}
    lacks_body = start[0] == "with" and outer.isdisjoint(("select", *_WRITES))
    awaits = lacks_body or start[-1] in ("union", "all", "intersect", "except")
    return awaits or rest[0] not in (*QUERY_WORDS, *_WRITES)


def split(program: str, dialect: str = SQLITE) -> list[str]:
    tokens = []
    for text in lexemes(program, dialect):
        if text[0] in QUOTES:
            tokens += [text[0], *_visible(_PIECE[text[0]].findall(text, 1))]
        else:
            tokens.append(text)
    return tokens


def join(tokens: Sequence[str]) -> str:
    parts = list(_close_strings(tokens))
    glued = [
        index
        for index in range(1, len(parts) - 1)
        if parts[index] == "." and _NAME.fullmatch(parts[index - 1]) and _NAME.fullmatch(parts[index + 1])
    ]
    tight = {0, *glued, *(index + 1 for index in glued)}
    text = []
    for index, part in enumerate(parts):
        before = parts[index - 1]
        close = (
            index in tight
            or before == "("
            or part in (",", ")")
            or (part == "(" and _CALLED.fullmatch(before))
        )
        text.append(part if close else " " + part)
    return "".join(text)


def _close_strings(tokens: Sequence[str]) -> Iterator[str]:
    """The tokens, with each string in one piece again."""
    stream = iter(tokens)
    for token in stream:
        if token not in QUOTES:
            yield token
            continue
        pieces = []
        for piece in stream:
            pieces.append(piece)
            if piece == token:
                break
        yield token + unsplit_text(pieces)
