"""The `serve` command."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from heritrix_py.commands.options import Command, collection_option, whole_number
from heritrix_py.commands.output import printable, say, warn

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8080


def serve_options(command: Command) -> Command:
    """Add `--host` and `--port`, for every command that ends by serving."""
    port = click.option(
        "--port",
        type=whole_number(0, 65535),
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
    wildcard_domain: str | None = None,
    paths_only: bool = False,
    publish_logins: bool = False,
) -> None:
    """Serve a collection until interrupted."""
    from heritrix_py.archive.collection import Collection
    from indexer.commands.caveats import warn_about_absent_files, warn_if_behind
    from replay.app import build_app
    from replay.server import listening
    from replay.server.deployment import Deployment
    from replay.server.exposure import warn_about_logins

    deployment = Deployment([host, *allowed_hosts], public_url, wildcard_domain, paths_only)
    Collection.open(collection_dir)
    with listening.listen(host, port) as listener:
        address = listening.address_of(listener)
        if not listening.is_loopback(listener):
            warn("Anyone who can reach this machine can read the whole collection: there is no password.")
        is_published = bool(public_url or wildcard_domain or allowed_hosts) or not listening.is_loopback(
            listener
        )
        if is_published:
            warn_about_logins(collection_dir, publish_logins)
        app = build_app(Path(collection_dir), deployment, is_published and not publish_logins)
        warn_about_absent_files(Path(collection_dir))
        warn_if_behind(Path(collection_dir))
        click.echo(f"Serving {printable(str(collection_dir))} at {address}")
        if public_url:
            click.echo(f"Through your proxy, readers open {printable(public_url)}")
        elif isolated := listening.isolated_address_of(listener, deployment.domain):
            click.echo(f"In a browser, pages replay best at {isolated}")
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
@click.option(
    "--wildcard-domain",
    metavar="DOMAIN",
    help="Give each archived site an origin under this domain, all of whose names lead to this server.",
)
@click.option("--paths-only", is_flag=True, help="Replay under paths, never on isolated origins.")
@click.option(
    "--publish-logins", is_flag=True, help="Show other people the captures that were made with a login."
)
def serve(collection_dir: Path, host: str, port: int, **where: Any) -> None:
    """Search and browse a collection in your web browser.

    \b
    Examples:
      heritrix-py serve -c harbour --port 8090
      heritrix-py serve --public-url https://example.org/archive/
    """
    run_server(collection_dir, host, port, **where)
