"""The style sheet, scripts and icon: few and small, so they are served from memory."""

from functools import cache
from pathlib import Path
from zlib import crc32

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Links carry the file's version, so a browser may keep it for good.
HEADERS = {"cache-control": "max-age=31536000, immutable", "x-content-type-options": "nosniff"}


@cache
def load_static_files() -> dict[str, bytes]:
    folder = Path(__file__).parent.with_name("static")
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in _MEDIA_TYPES}


def static_bytes(name: str) -> bytes:
    return load_static_files()[name]


@cache
def version_of(name: str) -> str:
    """A label that changes with the file's content."""
    return f"{crc32(static_bytes(name)):08x}"


async def static_file(request: Request) -> Response:
    """The endpoint for /static/."""
    return static_response(request.path_params["name"])


def static_response(name: str) -> Response:
    """The file of that name, or a 404."""
    if name not in load_static_files():
        return PlainTextResponse("There is no such file.\n", 404)
    return Response(static_bytes(name), headers=HEADERS, media_type=_MEDIA_TYPES[Path(name).suffix])
