"""A capture's payload as a response: rewritten or untouched, whole or streamed."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote, unquote

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import Content, load_content
from heritrix_py.errors import HeritrixError
from heritrix_py.extract.documents import has_text
from heritrix_py.warc.monitor import read_monitor
from heritrix_py.web.charsets import decode_text, label_for, sniff_charset
from heritrix_py.web.media import is_css, is_html, is_script, is_xml
from heritrix_py.web.urls import split
from replay.addresses import Address, Mode, as_requested, write_moment
from replay.content import ranges
from replay.content.reply import Reply
from replay.protocols import memento
from replay.rewriting import rewrite_css, rewrite_html, rewrite_svg
from replay.rewriting.headers import rewrite_links, rewrite_refresh
from replay.server.streams import Stream, whole_body
from replay.server.visit import Destination

SMALL = 512 * 1024
"""Bodies up to this size are sent at once, and larger ones streamed."""
LARGEST_REWRITTEN = 64 * 1024 * 1024
"""Rewriting needs the whole document in memory. A larger one is sent as it is, under the same policy."""

_SVG = "image/svg+xml"
_XHTML = "application/xhtml+xml"
_IMAGES = re.compile(r"image/(?:png|jpeg|gif|webp|avif|bmp|apng|svg\+xml|x-icon|vnd\.microsoft\.icon)")
_HEADER_TEXT = re.compile(r"[!-~](?:[ -~]{0,200}[!-~])?")
# Only these archived headers are replayed: the rest, such as Set-Cookie and HSTS, would act on the app.
_REPLAYED = ("content-language", "content-range", "last-modified")


def payload_response(captures: CaptureIndex, capture: Capture, address: Address, reply: Reply) -> Response:
    """Raises HeritrixError if the record cannot be read."""
    content = load_content(captures, capture)
    payload, rest = _Payload(captures, capture, content, address, reply), content.chunks()
    start, whole = _take(rest, SMALL)
    return payload.respond(start, None if whole else rest)


def is_download(media_type: str) -> bool:
    """Whether the type is one that a sandboxed frame cannot show."""
    return not is_html(media_type) and _shown_as(media_type) == "download"


class _Payload:
    def __init__(
        self, captures: CaptureIndex, capture: Capture, content: Content, address: Address, reply: Reply
    ) -> None:
        self.captures = captures
        self.capture, self.content, self.address, self.reply = capture, content, address, reply
        self.url = as_requested(capture.url)

    def respond(self, start: bytes, rest: Iterator[bytes] | None) -> Response:
        """`rest` is None when `start` is the whole body."""
        media_type, charset = self.content.media_type, self.content.charset
        if self.address.mode is Mode.REWRITTEN:
            if self.reply.visit.destination is Destination.FRAME and not is_html(media_type):
                return self._in_a_page(start, whole=rest is None)
            if is_html(media_type) or is_css(media_type) or media_type == _SVG:
                more, whole = _take(rest or iter(()), LARGEST_REWRITTEN)
                start += more
                if whole:
                    charset = self._charset(start)
                    start, rest = self._rewrite(start, charset), None
        status = self.content.status if 200 <= self.content.status <= 599 else 200
        headers = self._headers(charset)
        if status in (204, 205, 304):
            # A 304 would answer a question that this client did not ask.
            return Response(status_code=204, headers=headers)
        if status == 206 and ranges.is_whole_file(self.content):
            status = 200
        if status != 206:
            headers.pop("content-range", None)
        return self._send(start, rest, status, headers)

    def _send(
        self, start: bytes, rest: Iterator[bytes] | None, status: int, headers: dict[str, str]
    ) -> Response:
        """The body, or the part of it that was asked for."""
        visit, wanted = self.reply.visit, None
        length = len(start) if rest is None else ranges.stored_length(self.captures, self.capture)
        if status == 200:
            headers["accept-ranges"] = "bytes"
            if ranges.asks_for_range(visit, headers.get("last-modified")):
                length = ranges.measured_length(self.captures, self.capture) if length is None else length
                wanted = ranges.wanted_bytes(visit.header(b"range"), length)
        if wanted is not None:
            if not wanted:
                return Response(None, 416, {**self.reply.headers, "content-range": f"bytes */{length}"})
            headers["content-range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{length}"
            status, length = 206, len(wanted)
        if rest is None:
            return whole_body(start[wanted.start : wanted.stop] if wanted else start, status, headers)
        if length is not None:
            headers["content-length"] = str(length)
        chunks = self._streamed(start, rest)
        if visit.method == "HEAD":
            return Stream((), status, headers)
        return Stream(ranges.cut(chunks, wanted) if wanted else chunks, status, headers)

    def _streamed(self, held: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
        """The last piece waits for the record's checksum, or damage would pass for a complete body."""
        for chunk in rest:
            yield held
            held = chunk
        if self.content.problem and not self.capture.truncated:
            # The headers have gone without saying so.
            raise HeritrixError(f"{self.url} was sent incomplete: {self.content.problem}.")
        yield held

    def _charset(self, body: bytes) -> str | None:
        """A page's is stated, since our script may push its own declaration out of the browser's sight."""
        if not is_html(self.content.media_type):
            return self.content.charset
        return label_for(sniff_charset(body, self.content.charset, self.content.media_type))

    def _rewrite(self, body: bytes, charset: str | None) -> bytes:
        paths, timestamp = self.reply.mapping, self.capture.timestamp
        at_its_own_address = self.reply.under_token and self.url == self.address.url
        if is_html(self.content.media_type):
            announcement = paths.announcement(self.url, timestamp, self._moment).encode("ascii")
            references = paths.for_references(self._moment, at_its_own_address)
            xml = self.content.media_type == _XHTML
            return rewrite_html(body, self.url, charset, references, announcement, xml=xml)
        # A style sheet's images belong to the moment of the page that asked for it.
        references = paths.for_references(write_moment(self.address.moment), at_its_own_address)
        return (rewrite_css if is_css(self.content.media_type) else rewrite_svg)(
            body, self.url, charset, references
        )

    def _headers(self, charset: str | None) -> dict[str, str]:
        content = self.content
        label = f"; charset={charset}" if charset and _HEADER_TEXT.fullmatch(charset) else ""
        headers = {
            **self.reply.headers,
            "content-type": content.media_type + label,
            "memento-datetime": memento.datetime_of(self.capture),
        }
        links = memento.resource_links(self.reply.visit, self.url)
        if self.address.mode is Mode.REWRITTEN:
            # If the header must be cut short, the page needs its own links more than ours.
            links[1:1] = rewrite_links(content.headers, self.url, self._address_of)
            if refresh := rewrite_refresh(content.headers, self.url, self._address_of):
                headers["refresh"] = refresh
        headers["link"] = memento.link_header(links)
        for name in _REPLAYED:
            if (value := content.headers.get(name)) and _HEADER_TEXT.fullmatch(value):
                headers[name] = value
        if self.reply.under_token:
            headers["cache-control"] = "private, max-age=60"
        if self.capture.interstitial:
            headers["x-archive-interstitial"] = self.capture.interstitial
        if problem := content.problem or self.capture.truncated:
            headers["x-archive-incomplete"] = quote(str(problem), safe=" ,:()")
        if self.reply.visit.destination is not Destination.OTHER and is_download(content.media_type):
            headers["content-disposition"] = f"attachment; filename*=UTF-8''{quote(self._name(), safe='')}"
        return headers

    @cached_property
    def _moment(self) -> str:
        return write_moment(self.captures.moment_of(self.capture))

    def _address_of(self, url: str) -> str:
        return self.reply.own_paths.content(url, self._moment)

    def _in_a_page(self, start: bytes, whole: bool) -> Response:
        media_type, timestamp = self.content.media_type, self.capture.timestamp
        shown_as = _shown_as(media_type)
        if shown_as == "text" and not whole:
            shown_as = "download"
        text = ""
        if shown_as == "text":
            text = decode_text(start, sniff_charset(start, self.content.charset, media_type))
        mode = Mode.REWRITTEN if media_type == _SVG else Mode.ORIGINAL
        return self.reply.inset(
            "file.html",
            200,
            self.url,
            timestamp,
            shown_as=shown_as,
            text=text,
            name=self._name(),
            media_type=media_type,
            has_text=has_text(media_type),
            source=self.reply.mapping.content(self.url, self._moment, mode),
        )

    def _name(self) -> str:
        parts = split(self.url)
        return unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.host


def _shown_as(media_type: str) -> str:
    family = media_type.partition("/")[0]
    if _IMAGES.fullmatch(media_type):
        return "image"
    if family in ("audio", "video", "text"):
        return family
    return (
        "text" if is_script(media_type) or is_xml(media_type) or media_type.endswith("json") else "download"
    )


def _take(chunks: Iterator[bytes], limit: int) -> tuple[bytes, bool]:
    """Read until `limit` is passed. The flag says whether that was everything."""
    taken, size = [], 0
    for chunk in chunks:
        taken.append(chunk)
        size += len(chunk)
        if size > limit:
            return b"".join(taken), False
        read_monitor.get().hold(size)
    return b"".join(taken), True
