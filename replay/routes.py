"""Which view answers which path. Archived content has its own, quicker way in: see `app`."""

from starlette.routing import Route

from replay.protocols import cdx, negotiation, notices, opensearch, status
from replay.rendering.static_files import static_file
from replay.views import (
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
    # Routes are tried in turn, and programs ask this one thousands of times a second.
    Route("/cdx", cdx.endpoint),
    # Finding pages
    Route("/", view(home.home)),
    Route("/search", view(search.search_page, "search")),
    Route("/help", view(search.syntax_page)),
    Route("/trend", view(trends.trend_page, "search")),
    Route("/export", view(downloads.export_results, "search")),
    # One URL or capture. The first of the paths under /web/ that fits is taken.
    Route("/web/timemap/link/{url:path}", view(negotiation.timemap)),
    Route("/web/timemap/json/{url:path}", view(negotiation.timemap_of_lines)),
    Route("/web/timemap/cdxj/{url:path}", view(negotiation.timemap_of_lines)),
    Route("/web/cdx", cdx.endpoint),
    Route("/web/{url:undated}", view(negotiation.timegate)),
    Route("/web/{address:path}", view(web.by_address)),
    Route("/bar", view(web.bar)),
    Route("/captures", view(listings.further_page)),
    Route("/read", view(reader.read, "texts")),
    Route("/compare", view(compare.versions, "texts")),
    Route("/provenance", view(provenance.provenance)),
    Route("/screenshot", view(screenshots.screenshot)),
    # Crawls
    Route("/jobs", view(jobs.jobs)),
    Route("/jobs/report", view(jobs.report)),
    Route("/changes", view(changes.changes, "changes")),
    # For programs
    Route("/api/search", view(search.search_api, "search")),
    Route("/api/trend", view(trends.trend_api, "search")),
    Route("/health", view(status.health)),
    Route("/missing.txt", view(status.missing_seeds)),
    Route("/notices.atom", view(notices.feed)),
    Route("/opensearch.xml", view(opensearch.description)),
    Route("/search.rss", view(opensearch.results_feed, "search")),
    Route("/static/{name}", static_file),
]
