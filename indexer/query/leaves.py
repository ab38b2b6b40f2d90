"""What one typed word or phrase asks for. Fields, slop and prefixes are ways to read a leaf."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from heritrix_py.text.tokens import terms_of
from indexer.query.tree import And, Field, Forms, Near, Or, Phrase, Prefer, Query, Term

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def url_words(url: str) -> str:
    """A URL as the index holds it: readable, and without scheme or fragment."""
    scheme = _SCHEME.match(url)
    return unquote(url[scheme.end() if scheme else 0 :].partition("#")[0])


def leaf_of(text: str) -> Query | None:
    """The query for a word or the inside of a phrase; None if it is only punctuation."""
    written = _in_a_row(text, Field.ANY)
    if written and _SCHEME.match(text) and (address := _in_a_row(url_words(text), Field.URL)):
        # A pasted URL finds its own page as well as those that spell it out.
        return Or((address, written))
    return written


def _in_a_row(text: str, field: Field) -> Query | None:
    terms = terms_of(text)
    if not terms:
        return None
    return Term(terms[0], field) if len(terms) == 1 else Phrase(tuple(terms), field)


def wanted_phrases(query: Query) -> Iterator[tuple[str, ...]]:
    """The runs of terms that a snippet should show: what the query asks for, not what it rules out."""
    match query:
        case Term(text, Field.ANY):
            yield (text,)
        case Phrase(terms, Field.ANY):
            yield terms
        case Forms(terms, Field.ANY) | Near(terms, _, Field.ANY):
            yield from ((term,) for term in terms)
        case And(children) | Or(children):
            for child in children:
                yield from wanted_phrases(child)
        case Prefer(child):
            yield from wanted_phrases(child)
