"""The collection's home page."""

from starlette.responses import Response

from heritrix_py.errors import HeritrixError
from replay.finding.histograms import captures_over_time
from replay.lookup.entrances import entrances
from replay.views.context import Context

SITES_PER_PAGE = 12


def home(context: Context) -> Response:
    """The search box, a card for each site, and the captures over time."""
    captures = context.library.captures
    overview, months = captures.overview(), captures.months()
    page, pages, some = context.paging(overview.sites, SITES_PER_PAGE)
    shown = captures.sites(SITES_PER_PAGE, some.start)
    return context.html(
        "home.html",
        overview=overview,
        captures=sum(month.captures for month in months),
        months=len(months),
        histogram=captures_over_time(months),
        cards=[(site, entrances(captures, site)) for site in shown],
        searchable=_is_indexed(context),
        page=page,
        pages=pages,
        address=lambda number: context.links.page("", page=number) + "#sites",
    )


def _is_indexed(context: Context) -> bool:
    try:
        return context.library.is_searchable()
    except HeritrixError:
        return True  # a search will say what is wrong; pages can still be browsed
