"""What one typed word or phrase asks for. Fields, slop and prefixes are ways to read a leaf."""

import re
from urllib.parse import unquote

from heritrix_py.text.tokens import terms_of, tokenize
from indexer.query.lexer import Kind, Token
from indexer.query.tree import Field, Near, Or, Phrase, Prefix, Query, Term, Word

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def url_words(url: str) -> str:
    """A URL as the index holds it: readable, and without scheme or fragment."""
    scheme = _SCHEME.match(url)
    return unquote(url[scheme.end() if scheme else 0 :].partition("#")[0])


def is_prefix(word: str) -> bool:
    """Whether a word ends in a star that is syntax, unlike those of `*bold*` and `t.*`."""
    return word.endswith("*") and not word.startswith("*") and _ends_in_term(word[:-1])


def leaf_of(token: Token, field: Field) -> Query:
    """The query for a word or a phrase."""
    if field is Field.URL:
        return _read(token, url_words(token.text), field)
    written = _read(token, token.text, field)
    if field is Field.ANY and _SCHEME.match(token.text):
        # A pasted URL finds its own page as well as those that spell it out.
        return Or((_read(token, url_words(token.text), Field.URL), written))
    return written


def _read(token: Token, text: str, field: Field) -> Query:
    terms = tuple(terms_of(text))
    if not terms:
        return Or(())
    is_bare = token.kind is Kind.WORD
    if is_bare and is_prefix(text):
        return Prefix(terms[-1], field, terms[:-1], token.position)
    if len(terms) == 1:
        return Word(terms[0], field) if is_bare and field is not Field.URL else Term(terms[0], field)
    return Near(terms, token.slop, field) if token.slop else Phrase(terms, field)


def _ends_in_term(text: str) -> bool:
    tokens = tokenize(text)
    return bool(tokens) and tokens[-1][2] == len(text)
