"""The `serve` command."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from heritrix_py.commands.options import collection_option
from heritrix_py.commands.output import printable, say, warn

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8080

Command = TypeVar("Command", bound=Callable[..., Any])


def serve_options(command: Command) -> Command:
    """Add `--host` and `--port`, for every command that ends by serving."""
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=DEFAULT_PORT,
        show_default=True,
        metavar="PORT",
        help="The port to listen on; 0 picks a free one.",
    )
    host = click.option(
        "--host",
        default=DEFAULT_HOST,
        show_default=True,
        metavar="HOST",
        help="The address to listen on; 0.0.0.0 lets other machines in.",
    )
    return host(port(command))


def run_server(
    collection_dir: str | Path,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    *,
    allowed_hosts: Sequence[str] = (),
    public_url: str | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serve a collection until interrupted. `on_ready` is given the address once it is listening."""
    from replay import create_app, listening

    app = create_app(collection_dir, allowed_hosts=[host, *allowed_hosts], public_url=public_url)
    with listening.listen(host, port) as listener:
        address = listening.address_of(listener)
        if not listening.is_loopback(listener):
            warn("Anyone who can reach this machine can read the whole collection: there is no password.")
        click.echo(f"Serving {printable(str(collection_dir))} at {address}")
        if on_ready:
            on_ready(address)
        say("Press Ctrl-C to stop.")
        listening.serve_forever(app, listener)


@click.command()
@collection_option
@serve_options
@click.option(
    "--public-url",
    metavar="URL",
    help="The address that readers use through a reverse proxy, such as https://example.org/archive/.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="Answer to this host name, as well as to localhost and IP addresses. May be repeated.",
)
def serve(
    collection_dir: Path, host: str, port: int, public_url: str | None, allowed_hosts: tuple[str, ...]
) -> None:
    """Search and browse a collection in your web browser.

    \b
    Example:
      heritrix-py serve -c my-collection --port 8090
    """
    run_server(collection_dir, host, port, allowed_hosts=allowed_hosts, public_url=public_url)
