"""Read which capture, and which query, a view is asked about."""

from contextlib import suppress
from typing import cast

from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import pad_timestamp
from heritrix_py.web.urls import from_user, resolve
from indexer.errors import NotIndexed
from indexer.results import Results, Sort
from replay.views.context import Context

HITS_PER_PAGE = 10
DEEPEST_OFFSET = 1_000_000


def asked_url(context: Context) -> str:
    """The `url` parameter. Raises BadInput."""
    written = context.parameters.get("url", "").strip()
    if not written:
        raise BadInput('"url" must be the address of an archived page.')
    return resolve(written) or from_user(written)


def asked_moment(context: Context, name: str = "timestamp") -> str | None:
    """A timestamp parameter as 14 digits, or None if it is not given. Raises BadInput."""
    written = context.parameters.get(name, "").strip()
    return pad_timestamp(written) if written else None


def asked_query(context: Context) -> tuple[str, list[tuple[str, ...]]]:
    """The `q` parameter and its terms to highlight. A query that cannot be run is ignored."""
    if query := context.parameters.get("q", "").strip():
        with suppress(BadInput, NotIndexed):
            return query, context.library.searcher.terms(query)
    return "", []


def asked_hits(context: Context, most: int) -> tuple[Results, int, int]:
    """A program's search, by `q`, `any`, `sort`, `limit` and `offset`, with the last two. Raises BadInput."""
    limit = context.number("limit", HITS_PER_PAGE, 0, most)
    offset = context.number("offset", 0, 0, DEEPEST_OFFSET)
    query, sort = context.parameters.get("q", ""), cast(Sort, context.parameters.get("sort") or "relevance")
    results = context.library.searcher.search(query, context.flag("any"), limit, offset, sort=sort)
    return results, limit, offset
