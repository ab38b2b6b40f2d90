"""Which view answers which path. Archived content has its own, quicker way in: see `app`."""

from starlette.routing import Route

from replay.protocols import cdx, negotiation, notices, opensearch, status
from replay.views import (
    assets,
    changes,
    compare,
    downloads,
    home,
    jobs,
    listings,
    provenance,
    reader,
    screenshots,
    search,
    trends,
    web,
)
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
    Route("/cdx", cdx.endpoint),
    Route("/health", view(status.health)),
    Route("/missing.txt", view(status.missing_seeds)),
    Route("/opensearch.xml", view(opensearch.description)),
    Route("/search.rss", view(opensearch.results_feed)),
    Route("/web/timemap/link/{url:path}", view(negotiation.timemap)),
    Route("/web/{url:undated}", view(negotiation.timegate)),
    Route("/read", view(reader.read)),
    Route("/compare", view(compare.versions)),
    Route("/provenance", view(provenance.provenance)),
    Route("/jobs", view(jobs.jobs)),
    Route("/jobs/report", view(jobs.report)),
    Route("/notices.atom", view(notices.feed)),
    Route("/changes", view(changes.changes)),
    Route("/screenshot", view(screenshots.screenshot)),
    Route("/web/{address:path}", view(web.by_address)),
    Route("/static/{name}", assets.static_file),
]
