"""The `archive` command: crawl, index and serve in one step."""

import dataclasses
import sys
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_options import crawl_options, dry_run_option
from heritrix_py.commands.crawl_plan import plan_crawl, rehearse
from heritrix_py.commands.crawl_running import require_whole, run_crawl, suggest_more
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, say
from indexer.commands.index import run_index
from replay.commands.serve import run_server, serve_options

no_serve_option = click.option("--no-serve", is_flag=True, help="Stop after indexing.")


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@crawl_options
@dry_run_option
@no_serve_option
@serve_options
@collection_option
@json_option
def archive(
    collection_dir: Path,
    urls: tuple[str, ...],
    dry_run: bool,
    no_serve: bool,
    host: str,
    port: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Crawl sites, index them, and serve the result.

    This is "crawl", "index" and "serve" in a row. Ctrl-C stops it, and the same command resumes it.

    \b
    Example:
      heritrix-py archive https://example.org/docs/ --max-pages 100
    """
    plan = plan_crawl(collection_dir, urls, **options)
    if dry_run:
        rehearse(plan, as_json)
        return
    with nullcontext() if no_serve else reserve_port(host, port), prose_aside(as_json):
        summary = run_crawl(plan)
        report = run_index(collection_dir)
    if as_json:
        print_json({"crawl": dataclasses.asdict(summary), "index": report.as_json()})
    suggest_more(plan, summary)
    if no_serve or summary.incomplete:
        say(f"To browse it: {command_line('serve', collection_dir)}")
        require_whole(summary)
    else:
        with prose_aside(as_json):
            run_server(collection_dir, host, port)


def prose_aside(as_json: bool) -> AbstractContextManager[object]:
    """With --json, send what the steps print to stderr, so that stdout holds one JSON document."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def reserve_port(host: str, port: int) -> AbstractContextManager[object]:
    """Hold the server's port, so that a busy one is reported before a crawl and not hours later."""
    from replay.server.listening import listen

    return listen(host, port)
