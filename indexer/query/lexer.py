"""Cut a query into words, phrases, operators and brackets.

People paste text into a search box, so a character is syntax only where it can hardly be anything else:
the brackets of `count(*)`, the inch mark of `5"` and the dashes of `--verbose` all belong to their words.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from indexer.errors import QueryError
from indexer.query.filters import FILTER_NAMES

_QUOTES = '"“”„‟«»＂'
_QUOTE = re.compile(f"[{_QUOTES}]")
_OPERATOR = re.compile(rf"(AND|OR|NOT)(?=[\s(){_QUOTES}]|$)")
# With a space or a second colon after it, a field's name is pasted text: `Title: Tides`, `url::parse`.
_FIELD = re.compile(rf"(?ai:title|url|{'|'.join(FILTER_NAMES)}):(?=[^\s):])")
_SLOP = re.compile(r"~([^\s()]*)")
MAX_SLOP = 1_000
_MINUS = re.compile(r"-(?=[^\s)-])")
# Other search boxes take a plus for "needed", and pasted lists put brackets before their quotes.
_IDLE_SIGNS = re.compile(rf"\+(?=[\w(])|[+\[{{<]+(?=[{_QUOTES}].*[{_QUOTES}])")


class Kind(Enum):
    WORD = auto()
    PHRASE = auto()
    AND = auto()
    OR = auto()
    NOT = auto()
    MINUS = auto()
    FIELD = auto()
    OPEN = auto()
    CLOSE = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    position: int
    slop: int = 0

    @property
    def opens_filter(self) -> bool:
        """Whether this is `site:` or the like, so that what follows is a value and not text."""
        return self.kind is Kind.FIELD and self.text[:-1].lower() in FILTER_NAMES


def error_at(query: str, position: int, problem: str) -> QueryError:
    """An error that points at a character by number, and by quoting what stands around it."""
    start, end = max(0, position - 20), position + 20
    excerpt = (
        f"{'…' if start else ''}{query[start:position]}▸{query[position:end]}{'…' if query[end:] else ''}"
    )
    return QueryError(
        f"Bad query at character {position + 1} ({' '.join(excerpt.split())}): {problem}", position
    )


def tokens_of(query: str) -> Iterator[Token]:
    """The query's tokens. Brackets are not checked for balance."""
    # For each open bracket: is it part of a word, as in `f(a, b)`?
    brackets: list[bool] = []
    at, value_start = 0, -1
    while at < len(query):
        start, character = at, query[at]
        at += 1
        if character.isspace():
            continue
        if character == "(":
            brackets.append(False)
            yield Token(Kind.OPEN, character, start)
        elif character == ")":
            if not (brackets and brackets.pop()):
                yield Token(Kind.CLOSE, character, start)
        elif character in _QUOTES:
            closing = _QUOTE.search(query, at)
            if closing:
                slop, end = _slop(query, closing.end())
                yield Token(Kind.PHRASE, query[at : closing.start()], start, slop)
                at = end
            elif query[at:].strip():
                raise error_at(query, start, "this quotation mark is never closed. Close it or remove it.")
        elif start != value_start and (signs := _IDLE_SIGNS.match(query, start)):
            at = signs.end()
        elif _MINUS.match(query, start):
            yield Token(Kind.MINUS, character, start)
        elif start != value_start and (field := _FIELD.match(query, start)):
            at = value_start = field.end()
            yield Token(Kind.FIELD, field[0], start)
        elif start != value_start and (operator := _OPERATOR.match(query, start)):
            at = operator.end()
            yield Token(Kind[operator[0]], operator[0], start)
        else:
            at = _end_of_word(query, at, brackets)
            yield Token(Kind.WORD, query[start:at], start)


def _slop(query: str, at: int) -> tuple[int, int]:
    """The number in a `~5` after a phrase, or 0; and where it ends."""
    found = _SLOP.match(query, at)
    if not found:
        return 0, at
    if not found[1].isdecimal() or len(found[1]) > 9 or int(found[1]) > MAX_SLOP:
        raise error_at(query, at, f'~ needs a number of words up to {MAX_SLOP}, as in "spring tide"~5.')
    return int(found[1]), found.end()


def _end_of_word(query: str, at: int, brackets: list[bool]) -> int:
    while at < len(query) and not query[at].isspace():
        if query[at] == "(":
            brackets.append(True)
        elif query[at] == ")":
            if not (brackets and brackets[-1]):
                break
            brackets.pop()
        at += 1
    return at
