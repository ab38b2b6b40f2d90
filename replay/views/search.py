"""Search results, as a page and as JSON. The search box also takes a URL."""

import re
from typing import cast

from starlette.responses import Response

from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import pad_timestamp
from heritrix_py.web.urls import from_user
from indexer import NotIndexed, Results
from indexer.results import Sort
from replay.finding.facets import facets_of, label_of
from replay.finding.histograms import hits_over_time
from replay.finding.inquiry import SORTS, Inquiry
from replay.views.choosing import DEEPEST_OFFSET, HITS_PER_PAGE, asked_hits
from replay.views.context import Context
from replay.views.screenshots import screenshot_address

MOST_HITS = 1000

_HAS_SCHEME = re.compile(r"https?://[^/\s]\S*", re.IGNORECASE)
_STARTS_WITH_HOST = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost(?=[:/]))(?::\d+)?(?:[/?#*]\S*)?")
_NO_DOUBT = re.compile(r"www\.|.*/")


def search_page(context: Context) -> Response:
    """Results for words; for a URL, a redirect to its capture."""
    inquiry = Inquiry.read(context.links, context.parameters, context.flag("any"))
    words = inquiry.words
    if not words and not inquiry.filters:
        return context.redirect(context.links.home())
    url = None if inquiry.filters else _as_url(words)
    if url and (address := _address_for(context, words, url)):
        return context.redirect(address)

    searcher = context.library.searcher
    page = context.number("page", 1, 1, DEEPEST_OFFSET // HITS_PER_PAGE)
    try:
        query = inquiry.query()
        offset = (page - 1) * HITS_PER_PAGE
        results = searcher.search(
            query, inquiry.any_word, HITS_PER_PAGE, offset, sort=cast(Sort, inquiry.sort)
        )
    except BadInput as error:
        return context.html("search.html", 400, query=words, problem=str(error))
    except NotIndexed:
        return context.html("search.html", query=words)
    return context.html(
        "search.html",
        query=words,
        whole_query=query,
        inquiry=inquiry,
        results=results,
        correction=_correction(context, inquiry, results),
        facets=facets_of(results),
        label_of=label_of,
        screenshot_of=lambda hit: screenshot_address(context, hit.url, hit.timestamp),
        sorts=SORTS,
        histogram=hits_over_time(searcher, query, inquiry.any_word, results),
        uncaptured=url if _NO_DOUBT.match(words) or not results.total else None,
        page=page,
        pages=-(-results.total // HITS_PER_PAGE),
        address=lambda number: inquiry.address(page=number),
    )


def syntax_page(context: Context) -> Response:
    """What can be typed into the search box."""
    return context.html("help.html")


def search_api(context: Context) -> Response:
    """The same JSON as `heritrix-py search --json`."""
    results, _, _ = asked_hits(context, MOST_HITS)
    return context.json(results.as_json())


def _correction(context: Context, inquiry: Inquiry, results: Results) -> str | None:
    """Another spelling of the words alone, since the facets are not the reader's to retype."""
    if results.correction and inquiry.filters and inquiry.words:
        return context.library.searcher.search(inquiry.words, inquiry.any_word, limit=0).correction
    return results.correction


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
