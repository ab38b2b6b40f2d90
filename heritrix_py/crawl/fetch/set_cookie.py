"""Reads a `Set-Cookie` header as Chromium does (RFC 6265bis, sections 5.1 and 5.6 to 5.7).

`http.cookiejar` follows the older RFCs. It drops or misfiles many cookies that browsers return.
"""

import re
from datetime import UTC, datetime

from heritrix_py.crawl.fetch.addresses import is_address
from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.web.urls import UrlParts

MAX_COOKIE_SIZE = 4096
_MAX_ATTRIBUTE_SIZE = 1024
_LONGEST_LIFE = 400 * 86400
_EXPIRED = 1

_SPACE = " \t"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DATE_TOKEN = re.compile(r"[^\t -/;-@\[-`{-~]+")
_TIME = re.compile(r"(\d{1,2}):(\d{1,2}):(\d{1,2})", re.ASCII)
_NUMBER = re.compile(r"\d+", re.ASCII)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def parse_set_cookie(header: str, parts: UrlParts, now: float, server_date: str = "") -> SavedCookie | None:
    """The cookie that a response from `parts` sets, or None if a browser would refuse it.

    `server_date` is the response's `Date`: `Expires` is read by the server's clock, which may be wrong.
    """
    pair, *rest = header.split(";")
    name, equals, value = (piece.strip(_SPACE) for piece in pair.partition("="))
    if not equals:
        name, value = "", name
    if _CONTROL.search(header) or "\t" in name + value or not 0 < len(name + value) <= MAX_COOKIE_SIZE:
        return None
    attributes = {
        key.strip(_SPACE).lower(): text.strip(_SPACE)
        for key, _, text in (attribute.partition("=") for attribute in rest)
        if len(text.strip(_SPACE)) <= _MAX_ATTRIBUTE_SIZE
    }
    domain = _domain(attributes.get("domain", ""), parts.host)
    if domain is None:
        return None
    path = _path(attributes.get("path", ""), parts)
    cookie = SavedCookie(
        domain, path, name, value, "secure" in attributes, _expiry(attributes, now, server_date)
    )
    return cookie if _keeps_its_promises(cookie, attributes, parts) else None


def _domain(written: str, host: str) -> str | None:
    """The host alone, or a domain after a dot. None if the host may not set cookies for it."""
    domain = written.lower().removeprefix(".")
    if not written:
        return host
    if is_address(host) or "." not in host:
        return host if domain == host else None
    is_owned = f".{host}".endswith(f".{domain}") and f".{domain}".endswith(f".{registered_domain(host)}")
    return f".{domain}" if is_owned else None


def _path(written: str, parts: UrlParts) -> str:
    return written if written.startswith("/") else parts.path.rpartition("/")[0] or "/"


def _expiry(attributes: dict[str, str], now: float, server_date: str) -> int | None:
    if re.fullmatch(r"[+-]?[0-9]+", attributes.get("max-age", "")):
        life: float = int(attributes["max-age"])
    elif (expires := _date(attributes.get("expires", ""))) is not None:
        life = expires - (_date(server_date) or now)
    else:
        return None
    return int(now + min(life, _LONGEST_LIFE)) if life > 0 else _EXPIRED


def _date(text: str) -> float | None:
    """Seconds since 1970. The parts may come in any order, and other words are passed over."""
    day = month = year = clock = None
    for token in _DATE_TOKEN.findall(text):
        number = _NUMBER.match(token)
        if not number:
            if month is None and token[:3].lower() in _MONTHS:
                month = _MONTHS.index(token[:3].lower()) + 1
        elif ":" in token:
            clock = clock or _TIME.match(token)
        elif day is None and len(token) <= 2:
            day = int(number[0])
        elif year is None and len(token) <= 5:
            year = int(number[0])
    if day is None or month is None or year is None or clock is None:
        return None
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, clock.groups())
    try:
        return datetime(min(year, 9999), month, day, hour, minute, second, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def _keeps_its_promises(cookie: SavedCookie, attributes: dict[str, str], parts: UrlParts) -> bool:
    """`Secure`, `SameSite=None`, `Partitioned` and the name prefixes each demand something of a cookie."""
    name = cookie.name.lower()
    if not name and ("=" in cookie.value or cookie.value.lower().startswith(("__secure-", "__host-"))):
        return False
    if name.startswith("__host-") and (cookie.domain.startswith(".") or attributes.get("path") != "/"):
        return False
    if name.startswith(("__http-", "__host-http-")) and "httponly" not in attributes:
        return False
    if cookie.secure:
        return parts.scheme == "https"
    is_for_other_sites = attributes.get("samesite", "").lower() == "none" or "partitioned" in attributes
    return not (is_for_other_sites or name.startswith(("__secure-", "__host-", "__http-")))
