"""OpenSearch 1.1: the description by which browsers and portals find the search, and results as RSS."""

import html
from xml.etree.ElementTree import Element, SubElement, tostring

from starlette.responses import Response

from heritrix_py.text.xml_characters import NOT_IN_XML
from heritrix_py.web.timestamps import http_date, parse_timestamp
from indexer.results import Hit
from replay.protocols.responses import document
from replay.views.choosing import asked_hits
from replay.views.context import Context

_OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"
_DESCRIPTION_TYPE = "application/opensearchdescription+xml"
_RSS_TYPE = "application/rss+xml"
_LONGEST_SHORT_NAME = 16
_LONGEST_DESCRIPTION = 1024
_MOST_ITEMS = 100


def description(context: Context) -> Response:
    library, home = context.library, context.visit.absolute(context.links.home())
    root = Element("OpenSearchDescription", xmlns=_OPENSEARCH)
    _add(root, "ShortName", library.name[:_LONGEST_SHORT_NAME])
    _add(root, "Description", (library.description or f"Search {library.name}")[:_LONGEST_DESCRIPTION])
    _add(root, "InputEncoding", "UTF-8")
    _add(root, "Url", type="text/html", template=home + "search?q={searchTerms}")
    feed = home + "search.rss?q={searchTerms}&offset={startIndex?}&limit={count?}"
    _add(root, "Url", type=_RSS_TYPE, indexOffset="0", template=feed)
    _add(root, "Url", type=_DESCRIPTION_TYPE, rel="self", template=home + "opensearch.xml")
    return document(tostring(root, "utf-8", xml_declaration=True), _DESCRIPTION_TYPE)


def results_feed(context: Context) -> Response:
    """Takes `q`, `any`, `limit`, `offset` and `sort`, as /api/search does."""
    query, any_word = context.parameters.get("q", ""), context.flag("any")
    results, limit, offset = asked_hits(context, _MOST_ITEMS)
    root = Element("rss", {"version": "2.0", "xmlns:opensearch": _OPENSEARCH})
    channel = SubElement(root, "channel")
    _add(channel, "title", f"{context.library.name}: {query}")
    _add(channel, "link", context.visit.absolute(context.links.page("search", q=query, any=int(any_word))))
    _add(channel, "description", html.escape(f"Archived pages that match {query}"))
    _add(channel, "opensearch:totalResults", str(results.total))
    _add(channel, "opensearch:startIndex", str(offset))
    _add(channel, "opensearch:itemsPerPage", str(limit))
    _add(channel, "opensearch:Query", role="request", searchTerms=query)
    for hit in results.hits:
        _add_item(channel, hit, context.visit.absolute(context.links.framed(hit.url, hit.timestamp)))
    return document(tostring(root, "utf-8", xml_declaration=True), _RSS_TYPE)


def _add_item(channel: Element, hit: Hit, address: str) -> None:
    item = SubElement(channel, "item")
    _add(item, "title", hit.title or hit.url)
    _add(item, "link", address)
    _add(item, "guid", address)
    _add(item, "pubDate", http_date(parse_timestamp(hit.timestamp)))
    # Feed readers take a description for HTML, once the XML's own escapes are undone.
    _add(item, "description", html.escape(hit.snippet))


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> None:
    cleaned = {name: NOT_IN_XML.sub(" ", value) for name, value in attributes.items()}
    SubElement(parent, tag, cleaned).text = NOT_IN_XML.sub(" ", text)
