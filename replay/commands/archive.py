"""The `archive` command: crawl, index and serve in one step."""

import os
import shlex
import subprocess
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import click

from heritrix_py.commands.crawl import crawl_options, run_crawl
from heritrix_py.commands.options import collection_option
from heritrix_py.commands.output import say
from indexer.commands.index import run_index
from replay.commands.serve import run_server, serve_options

no_serve_option = click.option("--no-serve", is_flag=True, help="Stop after indexing.")


@click.command()
@click.argument("urls", nargs=-1, metavar="URL...")
@collection_option
@crawl_options
@no_serve_option
@serve_options
def archive(
    collection_dir: Path, urls: tuple[str, ...], no_serve: bool, host: str, port: int, **options: Any
) -> None:
    """Crawl sites, index them, and serve the result.

    This is `crawl`, `index` and `serve` in a row. Ctrl-C stops it, and the same command resumes it.

    \b
    Example:
      heritrix-py archive https://example.org/docs/ --max-pages 100
    """
    with nullcontext() if no_serve else reserve_port(host, port):
        run_crawl(collection_dir, urls, **options)
        run_index(collection_dir)
    if no_serve:
        say(f"To browse it: {command_line('serve', collection_dir)}")
    else:
        run_server(collection_dir, host, port)


def reserve_port(host: str, port: int) -> AbstractContextManager[object]:
    """Hold the server's port, so that a busy one is reported before a crawl and not hours later."""
    from replay.listening import listen

    return listen(host, port)


def command_line(command: str, collection_dir: Path, *arguments: str) -> str:
    """A command for the user to paste, quoted for this system's shell."""
    where = [] if collection_dir == Path("collection") else ["-c", str(collection_dir)]
    words = ["heritrix-py", command, *where, *arguments]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
