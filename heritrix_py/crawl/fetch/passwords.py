"""Hides the passwords in a request's body. Its length stays, so that `Content-Length` remains true."""

import re

_NAME = rb"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pass(?![a-z]))"
_FORM_FIELD = re.compile(rb"(?:^|&)(?=[\w.%%+$:\[\]-]{0,200}?%s)[^&=]{1,250}=([^&]+)" % _NAME, re.IGNORECASE)
_JSON_FIELD = re.compile(rb'%s[\w-]{0,40}"\s{0,40}:\s{0,40}"((?>[^"\\]|\\.)*+)' % _NAME, re.IGNORECASE)
_MULTIPART_FIELD = re.compile(rb'%s[\w\]-]{0,40}"\r\n\r\n([^\r\n]+)' % _NAME, re.IGNORECASE)


def without_passwords(body: bytes) -> bytes:
    """A form or JSON with stars for the value of each field that is named like a password."""
    for pattern in (_FORM_FIELD, _JSON_FIELD, _MULTIPART_FIELD):
        body = pattern.sub(_starred, body)
    return body


def _starred(field: re.Match[bytes]) -> bytes:
    return field[0][: field.start(1) - field.start()] + b"*" * len(field[1])
