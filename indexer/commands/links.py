"""The `links` command."""

from __future__ import annotations

import io
import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import counted, print_json, printable, say
from heritrix_py.errors import HeritrixError

if TYPE_CHECKING:
    from indexer.links.graph import Graph
    from indexer.links.standings import Measure

_DEFAULT_TOP = 20
_DEFAULT_INLINKS = 50


@click.command()
@click.argument("url", required=False)
@click.option("--top", type=click.Choice(["pages", "hosts"]), help="List the best-linked pages or hosts.")
@click.option(
    "--by",
    type=click.Choice(["pagerank", "trust"]),
    help="What --top ranks by. Trust flows from the crawls' seeds.  [default: pagerank]",
)
@click.option(
    "--limit",
    type=whole_number(0),
    metavar="N",
    help=f"How many to list.  [default: {_DEFAULT_TOP} with --top; {_DEFAULT_INLINKS} inlinks, all as JSON]",
)
@click.option("--export", "form", type=click.Choice(["csv", "gexf"]), help="Write the whole graph.")
@click.option("-o", "--output", metavar="PATH", help='Where --export writes; "-" is stdout.')
@click.option("--force", is_flag=True, help="Replace the file at PATH, unless it is the collection's.")
@collection_option
@json_option
def links(
    url: str | None,
    top: str | None,
    by: Measure | None,
    limit: int | None,
    form: str | None,
    output: str | None,
    force: bool,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Show who links to a page, rank pages and hosts, or export the link graph.

    \b
    Examples:
      heritrix-py links https://example.org/tides.html
      heritrix-py links --top hosts --by trust
      heritrix-py links --export gexf -o graph.gexf
    """
    if sum(choice is not None for choice in (url, top, form)) != 1:
        raise click.UsageError("Give one of these: a URL, --top or --export.")
    if by and not top:
        raise click.UsageError("--by goes with --top.")
    if bool(form) != bool(output):
        raise click.UsageError("--export and -o PATH go together.")
    if form and limit is not None:
        raise click.UsageError("--export writes the whole graph. Leave out --limit.")
    if output == "-" and as_json:
        raise click.UsageError('--json and "-o -" would both write to stdout. Give -o a path.')
    from indexer.commands.caveats import warn_if_behind

    graph = _open_graph(collection_dir)
    warn_if_behind(collection_dir)
    if url is not None:
        _show_inlinks(graph, url, limit, as_json)
    elif top:
        _show_top(graph, top, by or "pagerank", _DEFAULT_TOP if limit is None else limit, as_json)
    elif form and output:
        count = _export(graph, form, output, force, collection_dir)
        if as_json:
            print_json({"format": form, "path": output, "links": count})
        else:
            say(f"Exported {counted(count, 'link')} to {'stdout' if output == '-' else output}.")


def _open_graph(collection_dir: Path) -> Graph:
    from contextlib import closing

    from heritrix_py.command_lines import command_line
    from indexer.errors import NotIndexed
    from indexer.links.graph import Graph
    from indexer.searching.snapshots import Snapshots

    with closing(Snapshots(collection_dir)) as snapshots:
        if found := snapshots.read(lambda snapshot: snapshot.commit.links):
            return Graph(found)
    command = command_line("index", collection_dir)
    raise NotIndexed(f'The collection at {collection_dir} has no link graph yet. Run "{command}".')


def _show_inlinks(graph: Graph, typed: str, limit: int | None, as_json: bool) -> None:
    from heritrix_py.web.urls import from_user

    url = from_user(typed)
    page = graph.page(url)
    if page is None:
        raise HeritrixError(f"{url} is not in the index, and no indexed page links to it.")
    shown = graph.links_to(url, _DEFAULT_INLINKS if limit is None and not as_json else limit)
    if as_json:
        listed = [{"url": link.source.url, "anchors": link.anchors} for link in shown]
        print_json(page._asdict() | {"total": page.inlinks, "inlinks": listed})
        return
    lines = [
        page.url + ("" if page.indexed else "  (not in the index)"),
        f"Linked from {counted(page.inlinks, 'page')}. PageRank {page.pagerank:.4%}, trust {page.trust:.4%}.",
    ]
    for link in shown:
        lines += ["", link.source.url, *(f'  "{anchor}"' for anchor in link.anchors)]
    if len(shown) < page.inlinks:
        lines += ["", f"And {page.inlinks - len(shown):,} more. --limit {page.inlinks} shows all."]
    click.echo(printable("\n".join(lines)))


def _show_top(graph: Graph, what: str, by: Measure, limit: int, as_json: bool) -> None:
    if what == "pages":
        rows = [page._asdict() for page in graph.top_pages(by, limit)]
        name, count, headings = "url", "inlinks", "Inlinks  Page"
    else:
        rows = [host._asdict() for host in graph.top_hosts(by, limit)]
        name, count, headings = "host", "pages", "  Pages  Host"
    if as_json:
        print_json({"by": by, what: rows})
        return
    click.echo(f" PageRank      Trust  {headings}")
    for row in rows:
        click.echo(printable(f"{row['pagerank']:9.4%}  {row['trust']:9.4%}  {row[count]:7,}  {row[name]}"))


def _export(graph: Graph, form: str, output: str, force: bool, collection_dir: Path) -> int:
    from heritrix_py.archive.collection import Collection
    from heritrix_py.storage.files import new_file
    from indexer.exporting.destinations import check_file

    if output == "-":
        return _write(graph, form, sys.stdout.buffer)
    check_file(Collection.open(collection_dir), output, f".{form}", force)
    with new_file(Path(os.path.realpath(output)), replace=True, is_large=True) as file:
        return _write(graph, form, file)


def _write(graph: Graph, form: str, file: IO[bytes]) -> int:
    from indexer.links.exporting import write_edge_list, write_gexf

    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        return (write_edge_list if form == "csv" else write_gexf)(graph, text)
    finally:
        text.detach()
