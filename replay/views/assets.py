"""Our static files."""

from starlette.requests import Request
from starlette.responses import Response

from replay.rendering.static_files import static_response


async def static_file(request: Request) -> Response:
    return static_response(request.path_params["name"])
