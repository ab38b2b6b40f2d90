"""Lists of captures: the versions of one URL, and the URLs under a prefix."""

from itertools import accumulate, islice

from starlette.responses import Response

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.surt import LAST_CHARACTER
from heritrix_py.web.urls import split
from replay.addresses import as_requested, read_listed
from replay.views.calendar import calendar
from replay.views.context import Context

URLS_PER_PAGE = 200
_MOST_FOLDER_LOOKUPS = 300
_CAPTURES_A_LOOKUP = 20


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
    keys = list(islice(index.keys_with_prefix(prefix, after), URLS_PER_PAGE + 1))
    shown, more = keys[:URLS_PER_PAGE], len(keys) > URLS_PER_PAGE
    folders, has_more_folders = ([], False) if after else _folders(index, prefix)
    return context.html(
        "prefix.html",
        prefix=prefix,
        crumbs=_crumbs(prefix),
        folders=folders,
        has_more_folders=has_more_folders,
        rows=[row for key in shown for row in index.spellings_of(key)],
        continued=bool(after),
        onward=context.links.page("captures", url=f"{prefix}*", after=shown[-1]) if more else None,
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
        captures = index.with_prefix(prefix, _CAPTURES_A_LOOKUP, after)
        for url in dict.fromkeys(capture.url for capture in captures):
            parts = split(as_requested(url))
            segments = parts.path.split("/")
            if len(segments) > depth + 1:
                folders.setdefault(f"{segments[depth]}/", f"{parts.origin}{'/'.join(segments[: depth + 1])}/")
        if len(captures) < _CAPTURES_A_LOOKUP:
            return list(folders.items()), False
        after = captures[-1].key
        if len(segments := after.partition("?")[0].split("/")) > depth + 1:
            after = f"{'/'.join(segments[: depth + 1])}/{LAST_CHARACTER}"
    return list(folders.items()), True


def _has_own_query(context: Context) -> bool:
    return not context.visit.target.startswith("/web/")
