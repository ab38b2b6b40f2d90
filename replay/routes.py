"""Which view answers which path. Archived content has its own, quicker way in: see `app`."""

from starlette.routing import Route

from replay.views import assets, home, listings, search, web
from replay.views.context import view

ROUTES = [
    Route("/", view(home.home)),
    Route("/search", view(search.search_page)),
    Route("/api/search", view(search.search_api)),
    Route("/captures", view(listings.further_page)),
    Route("/bar", view(web.bar)),
    Route("/web/{address:path}", view(web.by_address)),
    Route("/static/{name}", assets.static_file),
]
