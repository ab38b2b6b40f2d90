"""The collection's home page."""

from starlette.responses import Response

from heritrix_py.errors import HeritrixError
from indexer import NotIndexed
from replay.entrances import entrances
from replay.views.context import Context

SITES_PER_PAGE = 24


def home(context: Context) -> Response:
    """The search box, and a card for each site."""
    captures = context.library.captures
    sites = captures.sites()
    pages = max(1, -(-len(sites) // SITES_PER_PAGE))
    page = context.number("page", 1, 1, pages)
    shown = sites[(page - 1) * SITES_PER_PAGE :][:SITES_PER_PAGE]
    return context.html(
        "home.html",
        sites=sites,
        cards=[(site, entrances(captures, site)) for site in shown],
        searchable=_is_indexed(context),
        page=page,
        pages=pages,
        address=lambda number: context.links.page("", page=number),
    )


def _is_indexed(context: Context) -> bool:
    try:
        context.library.searcher.search("archive", limit=0)
    except NotIndexed:
        return False
    except HeritrixError:
        pass  # a search will say what is wrong; pages can still be browsed
    return True
