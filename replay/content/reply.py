"""The responses of the content service other than payloads. All carry the sandbox policy."""

from typing import Any

from starlette.responses import HTMLResponse, PlainTextResponse, Response

from replay.content.mapping import OneOrigin, TokenPaths, is_reserved
from replay.rendering.templating import render
from replay.server import policy
from replay.server.visit import Destination, Visit

# What an address gives depends on where it is going, and on what has been captured since.
_CACHING = {"cache-control": "private, no-cache", "vary": "Sec-Fetch-Dest, Upgrade-Insecure-Requests"}


class Reply:
    """Ways to answer one request for content.

    `under_token` says that it came to where pages live: under a valid token, or on an isolated origin.
    """

    def __init__(self, visit: Visit, mapping: TokenPaths | OneOrigin, under_token: bool) -> None:
        self.visit = visit
        self.mapping = mapping
        self.under_token = under_token
        self.headers = {**self._policy(), **_CACHING}

    def _policy(self) -> dict[str, str]:
        visit = self.visit
        if visit.isolation is None or visit.label is None:
            source = policy.content_source(visit.origin, visit.links.prefix)
            return policy.content_headers(source, self.under_token)
        is_foreign = is_reserved(visit.target)
        is_worker = visit.header(b"sec-fetch-dest").endswith("worker")
        isolation = visit.isolation
        return policy.isolated_headers(isolation.wildcard, isolation.app_origin, is_worker or not is_foreign)

    @property
    def own_paths(self) -> TokenPaths | OneOrigin:
        """Addresses of the same sort as the request's: with its token, or with none."""
        return self.mapping if self.under_token else TokenPaths(self.visit.links, None)

    def text(self, status: int, message: str) -> Response:
        return PlainTextResponse(
            f"{message}\n", status, {**self.headers, "x-content-type-options": "nosniff"}
        )

    def redirect(self, path: str, status: int = 302) -> Response:
        return Response(status_code=status, headers={**self.headers, "location": path})

    def doorway(self, path: str) -> Response:
        """Send a frame on to a token's path.

        A redirect would do so in any site's frame. This is a page, so `frame-ancestors` applies to it.
        """
        return HTMLResponse(render("doorway.html", path=path), headers=self.headers)

    def inset(self, template: str, status: int, url: str, timestamp: str | None, **values: Any) -> Response:
        """A page of ours that stands in the frame for `url`."""
        announcement = self.mapping.announcement(url, timestamp) if url else ""
        page = render(template, mapping=self.mapping, announcement=announcement, url=url, **values)
        return HTMLResponse(page, status, self.headers)

    def problem(self, status: int, heading: str, message: str) -> Response:
        if self.visit.destination is Destination.OTHER:
            return self.text(status, f"{heading}. {message}")
        return self.inset("problem.html", status, "", None, heading=heading, message=message)
