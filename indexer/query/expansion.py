"""Turn the parser's tree into the matcher's, for one commit of one collection."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from heritrix_py.text.stop_words import stop_words
from indexer.attributes.selections import Selection
from indexer.errors import QueryError
from indexer.query.inflections import inflections_in
from indexer.query.tree import (
    Among,
    And,
    Field,
    Filter,
    FilterKind,
    Forms,
    Near,
    Not,
    Or,
    Phrase,
    Prefer,
    Prefix,
    Query,
    Term,
    Word,
)
from indexer.segments.vocabulary import Dictionary, distinct_terms

MAX_COMPLETIONS = 2_000
"""For all the prefixes of a query together."""

MAX_INFLECTED = 100
"""In a query with more bare words than this, they are matched as typed."""

_EXACT_BONUS = 0.1
_NEAR_BONUS = 0.1
_NEAR_SLOP = 2
_TITLE_BONUS = 0.25
_LONGEST_NAME = 8
_MOST_PAIRS = 8
# A language with fewer versions than both of these is most likely a slip of the detector.
_LEAST_SHARE, _LEAST_VERSIONS = 0.005, 50
# In a language with less, a stop word may well be a telling word of another: `war`, `die`.
_STOP_WORDS_SHARE = 0.25


def expand(
    query: Query,
    segments: Sequence[Dictionary],
    languages: Mapping[str, int],
    select: Callable[[Filter], Selection],
    count: Callable[[str, Query], int] | None = None,
) -> Query:
    """The tree that the matcher runs, and that snippets are made from. Raises QueryError.

    `query` has no date filters. `languages` are the collection's, with their numbers of versions.
    `select` gives the versions that pass a filter.
    `count` says how many versions match a word's tree, and may remember that under the word.
    """
    inflects = _bare_words(query) <= MAX_INFLECTED
    expansion = _Expansion(tuple(segments), _shares(languages), select, count, inflects)
    expanded = expansion.of(query)
    name = _as_title(query)
    return Prefer(expanded, name, _TITLE_BONUS) if name else expanded


def _as_title(query: Query) -> Query | None:
    """A short query's words as a phrase in the title.

    BM25F saturates, so a page that is named `pg_dump` would score no more than one that often says it.
    """
    terms: list[str] = []
    for part in query.children if isinstance(query, And | Or) else (query,):
        match part:
            case Word(text, Field.ANY) | Term(text, Field.ANY):
                terms.append(text)
            case Phrase(run, Field.ANY):
                terms += run
    if not 0 < len(terms) <= _LONGEST_NAME:
        return None
    return Term(terms[0], Field.TITLE) if len(terms) == 1 else Phrase(tuple(terms), Field.TITLE)


def _bare_words(query: Query) -> int:
    if isinstance(query, And | Or):
        return sum(map(_bare_words, query.children))
    return _bare_words(query.child) if isinstance(query, Not) else isinstance(query, Word)


def _shares(languages: Mapping[str, int]) -> dict[str, float]:
    """The languages that count, commonest first, each with its share. English if none is known."""
    known = sorted(languages.items(), key=lambda entry: (-entry[1], entry[0]))
    total = sum(count for _, count in known)
    least = min(_LEAST_SHARE * total, _LEAST_VERSIONS)
    return {language: count / total for language, count in known if count >= least} or {"en": 1.0}


def _one(node: type[And] | type[Or], children: Sequence[Query]) -> Query:
    return children[0] if len(children) == 1 else node(tuple(children))


def _any_of(terms: tuple[str, ...], field: Field) -> Query:
    return Term(terms[0], field) if len(terms) == 1 else Forms(terms, field)


class _Expansion:
    def __init__(
        self,
        segments: tuple[Dictionary, ...],
        shares: dict[str, float],
        select: Callable[[Filter], Selection],
        count: Callable[[str, Query], int] | None,
        inflects: bool,
    ) -> None:
        self._count, self._inflects = count, inflects
        self._segments, self._shares, self._select = segments, shares, select
        self._inflections = inflections_in(segments)
        self._filters: dict[Filter, Among] = {}
        self._completions_left = MAX_COMPLETIONS

    def of(self, query: Query) -> Query:
        match query:
            case Word():
                return self._word(query) if self._inflects else Term(query.text, query.field)
            case Prefix():
                return self._prefix(query)
            case Filter():
                return self._among(query)
            case Not(child):
                return Not(self.of(child))
            case And() | Or():
                return self._group(query)
        return query

    def _group(self, group: And | Or) -> Query:
        words = [child for child in group.children if isinstance(child, Word)]
        telling = words if len(words) < 2 else [w for w in words if w.text not in self._stop_words] or words
        idle = [word for word in words if word not in telling] if isinstance(group, Or) else []
        children = [self.of(child) for child in group.children if child not in idle]
        if idle:
            # Negated twice, they match as before and score nothing.
            children.append(Not(Not(_one(Or, [Term(word.text, word.field) for word in idle]))))
        expanded = _one(type(group), children)
        pairs = [
            Near((first.text, second.text), _NEAR_SLOP, first.field)
            for first, second in pairwise(telling[: _MOST_PAIRS + 1])
            if first.field == second.field
        ]
        return Prefer(expanded, _one(Or, pairs), _NEAR_BONUS) if pairs else expanded

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        lists = [
            stop_words(language) for language, share in self._shares.items() if share >= _STOP_WORDS_SHARE
        ]
        return lists[0] if len(lists) == 1 else frozenset().union(*lists)

    def _word(self, word: Word) -> Query:
        """Each language's inflections count in that language's versions only.

        The commonest language that could have the word also serves the versions that no other claims.
        """
        languages_of: dict[tuple[str, ...], list[str]] = {}
        for language in self._shares:
            if forms := self._inflections.of(word.text, language):
                languages_of.setdefault(forms, []).append(language)
        if not languages_of and (forms := self._inflections.of(word.text, "en")):
            languages_of[forms] = ["en"]
        exact = Term(word.text, word.field)
        if all(len(forms) == 1 for forms in languages_of):
            return exact
        usual, *others = languages_of
        places = [self._in_languages(languages_of[forms]) for forms in others]
        claimed = [code for forms in others for code in languages_of[forms]]

        def tree(field: Field, holders: int) -> Query:
            found = Forms(usual, field, holders)
            elsewhere = [
                And((Forms(forms, field, holders), at)) for forms, at in zip(others, places, strict=True)
            ]
            return Or((And((found, Not(self._in_languages(claimed)))), *elsewhere)) if others else found

        # One rarity serves all languages, or `numbers` would weigh most where it is no form of `number`.
        holders = self._count(word.text, tree(Field.ANY, 0)) if self._count else 0
        return Prefer(tree(word.field, holders), exact, _EXACT_BONUS)

    def _prefix(self, prefix: Prefix) -> Query:
        terms = sorted(distinct_terms(self._segments, prefix.text, self._completions_left))
        self._completions_left -= len(terms)
        if self._completions_left < 0:
            raise QueryError(
                f"Bad query at character {prefix.position + 1} ({prefix.text}*): a query's prefixes may stand"
                f" for {MAX_COMPLETIONS:,} words in all, and this goes past that. Give more letters.",
                prefix.position,
            )
        if prefix.before or not terms:
            return _one(Or, [Phrase((*prefix.before, term), prefix.field) for term in terms])
        return _any_of(tuple(terms), prefix.field)

    def _in_languages(self, codes: list[str]) -> Among:
        return self._among(Filter(FilterKind.LANG, " ".join(codes)))

    def _among(self, node: Filter) -> Among:
        if node not in self._filters:
            self._filters[node] = Among(self._select(node))
        return self._filters[node]
