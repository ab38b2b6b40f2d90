"""The body of a POST as a query string, by which pywb and ReplayWeb.page tell its answers apart."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from email.parser import BytesParser
from urllib.parse import unquote_plus, urlencode

from heritrix_py.archive.capture import Capture
from heritrix_py.warc.reader import read_block
from heritrix_py.web.framing import declared_length
from heritrix_py.web.messages import MalformedMessage, find_head_end, parse_request_head

FORM = "application/x-www-form-urlencoded"

_LONGEST_QUERY = 4096
_LONGEST_REQUEST = 16 * 1024 * 1024


def request_query(capture: Capture) -> str:
    """Empty for a request without a body. Raises `BrokenRecord` or `OSError` if it can't be read."""
    content_type, body = request_body(capture) if capture.method in ("POST", "PUT") else ("", b"")
    return body_query(content_type, body)[:_LONGEST_QUERY] if body else ""


def request_body(capture: Capture, limit: int = _LONGEST_REQUEST) -> tuple[str, bytes]:
    """The type and body of a request other than a GET. Raises `BrokenRecord` or `OSError`."""
    if capture.request_offset is None:
        return "", b""
    block = bytearray()
    for piece in read_block(capture.path, capture.request_offset):
        block += piece
        if len(block) > limit:
            break
    end = find_head_end(block)
    try:
        headers = parse_request_head(block[: max(end, 0)]).headers
    except MalformedMessage:
        return "", b""
    # A request recorded from HTTP/2 may state no length.
    length = declared_length(headers)
    return headers.get("content-type", ""), bytes(block[end : None if length is None else end + length])


def body_query(content_type: str, body: bytes) -> str:
    """A form or JSON gives its fields, and anything else its bytes in base64."""
    try:
        if content_type.startswith(FORM):
            return unquote_plus(body.decode())
        if content_type.startswith("multipart/"):
            return urlencode(_parts(content_type, body))
        if content_type.startswith(("application/json", "text/plain")):
            return urlencode(list(_numbered(_leaves("", json.loads(body)))))
    except (ValueError, RecursionError):
        if content_type.startswith("application/json"):
            return ""
    return "__wb_post_data=" + b64encode(body).decode()


def _parts(content_type: str, body: bytes) -> list[tuple[str, bytes]]:
    message = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode("latin-1") + body)
    if not message.is_multipart():
        raise ValueError("the form has no parts")
    return [
        (str(part.get_param("name", header="content-disposition")), value)
        for part in message.walk()
        if isinstance(value := part.get_payload(decode=True), bytes)
    ]


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Each plain value, as JavaScript prints it, under the nearest name above it."""
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _leaves(inner_name, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner)
    elif name:
        plain = int(value) if isinstance(value, float) and value.is_integer() else value
        yield name, plain if isinstance(plain, str) else json.dumps(plain)


def _numbered(pairs: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The second `a` becomes `a.2_`."""
    uses: Counter[str] = Counter()
    for name, value in pairs:
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name}.{uses[name]}_", value
