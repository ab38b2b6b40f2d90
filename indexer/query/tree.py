"""The nodes of a query. Every term in them is folded: it comes from `heritrix_py.text.tokens.terms_of`.

One typed word can be several terms (`pg_dump`, `3.11.2`, `東京`); it is then asked as a `Phrase`.
The parser also gives nodes that the matcher does not know. `indexer.searching.matching` takes out each
`Window`, and `indexer.query.expansion.expand` replaces `Word`, `Prefix` and `Filter`.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from indexer.attributes.selections import Selection
from indexer.attributes.values import Window


class Field(IntEnum):
    """Where in a version the terms must stand."""

    ANY = 0
    TITLE = 1
    URL = 2


@dataclass(frozen=True, slots=True)
class Term:
    """One term, exactly."""

    text: str
    field: Field = Field.ANY


@dataclass(frozen=True, slots=True)
class Forms:
    """Any of several terms, scored as if they were one: a word's inflections, or a prefix's completions."""

    terms: tuple[str, ...]
    field: Field = Field.ANY
    holders: int = 0
    """How many versions have the word in some form. Where 0, it is as rare as its commonest form."""


@dataclass(frozen=True, slots=True)
class Phrase:
    """Terms side by side and in order, all in the text, all in the title or all in the URL."""

    terms: tuple[str, ...]
    field: Field = Field.ANY


@dataclass(frozen=True, slots=True)
class Near:
    """Terms in any order, with at most `slop` other tokens among them."""

    terms: tuple[str, ...]
    slop: int
    field: Field = Field.ANY


@dataclass(frozen=True, slots=True)
class And:
    """All of the children; their scores add up. With no children, every version."""

    children: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Or:
    """Any of the children; the scores of those that match add up. With no children, no version."""

    children: tuple[Query, ...]


@dataclass(frozen=True, slots=True)
class Not:
    """Every version that the child does not match. It scores nothing."""

    child: Query


@dataclass(frozen=True, slots=True)
class Among:
    """A filter: some versions. It scores nothing."""

    versions: Selection


@dataclass(frozen=True, slots=True)
class Prefer:
    """What `child` matches, with `weight` times the score of `bonus` added where that matches too."""

    child: Query
    bonus: Query
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Word:
    """A bare word: its term or any inflection."""

    text: str
    field: Field = Field.ANY


@dataclass(frozen=True, slots=True)
class Prefix:
    """Any term that starts with `text`, straight after the terms `before`. `position` is for messages."""

    text: str
    field: Field = Field.ANY
    before: tuple[str, ...] = ()
    position: int = 0


class FilterKind(StrEnum):
    """What a filter looks at, and the form of its value."""

    SITE = "site"
    """A host as URLs have it, without `www.`. It stands for its subdomains too. A port may follow."""
    TYPE = "type"
    """A media type, a start of one or a short name: ask `indexer.query.filters.type_matches`."""
    LANG = "lang"
    """A code as `language_code` gives it, or a choice of several with spaces between them."""
    LINKSTO = "linksto"
    """A whole URL if it holds `://`; otherwise a host, as for `SITE`."""


@dataclass(frozen=True, slots=True)
class Filter:
    """The versions with some attribute. It scores nothing."""

    kind: FilterKind
    value: str


Query = Term | Forms | Phrase | Near | And | Or | Not | Among | Prefer | Word | Prefix | Filter | Window
