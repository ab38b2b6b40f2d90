"""Favour the pages that a query names: by their URL, or by their title without what a site adds to it.

Scores can't tell these apart from their neighbours. To them `mod_proxy_ftp` holds `mod_proxy` whole, and
every page of a site holds the URL of its home page.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import product

from heritrix_py.text.tokens import terms_of
from indexer.attributes.selections import Listed, Selection
from indexer.query.addresses import url_words
from indexer.query.tree import Among, And, Field, Forms, Phrase, Prefer, Query, Term
from indexer.searching.snapshots import Snapshot

_TITLE_BONUS = 0.25
_URL_BONUS = 10.0
_TITLES_READ = 12
_ADDRESS = re.compile(r"<?(?:https?://)?(?:www\.)?([\w-]+[.:][^\s<>]+?)/?>?", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"(?:[A-Z]\.(?=\d))?(?:\d+\.)+\s")
_ADDITION = re.compile(r"\s[-–—|·•»]\s|\s?[(｜]|:\s")


def favouring_named(snapshot: Snapshot, typed: str, query: Query, allowed: Selection) -> Query:
    """An expanded query that matches the same, with a bonus for the allowed pages that it names."""
    if versions := list(_at_address(snapshot, typed)):
        # However common its words are, an address is one page's.
        address = Forms(tuple(terms_of(url_words(typed))), Field.URL, holders=1)
        return Prefer(query, And((_among(versions), address)), _URL_BONUS)
    match query:
        case Prefer(_, Term(field=Field.TITLE) | Phrase(field=Field.TITLE) as title):
            if versions := _with_title(snapshot, title, allowed):
                return Prefer(query, And((_among(versions), title)), _TITLE_BONUS)
    return query


def _among(versions: list[int]) -> Among:
    return Among(Listed(array("I", sorted(set(versions)))))


def _at_address(snapshot: Snapshot, typed: str) -> Iterator[int]:
    address = _ADDRESS.fullmatch(typed.strip().partition("#")[0])
    if not address:
        return
    for parts in product(("http://", "https://"), ("", "www."), (address[1],), ("", "/")):
        yield from snapshot.catalog.versions_at("".join(parts))


def _with_title(snapshot: Snapshot, title: Term | Phrase, allowed: Selection) -> list[int]:
    """The versions of the URLs that have this name. The shortest titles that hold it are the ones read."""
    wanted = [title.text] if isinstance(title, Term) else list(title.terms)
    found = snapshot.commit.matcher.search(title, _TITLES_READ, allowed=allowed).hits
    entries = filter(None, (snapshot.catalog.version(version) for version, _ in found))
    named = [entry for entry in entries if _name_in(snapshot.packs.open(entry.text).title) == wanted]
    # What every title starts with is the site's name, not a page's.
    if len(named) == _TITLES_READ:
        return []
    return [version for entry in named for version in snapshot.catalog.versions_of(entry.url_number)]


def _name_in(title: str) -> list[str]:
    number = _SECTION_NUMBER.match(title)
    return terms_of(_ADDITION.split(title[number.end() if number else 0 :], 1)[0])
