"""The ASGI application: checks the host, then hands a request to the content service or to a view."""

from collections.abc import Awaitable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from heritrix_py.archive.access import withhold_logins
from heritrix_py.archive.collection import Collection
from replay.addresses import is_content
from replay.content.mapping import TOKEN_FOLDER
from replay.content.service import content_response
from replay.library import Library
from replay.rendering.static_files import load_static_files
from replay.routes import ROUTES
from replay.server.deployment import Deployment
from replay.server.pools import make_pools
from replay.server.streams import DisconnectWatch
from replay.server.visit import Visit, read_body, read_visit
from replay.views import problems

_UNKNOWN_HOST = (
    "This archive does not answer to that host name.\n"
    "If it is yours, start the server with --allow-host NAME or --public-url URL.\n"
)
_TOO_LARGE = "The body of a request to the archive may be 1 MB at most.\n"


def build_app(collection_path: Path, deployment: Deployment, hides_logins: bool = False) -> ASGIApp:
    """See `replay.create_app`."""
    if hides_logins:
        withhold_logins(Collection.open(collection_path))
    library = Library(collection_path)
    views = Starlette(routes=ROUTES, exception_handlers=problems.HANDLERS)
    views.router.redirect_slashes = False  # it would build its redirects from the proxy's Host header
    pools, disconnects = make_pools(), DisconnectWatch()
    load_static_files()

    async def content(visit: Visit, scope: Scope, receive: Receive, send: Send) -> None:
        response = await pools["content"].run(content_response, library, visit)
        await response(scope, receive, send)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await views(scope, receive, send)
        visit, scope = read_visit(scope, deployment), {**scope, "pools": pools}
        answer: Awaitable[None]
        if not deployment.answers_to(visit.host):
            answer = PlainTextResponse(_UNKNOWN_HOST, 400)(scope, receive, send)
        elif visit.label or visit.target.startswith(TOKEN_FOLDER) or is_content(visit.target):
            # Most requests are for content, so it skips the framework's routing and middleware.
            body = b"" if visit.method in ("GET", "HEAD") else await read_body(receive)
            if body is None:
                answer = PlainTextResponse(_TOO_LARGE, 413, {"connection": "close"})(scope, receive, send)
            else:
                answer = content(replace(visit, body=body) if body else visit, scope, receive, send)
        else:
            path = unquote(visit.target.partition("?")[0]).replace("\n", "%0A")
            scope |= {"path": path, "root_path": "", "library": library, "visit": visit}
            answer = views(scope, receive, send)
        return await disconnects.run(answer, receive)

    return app
