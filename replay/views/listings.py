"""Lists of captures: the versions of one URL, and the URLs under a prefix."""

from collections import Counter
from itertools import accumulate, groupby

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.urls import split
from replay.addresses import as_requested, read_listed
from replay.views.calendar import calendar
from replay.views.context import Context

URLS_PER_PAGE = 200
_CAPTURES_READ = 5000
_MOST_FOLDER_LOOKUPS = 60
_PAST_EVERY_KEY = "\U0010ffff"


def further_page(context: Context) -> Response:
    """Pages after the first have a route of their own: under /web/ the query belongs to the archived URL."""
    return listing(context, read_listed(context.parameters.get("url", "")))


def listing(context: Context, url: str) -> Response:
    """The versions of `url`, or the URLs that start with it if it ends in `*`."""
    if url.endswith("*"):
        return _under_prefix(context, url.removesuffix("*"))
    return calendar(context, url, _has_own_query(context))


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
    folders, has_more_folders = ([], False) if after else _folders(index, prefix)
    return context.html(
        "prefix.html",
        prefix=prefix,
        crumbs=_crumbs(prefix),
        folders=folders,
        has_more_folders=has_more_folders,
        rows=[row for some in shown for row in _by_url(some)],
        continued=bool(after),
        onward=context.links.page("captures", url=f"{prefix}*", after=shown[-1][0].key) if more else None,
    )


def _crumbs(prefix: str) -> list[tuple[str, str]]:
    """Each part of a prefix, with the prefix that ends there."""
    parts = split(prefix)
    *folders, rest = parts.path.split("/")[1:]
    rest += parts.target.removeprefix(parts.path)
    names = [f"{parts.origin}/", *(f"{folder}/" for folder in folders), *filter(None, [rest])]
    return list(zip(names, accumulate(names), strict=True))


def _folders(index: CaptureIndex, prefix: str) -> tuple[list[tuple[str, str]], bool]:
    """The name and address of the folders just below a prefix, and whether there may be more.

    Each look-up skips the rest of the folder in which the last one ended, so their sizes don't matter.
    """
    depth = split(prefix).path.count("/")
    folders: dict[str, str] = {}
    after = ""
    for _ in range(_MOST_FOLDER_LOOKUPS):
        captures = index.with_prefix(prefix, URLS_PER_PAGE, after)
        for url in dict.fromkeys(capture.url for capture in captures):
            parts = split(as_requested(url))
            segments = parts.path.split("/")
            if len(segments) > depth + 1:
                folders.setdefault(f"{segments[depth]}/", f"{parts.origin}{'/'.join(segments[: depth + 1])}/")
        if len(captures) < URLS_PER_PAGE:
            return list(folders.items()), False
        after = captures[-1].key
        if len(segments := after.partition("?")[0].split("/")) > depth + 1:
            after = f"{'/'.join(segments[: depth + 1])}/{_PAST_EVERY_KEY}"
    return list(folders.items()), True


def _by_url(captures: list[Capture]) -> list[tuple[Capture, int]]:
    """The latest capture of each spelling of a key, and how many it has."""
    latest = {capture.url: capture for capture in captures}
    counts = Counter(capture.url for capture in captures)
    return [(capture, counts[url]) for url, capture in latest.items()]


def _has_own_query(context: Context) -> bool:
    return not context.visit.target.startswith("/web/")
