"""Spelling corrections from the index's own terms."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from heritrix_py.text.tokens import tokenize
from indexer.errors import QueryError
from indexer.query.leaves import is_prefix
from indexer.query.lexer import Kind, Token, tokens_of
from indexer.query.parser import parse_query
from indexer.segments.vocabulary import Dictionary, distinct_terms, versions_with

MAX_CORRECTIONS = 5
_SHORTEST, _LONGEST = 3, 30
_SHORTEST_WITH_TWO_SLIPS = 6
_MOST_COMPARED = 5_000
_OUR_FIELDS = {"filetype": "type", "intitle": "title", "inurl": "url", "domain": "site", "language": "lang"}
_OTHERS_FIELD = re.compile(rf"(?<![^\s(-])(?:{'|'.join(_OUR_FIELDS)})(?=:\S)")


def suggest(query: str, segments: Sequence[Dictionary]) -> str | None:
    """The query with its unknown words corrected; None if there is nothing to offer.

    A word gives way to the commonest term one slip away, or failing that two. All else stays as typed.
    """
    query, typed = _OTHERS_FIELD.sub(lambda field: _OUR_FIELDS[field[0]], query), query
    try:
        parse_query(query)
    except QueryError:
        return None
    unknown = [
        (term, token.position + (token.kind is Kind.PHRASE) + start, end - start)
        for token in _wanted_text(query)
        for term, start, end in tokenize(token.text)
        if _is_spelt(term) and not versions_with(segments, term)
    ]
    corrected = query
    for term, start, length in reversed(unknown[:MAX_CORRECTIONS]):
        if better := _commonest(_one_slip_from(term, segments), segments) or _two_slips_from(term, segments):
            written = _as_typed(better, term, query[start : start + length])
            corrected = corrected[:start] + written + corrected[start + length :]
    return None if corrected == typed else corrected


def _wanted_text(query: str) -> Iterator[Token]:
    """The words and phrases, without exclusions, prefixes, URLs and the values of filters."""
    skipping, passing = [False], False
    for token in tokens_of(query):
        if token.kind in (Kind.MINUS, Kind.NOT, Kind.FIELD):
            passing |= token.kind is not Kind.FIELD or token.opens_filter
            continue
        if token.kind is Kind.OPEN:
            skipping.append(passing or skipping[-1])
        elif token.kind is Kind.CLOSE and len(skipping) > 1:
            skipping.pop()
        elif _is_prose(token) and not (passing or skipping[-1]):
            yield token
        passing = False


def _is_prose(token: Token) -> bool:
    return token.kind in (Kind.WORD, Kind.PHRASE) and not is_prefix(token.text) and "://" not in token.text


def _is_spelt(term: str) -> bool:
    """Numbers and codes are not misspelt words, and a Hangul syllable is not a word."""
    return (
        _SHORTEST <= len(term) <= _LONGEST
        and all(unicodedata.category(letter)[0] in "LM" for letter in term)
        and not "\u1100" <= term[0] <= "\u11ff"
    )


def _commonest(terms: set[str], segments: Sequence[Dictionary]) -> str | None:
    counted = [(-count, term) for term in terms if (count := versions_with(segments, term))]
    return min(counted)[1] if counted else None


def _one_slip_from(term: str, segments: Sequence[Dictionary]) -> set[str]:
    """A letter missing, added, mistaken, or swapped with the next."""
    letters = _alphabet(ord(term[0]) // 128)
    found = set()
    for at in range(len(term) + 1):
        head, tail = term[:at], term[at:]
        if not distinct_terms(segments, head, 0):
            break
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        found.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    return found


@cache
def _alphabet(block: int) -> str:
    if block < 5:
        return string.ascii_lowercase
    characters = map(chr, range(block * 128, block * 128 + 128))
    return "".join(
        letter for letter in characters if unicodedata.category(letter) in ("Ll", "Lo", "Mn", "Mc")
    )


def _two_slips_from(term: str, segments: Sequence[Dictionary]) -> str | None:
    """Looks among the terms that begin alike; the more terms there are, the more letters must be right."""
    if len(term) < _SHORTEST_WITH_TWO_SLIPS:
        return None
    letters = set(term)
    for length in range(1, len(term)):
        alike = distinct_terms(segments, term[:length], _MOST_COMPARED)
        if len(alike) <= _MOST_COMPARED:
            near = (o for o in alike if abs(len(o) - len(term)) <= 2 and len(letters.difference(o)) <= 2)
            return _commonest({other for other in near if _within(term, other, 2)}, segments)
    return None


def _within(this: str, that: str, slips: int) -> bool:
    if this == that or not slips or abs(len(this) - len(that)) > slips:
        return this == that
    same = _shared_start(this, that)
    this, that = this[same:], that[same:]
    rests = [(this[1:], that[1:]), (this[1:], that), (this, that[1:])]
    if this[:2] == that[:2][::-1]:
        rests.append((this[2:], that[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)


def _shared_start(this: str, that: str) -> int:
    shortest = min(len(this), len(that))
    return next((at for at in range(shortest) if this[at] != that[at]), shortest)


def _as_typed(better: str, term: str, typed: str) -> str:
    """Terms have no capitals or accents: keep the typed ones where the correction changes nothing."""
    if len(typed) != len(term):
        return better
    head = _shared_start(better, term)
    tail = _shared_start(better[head:][::-1], term[head:][::-1])
    written = typed[:head] + better[head : len(better) - tail] + typed[len(typed) - tail :]
    # In capitals, a correction to `and` would be an operator.
    return written.lower() if typed.isupper() else written
