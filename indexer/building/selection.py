"""Which captures should be searchable, and which payload each one stands for."""

from dataclasses import replace
from typing import NamedTuple, Self

from heritrix_py.archive.capture import Capture
from heritrix_py.web.media import is_css, is_script
from heritrix_py.web.urls import resolve

_NEVER_TEXT = (
    "image/",
    "audio/",
    "video/",
    "font/",
    "application/font",
    "application/x-font",
    "application/vnd.ms-fontobject",
    "application/wasm",
)
_UNLABELLED = "application/octet-stream"
# Servers often have no type for these.
_FONTS_AND_ICONS = (".ttf", ".otf", ".woff", ".woff2", ".eot", ".ico", ".cur")
_NO_CONTENT = (204, 205)
_NOT_MODIFIED = 304


class Chosen(NamedTuple):
    """A capture that should be searchable, and the one that stores its payload: itself, unless a revisit."""

    capture: Capture
    holder: Capture
    url: str
    """In standard form."""

    @classmethod
    def of(cls, capture: Capture, holder: Capture) -> Self:
        # Other crawlers record a URL as it was typed: `http://Example.org:80` is `http://example.org/`.
        return cls(capture, holder, resolve(capture.url) or capture.url)

    @property
    def payload_key(self) -> tuple[str, str]:
        """The URL and what identifies the payload. A cut payload may carry the digest of the whole."""
        holder = self.holder
        is_known = holder.digest and not holder.truncated
        return self.url, holder.digest if is_known else self.own_name

    @property
    def own_name(self) -> str:
        """What identifies the payload when its digest can't be trusted."""
        return f"capture:{self.holder.id}"


def may_be_document(capture: Capture) -> bool:
    """Whether the capture index alone leaves open that this is a page or file that a reader would look for.

    A revisit may have no status or type of its own, so ask again once it is `completed_by` its original.
    """
    scheme, _, rest = capture.url.partition("://")
    if scheme.lower() not in ("http", "https") or rest.partition("/")[2] == "robots.txt":
        return False
    if capture.method != "GET" or capture.interstitial:
        return False
    status = capture.status or 200
    if capture.kind == "revisit" and status == _NOT_MODIFIED:
        return True
    if not 200 <= status < 300 or status in _NO_CONTENT:
        return False
    media_type = capture.media_type
    if media_type == _UNLABELLED and rest.partition("?")[0].lower().endswith(_FONTS_AND_ICONS):
        return False
    return not (media_type.startswith(_NEVER_TEXT) or is_css(media_type) or is_script(media_type))


def completed_by(revisit: Capture, original: Capture) -> Capture:
    """A revisit with the status and the type that a reader would get."""
    status = original.status if revisit.status in (0, _NOT_MODIFIED) else revisit.status
    return replace(
        revisit, kind=original.kind, status=status, media_type=revisit.media_type or original.media_type
    )
