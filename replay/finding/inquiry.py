"""A search as a reader has set it up: the words typed, and the facets chosen beside them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import pad_timestamp
from indexer import Hit
from indexer.query.filters import filter_of
from indexer.query.lexer import Kind, tokens_of
from indexer.query.parser import parse_query
from replay.addresses import Links
from replay.finding import periods

FILTERS = ("site", "type", "lang", "when")
"""The parameters that narrow a search. `when` is a period; the others are the query's own filters."""

SORTS = {"relevance": "Best match", "newest": "Newest", "oldest": "Oldest"}


@dataclass(frozen=True, slots=True)
class Inquiry:
    """The facets stay out of `words`, so that each can be taken off without editing what was typed."""

    links: Links
    words: str
    any_word: bool
    sort: str
    filters: dict[str, str]

    @classmethod
    def read(cls, links: Links, parameters: Mapping[str, str], any_word: bool) -> Self:
        """Raises BadInput for a filter that no link of ours would have."""
        chosen = {name: value for name in FILTERS if (value := parameters.get(name, "").strip())}
        for name, value in chosen.items():
            _check(name, value)
        words = parameters.get("q", "").strip()
        return cls(links, words, any_word, parameters.get("sort") or "relevance", chosen)

    def query(self, words: str | None = None) -> str:
        """The words and the facets as one query. Raises QueryError, which points into the words alone."""
        words = self.words if words is None else words
        if not self.filters:
            return words
        if words:
            parse_query(words, self.any_word)
        # Brackets only where they are needed: they could pair up with a stray one in pasted text.
        if any(token.kind is Kind.OR for token in tokens_of(words)):
            words = f"({words} )"
        filters = (
            periods.as_filter(value) if name == "when" else f'{name}:"{value}"'
            for name, value in self.filters.items()
        )
        return " ".join([*filters, words]).strip()

    def address(self, path: str = "search", **changes: object) -> str:
        """This search from its first page, with some parameters changed. An empty one is taken off."""
        parameters = {"q": self.words, "any": int(self.any_word), **self.filters, "sort": self.sort} | changes
        if parameters["sort"] == "relevance":
            del parameters["sort"]
        return self.links.page(path, **parameters)

    def address_of(self, hit: Hit, url: str | None = None, timestamp: str | None = None) -> str:
        """A hit, or a copy of it, under its bar. The fragment tells the bar what to highlight."""
        wishes = [f"q={quote(self.words, safe='')}"] if self.words else []
        if self.words and self.any_word:
            wishes.append("any=1")
        if hit.page:
            wishes.append(f"page={hit.page}")
        address = self.links.framed(url or hit.url, timestamp or hit.timestamp)
        return f"{address}#{'&'.join(wishes)}" if wishes else address


def _check(name: str, value: str) -> None:
    if name == "when":
        if not (
            value.isascii() and value.isdigit() and len(value) in periods.UNITS and "1001" < value < "9998"
        ):
            raise BadInput('"when" must be the start of a timestamp, such as 2020, 202005 or 20200517.')
        pad_timestamp(value)
        return
    try:
        if [token.text for token in tokens_of(f'"{value}"')] != [value]:
            raise ValueError(f"{name}: takes no quotation marks.")
        filter_of(name, value)
    except ValueError as error:
        raise BadInput(str(error)) from None
