"""Lists of captures: the versions of one URL, and the URLs under a prefix."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.web.urls import split
from replay.addresses import read_listed
from replay.views.context import Context
from replay.views.missing import not_captured

VERSIONS_PER_PAGE = 200
URLS_PER_PAGE = 200
_CAPTURES_READ = 5000


def further_page(context: Context) -> Response:
    """Pages after the first have a route of their own: under /web/ the query belongs to the archived URL."""
    return listing(context, read_listed(context.parameters.get("url", "")))


def listing(context: Context, url: str) -> Response:
    """The versions of `url`, or the URLs that start with it if it ends in `*`."""
    return _under_prefix(context, url.removesuffix("*")) if url.endswith("*") else _versions(context, url)


def _versions(context: Context, url: str) -> Response:
    captures = context.library.captures.of_url(url)
    if not captures:
        return not_captured(context, url)
    pages = -(-len(captures) // VERSIONS_PER_PAGE)
    page = context.number("page", 1, 1, pages) if _has_own_query(context) else 1
    rows = list(_with_changes(captures))[::-1][(page - 1) * VERSIONS_PER_PAGE :][:VERSIONS_PER_PAGE]
    parts = split(url)
    return context.html(
        "captures.html",
        url=url,
        folder=f"{parts.origin}{parts.path.rpartition('/')[0]}/",
        total=len(captures),
        first=captures[0].timestamp,
        last=captures[-1].timestamp,
        years=[(year, list(some)) for year, some in groupby(rows, lambda row: row[0].timestamp[:4])],
        page=page,
        pages=pages,
        address=lambda number: context.links.page("captures", url=url, page=number),
    )


def _with_changes(captures: list[Capture]) -> Iterator[tuple[Capture, str]]:
    """Each capture, with how its payload compares with the last good one's."""
    digest = None
    for capture in captures:
        yield capture, "first" if digest is None else "same" if capture.digest == digest else "changed"
        if not capture.redirect and capture.status < 400:
            digest = capture.digest


def _under_prefix(context: Context, prefix: str) -> Response:
    index = context.library.captures
    after = context.parameters.get("after", "") if _has_own_query(context) else ""
    captures = index.with_prefix(prefix, _CAPTURES_READ, after)
    by_key = [list(some) for _, some in groupby(captures, lambda capture: capture.key)]
    cut_short = len(captures) == _CAPTURES_READ
    if cut_short:
        # The limit fell among the last key's captures, so that key is left to the next page or read in full.
        by_key = by_key[:-1] or [index.of_url(captures[0].url)]
    shown = by_key[:URLS_PER_PAGE]
    more = cut_short or len(by_key) > len(shown)
    return context.html(
        "prefix.html",
        prefix=prefix,
        rows=[row for some in shown for row in _by_url(some)],
        continued=bool(after),
        onward=context.links.page("captures", url=f"{prefix}*", after=shown[-1][0].key) if more else None,
    )


def _by_url(captures: list[Capture]) -> list[tuple[Capture, int]]:
    """The latest capture of each spelling of a key, and how many it has."""
    latest = {capture.url: capture for capture in captures}
    counts = Counter(capture.url for capture in captures)
    return [(capture, counts[url]) for url, capture in latest.items()]


def _has_own_query(context: Context) -> bool:
    return not context.visit.target.startswith("/web/")
