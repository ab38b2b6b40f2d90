"""Parse a query.

choice   = sequence { "OR" sequence }
sequence = all { all }                      every one is needed; with any_word, one is enough
all      = unary { "AND" unary }
unary    = ( "NOT" | "-" | field ":" ) unary | "(" choice ")" | word [ "*" ] | phrase [ "~" number ]
"""

from heritrix_py.text.tokens import terms_of
from indexer.attributes.values import Window
from indexer.errors import QueryError
from indexer.query.filters import FILTER_NAMES, filter_of
from indexer.query.leaves import leaf_of
from indexer.query.lexer import Kind, Token, error_at, tokens_of
from indexer.query.tree import And, Field, Filter, Not, Or, Query

MAX_CHARACTERS = 10_000
MAX_TERMS = 1_000
MAX_DEPTH = 32
MAX_FILTERS = 100

_OPERATORS = (Kind.AND, Kind.OR, Kind.NOT)
_STARTS_OPERAND = (Kind.WORD, Kind.PHRASE, Kind.NOT, Kind.MINUS, Kind.FIELD, Kind.OPEN)
_MODIFIERS = (Kind.MINUS, Kind.FIELD)


def parse_query(query: str, any_word: bool = False) -> Query:
    """The tree of a query, to be given to `expand`. Raises QueryError."""
    if len(query) > MAX_CHARACTERS:
        raise QueryError(
            f"The query is too long: the limit is {MAX_CHARACTERS:,} characters.", MAX_CHARACTERS
        )
    # Bytes that a terminal's encoding could not decode arrive as lone surrogates.
    query = query.encode(errors="replace").decode()
    if len(terms_of(query)) > MAX_TERMS:
        raise QueryError(f"The query is too long: the limit is {MAX_TERMS:,} words.")
    tokens = _without_empty(_balanced(query, list(tokens_of(query))))
    if not tokens:
        raise QueryError("The query has no words. Give at least one word or number to search for.")
    return _Parser(query, tokens, any_word).choice(depth=0)


def _balanced(query: str, tokens: list[Token]) -> list[Token]:
    """Drop stray brackets. Beside operators they would change the meaning, so there they are an error."""
    opened, stray = [], []
    for token in tokens:
        if token.kind is Kind.OPEN:
            opened.append(token)
        elif token.kind is Kind.CLOSE:
            if opened:
                opened.pop()
            else:
                stray.append(token)
    stray += opened
    if stray and any(token.kind in _OPERATORS for token in tokens):
        partner = "closed" if stray[0].kind is Kind.OPEN else "opened"
        raise error_at(query, stray[0].position, f"this bracket is never {partner}. Pair it or remove it.")
    dropped = set(stray)
    return [token for token in tokens if token not in dropped]


def _without_empty(tokens: list[Token]) -> list[Token]:
    """Drop punctuation that stands alone, and the brackets, signs and fields that it leaves with nothing."""
    kept: list[Token] = []
    for token in tokens:
        if token.kind is Kind.CLOSE and kept[-1].kind is Kind.OPEN:
            kept.pop()
        elif token.kind not in (Kind.WORD, Kind.PHRASE) or terms_of(token.text) or _awaits_value(kept):
            kept.append(token)
            continue
        while kept and kept[-1].kind in _MODIFIERS:
            kept.pop()
    while kept and kept[-1].kind in _MODIFIERS:
        kept.pop()
    return kept


def _awaits_value(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[-1].opens_filter


def _only_narrows(query: Query) -> bool:
    if isinstance(query, And | Or):
        return bool(query.children) and all(map(_only_narrows, query.children))
    return isinstance(query, Not | Filter | Window)


def _joined(node: type[And] | type[Or], children: list[Query]) -> Query:
    distinct = tuple(dict.fromkeys(children))
    return distinct[0] if len(distinct) == 1 else node(distinct)


class _Parser:
    def __init__(self, query: str, tokens: list[Token], any_word: bool) -> None:
        self._query = query
        self._tokens = tokens
        self._any_word = any_word
        self._at = 0
        self._field = "any"
        self._excluding = False
        self._filters = 0

    def choice(self, depth: int) -> Query:
        children = [self._sequence(depth)]
        while self._take(Kind.OR):
            children.append(self._sequence(depth))
        return _joined(Or, children)

    def _sequence(self, depth: int) -> Query:
        parts = [self._all(depth)]
        while self._next_kind() in _STARTS_OPERAND:
            parts.append(self._all(depth))
        if not self._any_word:
            return _joined(And, [child for part in parts for child in part])
        # An exclusion or a filter holds for the whole sequence: `a b -c` is `(a OR b) AND NOT c`.
        wanted, excluded = [], []
        for part in parts:
            if all(map(_only_narrows, part)):
                excluded += part
            else:
                wanted.append(_joined(And, part))
        return _joined(And, [_joined(Or, wanted), *excluded] if wanted else excluded)

    def _all(self, depth: int) -> list[Query]:
        children = [self._unary(depth)]
        while self._take(Kind.AND):
            children.append(self._unary(depth))
        return children

    def _unary(self, depth: int) -> Query:
        if self._next_kind() not in _STARTS_OPERAND:
            raise self._missing_operand()
        token = self._tokens[self._at]
        self._at += 1
        if depth > MAX_DEPTH:
            raise error_at(self._query, token.position, f"it is nested more than {MAX_DEPTH} deep.")
        if token.kind in (Kind.NOT, Kind.MINUS):
            outer_excluding, self._excluding = self._excluding, True
            child = self._unary(depth + 1)
            self._excluding = outer_excluding
            return child.child if isinstance(child, Not) else Not(child)
        if token.kind is Kind.OPEN:
            inside = self.choice(depth + 1)
            self._take(Kind.CLOSE)
            return inside
        if token.kind is Kind.FIELD:
            outer, self._field = self._field, token.text[:-1].lower()
            inside = self._unary(depth + 1)
            self._field = outer
            return inside
        if self._field in FILTER_NAMES:
            return self._filter(token)
        return leaf_of(token, Field[self._field.upper()], self._any_word and not self._excluding)

    def _filter(self, token: Token) -> Query:
        self._filters += 1
        if self._filters > MAX_FILTERS:
            raise error_at(self._query, token.position, f"a query may have {MAX_FILTERS} filters.")
        try:
            return filter_of(self._field, token.text)
        except ValueError as error:
            problem = f"{error} To search for this as text, put it all in quotes."
            raise error_at(self._query, token.position, problem) from None

    def _missing_operand(self) -> QueryError:
        before = self._tokens[self._at - 1] if self._at else None
        if before and before.kind is not Kind.OPEN:
            token, side = before, "after"
        else:
            token, side = self._tokens[self._at], "before"
        hint = f' To search for the word itself, write "{token.text}".' if token.kind in _OPERATORS else ""
        return error_at(self._query, token.position, f"{token.text} needs a word {side} it.{hint}")

    def _next_kind(self) -> Kind | None:
        return self._tokens[self._at].kind if self._at < len(self._tokens) else None

    def _take(self, kind: Kind) -> bool:
        found = self._next_kind() is kind
        self._at += found
        return found
