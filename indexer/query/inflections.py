"""Find a word's inflections among the terms of an index, which holds words as they were written."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

from heritrix_py.text.stems import Stems, stems_for
from indexer.segments.vocabulary import Dictionary, distinct_terms

_SHORTEST_STEM = 3
_LONGEST_ENDING = 16
_MOST_RESPELLED = 200
"""How many of the terms that begin like a stem are also tried with accents: the shortest."""
_MOST_REMEMBERED = 50_000


class Inflections:
    """The inflections in one set of segments. Get it from `inflections_in`."""

    def __init__(self, segments: Sequence[Dictionary]) -> None:
        self._segments = segments
        self._known: dict[tuple[str, str], tuple[str, ...]] = {}
        # The languages of a collection ask for much the same beginnings, one after another.
        self._starting_with = lru_cache(maxsize=8)(self._scan)

    def of(self, term: str, language: str) -> tuple[str, ...] | None:
        """The term, and then the others with its stem. None if the language's stemmer has no say."""
        forms = self._known.get((term, language))
        if forms is None:
            stems = stems_for(language)
            suits = stems is not None and stems.suits(term)
            forms = (term, *sorted(self._find(term, stems) - {term})) if stems and suits else ()
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            self._known[term, language] = forms
        return forms or None

    def _find(self, term: str, stems: Stems) -> set[str]:
        # Very short stems are shared by words that have nothing to do with each other.
        wanted = {stem for stem in stems.possible(term) if len(stem) >= _SHORTEST_STEM}
        if not wanted:
            return set()
        beginnings = {beginning for stem in wanted for beginning in stems.beginnings(term, stem)}
        forms: set[str] = set()
        for beginning in beginnings:
            if any(beginning != other and beginning.startswith(other) for other in beginnings):
                continue
            candidates = self._starting_with(beginning)
            forms |= stems.having(wanted, candidates)
            if stems.needs_accents:
                known = max(2, min(map(len, wanted)) - 2)
                rest = set(candidates[:_MOST_RESPELLED]) - forms
                forms |= stems.having_with_accents(wanted, rest, known)
        return forms

    def _scan(self, beginning: str) -> list[str]:
        """Shortest first, in an order that does not depend on how the index is split."""
        terms = sorted(sorted(distinct_terms(self._segments, beginning)), key=len)
        return terms[: bisect_right(terms, len(beginning) + _LONGEST_ENDING, key=len)]


@lru_cache(maxsize=2)
def inflections_in(segments: tuple[Dictionary, ...]) -> Inflections:
    """Segments never change, so what was found in them is kept from one query to the next."""
    return Inflections(segments)
