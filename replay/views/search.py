"""Search results, as a page and as JSON. The search box also takes a URL."""

import re
from typing import cast

from starlette.responses import Response

from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import pad_timestamp
from heritrix_py.web.urls import from_user
from indexer import NotIndexed, QueryError
from indexer.results import Period, Sort
from replay.views.context import Context

HITS_PER_PAGE = 10
MOST_HITS = 1000
DEEPEST_OFFSET = 1_000_000

_HAS_SCHEME = re.compile(r"https?://[^/\s]\S*", re.IGNORECASE)
_STARTS_WITH_HOST = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost(?=[:/]))(?::\d+)?(?:[/?#*]\S*)?")
_NO_DOUBT = re.compile(r"www\.|.*/")


def search_page(context: Context) -> Response:
    """Results for words; for a URL, a redirect to its capture."""
    query = context.parameters.get("q", "").strip()
    if not query:
        return context.redirect(context.links.home())
    url = _as_url(query)
    if url and (address := _address_for(context, query, url)):
        return context.redirect(address)

    any_word = context.flag("any")
    page = context.number("page", 1, 1, DEEPEST_OFFSET // HITS_PER_PAGE)
    try:
        results = context.library.searcher.search(query, any_word, HITS_PER_PAGE, (page - 1) * HITS_PER_PAGE)
    except QueryError as error:
        return context.html("search.html", 400, query=query, problem=str(error))
    except NotIndexed:
        return context.html("search.html", query=query)
    return context.html(
        "search.html",
        query=query,
        any_word=any_word,
        results=results,
        uncaptured=url if _NO_DOUBT.match(query) or not results.total else None,
        page=page,
        pages=-(-results.total // HITS_PER_PAGE),
        address=lambda number: context.links.page("search", q=query, any=int(any_word), page=number),
    )


def search_api(context: Context) -> Response:
    """The same JSON as `heritrix-py search --json`."""
    results = context.library.searcher.search(
        context.parameters.get("q", ""),
        context.flag("any"),
        context.number("limit", HITS_PER_PAGE, 0, MOST_HITS),
        context.number("offset", 0, 0, DEEPEST_OFFSET),
        sort=cast(Sort, context.parameters.get("sort") or "relevance"),
    )
    return context.json(results.as_json())


def trend_api(context: Context) -> Response:
    """The same JSON as `heritrix-py trend --json`, for each `q` given."""
    trends = context.library.searcher.trend(
        *context.parameters.getlist("q"),
        any_word=context.flag("any"),
        by=cast(Period, context.parameters.get("by") or "month"),
    )
    return context.json({"trends": [trend.as_json() for trend in trends]})


def _as_url(query: str) -> str | None:
    """The URL that a query would be, if it were one."""
    if not (_HAS_SCHEME.fullmatch(query) or _STARTS_WITH_HOST.fullmatch(query)):
        return None
    try:
        return from_user(query.removesuffix("*"))
    except BadInput:
        return None


def _address_for(context: Context, query: str, url: str) -> str | None:
    """Where a URL leads. Without a scheme it must be in the collection: `pg_hba.conf` is a word."""
    captures, links = context.library.captures, context.links
    certain = _HAS_SCHEME.fullmatch(query)
    if query.endswith("*"):
        return links.captures(url + "*") if certain or captures.with_prefix(url, 1) else None
    at = context.parameters.get("at")
    timestamp = pad_timestamp(at) if at else None
    if capture := captures.nearest(url, timestamp):
        return links.framed(capture.url, capture.timestamp)
    return links.framed(url, timestamp) if certain else None
