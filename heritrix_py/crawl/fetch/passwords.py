"""Hides the passwords in a request's body. Its length stays, so that `Content-Length` remains true."""

import re
from functools import cache

_PASSWORD = rb"passw(?:or)?d|passphrase|pwd|(?<![a-z])pass(?![a-z])"
_SESSION = rb"(?:access|refresh|auth|session|bearer)[_-]?token|id_token|client[_-]?secret|session[_-]?id"


@cache
def _fields(has_login: bool) -> list[re.Pattern[bytes]]:
    """In a form, in JSON, and in a multipart form."""
    name = b"(?:%s|%s)" % (_PASSWORD, _SESSION) if has_login else b"(?:%s)" % _PASSWORD
    shapes = (
        rb"(?:^|&)(?=[\w.%%+$:\[\]-]{0,200}?%s)[^&=]{1,250}=([^&]+)",
        rb'%s[\w-]{0,40}"\s{0,40}:\s{0,40}"((?>[^"\\]|\\.)*+)',
        rb'%s[\w\]-]{0,40}"\r\n\r\n([^\r\n]+)',
    )
    return [re.compile(shape % name, re.IGNORECASE) for shape in shapes]


def without_passwords(body: bytes, has_login: bool = False) -> bytes:
    """A form or JSON with stars for each field that is named like a password, or like a login's token."""
    for pattern in _fields(has_login):
        body = pattern.sub(_starred, body)
    return body


def _starred(field: re.Match[bytes]) -> bytes:
    return field[0][: field.start(1) - field.start()] + b"*" * len(field[1])
