"""What every view is given: the request, the collection, and ways to answer."""

from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from heritrix_py.errors import BadInput
from replay.addresses import Links
from replay.content.mapping import Origins, TokenPaths
from replay.library import Library
from replay.rendering.templating import render
from replay.server import policy
from replay.server.pools import PoolName
from replay.server.visit import Visit


class Context:
    """One request to a view. Its responses carry the app's security headers."""

    def __init__(self, request: Request) -> None:
        self.parameters = request.query_params
        self.library: Library = request.scope["library"]
        self.visit: Visit = request.scope["visit"]
        self.links: Links = self.visit.links

    @property
    def _headers(self) -> dict[str, str]:
        source = policy.content_source(self.visit.origin, self.links.prefix)
        if self.visit.isolation:
            source = self.visit.isolation.wildcard
        return {**policy.app_headers(source), "cache-control": "no-cache"}

    def mapping(self) -> TokenPaths | Origins:
        """The addresses at which this reader's browser can load archived content."""
        if self.visit.isolation:
            return Origins(self.visit.isolation, self.library.origins)
        return TokenPaths(self.links, self.library.tokens.current())

    def number(self, name: str, default: int, lowest: int, highest: int) -> int:
        """A whole-number parameter. Raises BadInput."""
        text = self.parameters.get(name, "").strip()
        if not text:
            return default
        if text.isascii() and text.isdigit() and len(text) < 20 and lowest <= int(text) <= highest:
            return int(text)
        raise BadInput(f'"{name}" must be a whole number from {lowest:,} to {highest:,}.')

    def paging(self, total: int, size: int) -> tuple[int, int, slice]:
        """For a list of `total` items: the page asked for, how many there are, and that page's part."""
        pages = max(1, -(-total // size))
        page = self.number("page", 1, 1, pages)
        return page, pages, slice((page - 1) * size, page * size)

    def flag(self, name: str) -> bool:
        return self.parameters.get(name, "").lower() not in ("", "0", "false", "no", "off")

    def html(self, template: str, status: int = 200, **values: Any) -> Response:
        page = render(template, links=self.links, library=self.library, **values)
        return HTMLResponse(page, status, self._headers)

    def json(self, value: object, status: int = 200) -> Response:
        return JSONResponse(value, status, self._headers)

    def redirect(self, path: str) -> Response:
        return Response(status_code=302, headers={**self._headers, "location": path})


def view(
    function: Callable[[Context], Response], pool: PoolName = "pages"
) -> Callable[[Request], Awaitable[Response]]:
    """Make an endpoint of a view. It runs on a thread of the pool, and may be stopped or started again."""

    async def endpoint(request: Request) -> Response:
        response: Response = await request.scope["pools"][pool].run(function, Context(request))
        return response

    return endpoint
