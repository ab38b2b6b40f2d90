"""The replay server: search a collection and browse its captures through time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp

__all__ = ["create_app"]


def create_app(
    collection_path: str | Path,
    *,
    allowed_hosts: Sequence[str] = (),
    public_url: str | None = None,
    wildcard_domain: str | None = None,
    paths_only: bool = False,
    publish_logins: bool = False,
) -> ASGIApp:
    """Return the ASGI application that serves a collection.

    It answers to IP addresses, `localhost` and `allowed_hosts`. Behind a reverse proxy,
    `public_url` is the address that readers use, such as `https://example.org/archive/`.
    Archived sites get origins of their own under `wildcard_domain`, or else under `archive.localhost`;
    `paths_only` turns that off. With `public_url`, `wildcard_domain` or `allowed_hosts`, this process
    shows no capture that was made with a login, unless `publish_logins` is set.
    """
    # Imported here so that the commands in this package start without loading the web framework.
    from replay.app import build_app
    from replay.server.deployment import Deployment

    deployment = Deployment(allowed_hosts, public_url, wildcard_domain, paths_only)
    is_published = bool(public_url or wildcard_domain or allowed_hosts)
    return build_app(Path(collection_path), deployment, is_published and not publish_logins)
