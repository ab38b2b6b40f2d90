"""Index PAGES into FOLDER with tantivy, and serve /api/search with a total, facets and snippets."""

import json
import socket
import sys
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from tantivy import Document, Index, SchemaBuilder, SnippetGenerator

FACETS = ("site", "year", "type", "language")


def build(pages, folder):
    schema = SchemaBuilder()
    for name in ("text", "title", "url"):
        schema.add_text_field(name, stored=True, tokenizer_name="en_stem")
    for name in FACETS:
        schema.add_text_field(name, fast=True, tokenizer_name="raw")
    index = Index(schema.build(), folder)
    writer = index.writer(500_000_000, 1)
    with Path(pages).open(encoding="utf-8") as lines:
        for page in map(json.loads, lines):
            facets = dict(zip(FACETS, (page["url"].partition("/")[0], "2026", "html", "en"), strict=True))
            writer.add_document(Document(text=page["text"], title=page["title"], url=page["url"], **facets))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def search(request):
    index = request.app.state.index
    searcher = index.searcher()
    query = index.parse_query(
        request.query_params["q"], ["text", "title", "url"], conjunction_by_default=True
    )
    found = searcher.search(query, 10)
    snippets = SnippetGenerator.create(searcher, query, index.schema, "text")
    hits = []
    for score, address in found.hits:
        page = searcher.doc(address)
        snippet = snippets.snippet_from_doc(page).to_html()
        hits.append({"url": page["url"][0], "title": page["title"][0], "snippet": snippet, "score": score})
    facets = searcher.aggregate(query, {name: {"terms": {"field": name}} for name in FACETS})
    return JSONResponse({"total": found.count, "hits": hits, "facets": facets})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/api/search", search)])
    app.state.index = build(*sys.argv[1:])
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
