"""Terms to tokens, and tokens to ordinary text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from sempar.languages.prolog.lexer import PLAIN_NAME
from sempar.languages.prolog.quoting import quote, to_words
from sempar.languages.prolog.terms import (
    CLAUSE_PRIORITY,
    COMMA_PRIORITY,
    INFIX,
    OPERATORS,
    PREFIX,
    SIGNS,
    Sort,
    Term,
)

_NO_SPACE_AFTER = frozenset("([{,|")
_NO_SPACE_BEFORE = frozenset(")]},|")


def is_plain(name: str) -> bool:
    """Whether an atom needs no quotes. Quoting the operators' names keeps them from acting as such."""
    return PLAIN_NAME.fullmatch(name) is not None and name not in OPERATORS


def quoted_tokens(text: str, mark: str) -> list[str]:
    return [mark, *to_words(text, mark), mark]


def write(term: Term, prefix: str, limit: int = CLAUSE_PRIORITY) -> list[str]:
    """The term's tokens, with `prefix` before the names of predicates."""
    tokens, priority = _write(term, prefix)
    return tokens if priority <= limit else ["(", *tokens, ")"]


def _write(term: Term, prefix: str) -> tuple[list[str], int]:
    sort, name, args = term
    match sort:
        case Sort.VARIABLE | Sort.NUMBER:
            return [name], 0
        case Sort.ATOM:
            return [name] if is_plain(name) or name == "!" else quoted_tokens(name, "'"), 0
        case Sort.STRING:
            return quoted_tokens(name, '"'), 0
        case Sort.CONJUNCTION:
            return _series(args, prefix), COMMA_PRIORITY
        case Sort.LIST:
            return ["[", *_series(args, prefix), "]"], 0
        case Sort.OPEN_LIST:
            return ["[", *_series(args[:-1], prefix), "|", *_series(args[-1:], prefix), "]"], 0
    if len(args) == 2 and name in INFIX:
        priority, left, right = INFIX[name]
        return [*write(args[0], prefix, left), name, *write(args[1], prefix, right)], priority
    if len(args) == 1 and name in PREFIX:
        priority, _, right = PREFIX[name]
        if name in SIGNS:  # bare, it could become part of a number
            return [name, "(", *_series(args, prefix), ")"], priority
        return [name, *write(args[0], prefix, right)], priority
    functor = [prefix + name] if is_plain(name) else quoted_tokens(name, "'")
    return [*functor, "(", *_series(args, prefix), ")"], 0


def _series(terms: Sequence[Term], prefix: str) -> list[str]:
    return [token for term in terms for token in (",", *write(term, prefix, COMMA_PRIORITY - 1))][1:]


def close_up(tokens: Sequence[str]) -> str:
    """Any tokens in the ordinary spelling, with spaces only where they are needed or usual."""
    parts = []
    for previous, lexeme in pairwise(["(", *_rejoin_quotes(iter(tokens))]):
        is_call = lexeme == "(" and previous not in OPERATORS
        tight = is_call or previous in _NO_SPACE_AFTER or lexeme in _NO_SPACE_BEFORE
        parts.append(lexeme if tight else f" {lexeme}")
    return "".join(parts)


def _rejoin_quotes(tokens: Iterator[str]) -> Iterator[str]:
    for token in tokens:
        yield quote(list(takewhile(token.__ne__, tokens)), token) if token in ("'", '"') else token
