"""The `demo` command: the whole product at work on a site that ships with it."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_plan import plan_crawl
from heritrix_py.commands.crawl_running import run_crawl
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, printable, say
from heritrix_py.errors import BadInput
from indexer.commands.index import run_index
from replay.commands.archive import no_serve_option, prose_aside, reserve_port
from replay.commands.serve import run_server, serve_options

_SPARE_FOLDER = Path("demo-collection")


@click.command()
@no_serve_option
@serve_options
@collection_option
@json_option
@click.pass_context
def demo(
    context: click.Context, collection_dir: Path, no_serve: bool, host: str, port: int, as_json: bool
) -> None:
    """Try it all on a small built-in site. Needs no internet.

    Two editions of the site are crawled and indexed. Then the site is switched off, and you search and
    browse the archive. If ./collection holds work of your own, the demo uses ./demo-collection.

    \b
    Example:
      heritrix-py demo
    """
    from replay.demo.hosting import QUERIES
    from replay.demo.recording import record_editions

    is_named = context.get_parameter_source("collection_dir") is not ParameterSource.DEFAULT
    folder = _choose_folder(collection_dir, is_named)
    with nullcontext() if no_serve else reserve_port(host, port), prose_aside(as_json):
        if record_editions(folder, partial(_crawl_edition, folder)):
            say("\nThe site is now switched off. Indexing what was captured.")
        else:
            say(f"The demo is already in {folder}.")
        report = run_index(folder)
    say("For a site of your own, start another collection: heritrix-py archive URL -c my-archive")
    if as_json:
        queries = [query for query, _ in QUERIES]
        print_json({"collection": str(folder), "index": report.as_json(), "queries": queries})
    else:
        _suggest_queries(folder, no_serve)
    if not no_serve:
        with prose_aside(as_json):
            run_server(folder, host, port)


def _choose_folder(folder: Path, is_named: bool) -> Path:
    """Captures can't be taken out of a collection, so the demo's never go among real ones."""
    from replay.demo.recording import is_free_for_demo

    if is_free_for_demo(folder):
        return folder
    if is_named or not is_free_for_demo(_SPARE_FOLDER):
        raise BadInput(f"{folder} is a collection of your own. Give the demo a new folder with -c.")
    say(f"{folder} is a collection of your own, so the demo uses {_SPARE_FOLDER}.")
    return _SPARE_FOLDER


def _crawl_edition(folder: Path, url: str, edition: str) -> None:
    say(f"\nCrawling the {edition} edition of the Tarnsey Observatory's site, at {url}")
    run_crawl(plan_crawl(folder, [url], job="demo", new=True, delay=0, no_offsite=True))


def _suggest_queries(folder: Path, as_commands: bool) -> None:
    from replay.demo.hosting import QUERIES

    click.echo("\nSearches to try:")
    for query, remark in QUERIES:
        line = command_line("search", folder, query) if as_commands else f"{query:<24}{remark}"
        click.echo(f"  {printable(line)}")
    click.echo(f"To browse it: {printable(command_line('serve', folder))}" if as_commands else "")
