"""The pictures that a browser took of pages as it captured them."""

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.renderings import renderings_of
from replay.views.context import Context

_LARGEST = 16 << 20
_HEADERS = {
    "x-content-type-options": "nosniff",
    "content-security-policy": "sandbox",
    "cross-origin-resource-policy": "same-origin",
}


def screenshot_address(context: Context, url: str, timestamp: str) -> str | None:
    """Where the picture of a capture is served, if it has one."""
    picture = _picture(context, url, timestamp)
    return context.links.page("screenshot", url=url, at=timestamp) if picture else None


def screenshot(context: Context) -> Response:
    """The picture of the capture of `url` that is nearest to `at`."""
    if picture := _picture(context, context.parameters.get("url", ""), context.parameters.get("at")):
        try:
            body = load_content(context.library.captures, picture).read(_LARGEST)
        except UnreadableCapture:
            return context.json({"error": "The screenshot's record can't be read."}, 404)
        return Response(body, headers=_HEADERS, media_type="image/jpeg")
    return context.json({"error": "This capture has no screenshot."}, 404)


def _picture(context: Context, url: str, timestamp: str | None) -> Capture | None:
    captures = context.library.captures
    page = captures.nearest(url, timestamp)
    return renderings_of(captures, page).screenshot if page else None
