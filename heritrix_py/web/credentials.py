"""Hides cookies and credentials in HTTP heads, for the records of a site that has a login."""

import re
from collections.abc import Container

MASK = "[masked]"

_FIELD = re.compile(r"(?<=\n)([^:\r\n]+)(:[ \t]*)([^\r\n]*(?:\r?\n[ \t][^\r\n]*)*)")
_SECRET_FIELDS = frozenset(
    {"authorization", "authentication-info", "access-token", "x-access-token", "x-auth-token"}
)


def masked_cookies(header: str) -> str:
    """A `Cookie` header with the names alone. Any of a login's cookies may be its session."""
    return ";".join(map(_masked_pair, header.split(";")))


def masked_head(head: bytes, secret_fields: Container[str] = ()) -> bytes:
    """A request's or a response's head without the values of its cookies and tokens. All else stays.

    `secret_fields` names more headers to mask, in lower case.
    """

    def mask(field: re.Match[str]) -> str:
        name, value = field[1].strip().lower(), field[3]
        if name in ("set-cookie", "set-cookie2"):
            pair, semicolon, attributes = value.partition(";")
            value = _masked_pair(pair) + semicolon + attributes
        elif name == "cookie":
            value = masked_cookies(value)
        elif name in _SECRET_FIELDS or name in secret_fields:
            value = MASK
        return field[1] + field[2] + value

    return _FIELD.sub(mask, head.decode("latin-1")).encode("latin-1")


def _masked_pair(pair: str) -> str:
    """An empty value stays empty, since that is how a cookie is cleared."""
    name, equals, value = pair.partition("=")
    if not (value if equals else name).strip():
        return pair
    return f"{name}={MASK}" if equals else name[: len(name) - len(name.lstrip())] + MASK
