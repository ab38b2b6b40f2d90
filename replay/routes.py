"""Which view answers which path. Archived content has its own, quicker way in: see `app`."""

from starlette.routing import Route

from replay.views import assets, downloads, home, listings, search, trends, web
from replay.views.context import view

ROUTES = [
    Route("/", view(home.home)),
    Route("/search", view(search.search_page)),
    Route("/api/search", view(search.search_api)),
    Route("/captures", view(listings.further_page)),
    Route("/bar", view(web.bar)),
    Route("/api/trend", view(search.trend_api)),
    Route("/help", view(search.syntax_page)),
    Route("/trend", view(trends.trend_page)),
    Route("/export", view(downloads.export_results)),
    Route("/web/{address:path}", view(web.by_address)),
    Route("/static/{name}", assets.static_file),
]
