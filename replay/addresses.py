"""The archive's addresses: reading those under /web/, and writing links to the app's views."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from urllib.parse import quote, unquote, urlencode

from heritrix_py.archive.nearness import Moment
from heritrix_py.errors import BadInput
from heritrix_py.web.messages import field_number
from heritrix_py.web.timestamps import END_OF_TIME, pad_timestamp
from heritrix_py.web.urls import from_user, resolve
from replay.rendering.static_files import version_of

_WEB_PATH = re.compile(r"/web/(?:(?:(\d+)([a-z]{2}_)?|(\*|%2[Aa]))/)?(.*)", re.DOTALL | re.ASCII)
# Proxies merge slashes, and some programs escape the colon or the whole URL.
_SCHEME = re.compile(r"(https?)(?::|%3A)/*", re.IGNORECASE)
_DASHED_DATE = re.compile(r"(\d{4}(?:-\d\d){1,2})/")
_ESCAPED_WHOLE = re.compile(r"https?%3A%2F%2F", re.IGNORECASE)


class Mode(StrEnum):
    """What an address asks for. The values are those written after the timestamp."""

    FRAMED = ""
    REWRITTEN = "mp_"
    ORIGINAL = "id_"
    LISTING = "*"


@dataclass(frozen=True, slots=True)
class Address:
    """A request for `url` as it was near `timestamp`, which is None for the latest capture."""

    mode: Mode
    timestamp: str | None
    url: str
    capture_id: int | None = None
    """See `write_moment`."""

    @property
    def moment(self) -> Moment:
        """Rewritten pages name what they embed and link to by their own timestamp."""
        return Moment(self.timestamp or END_OF_TIME, self.capture_id, self.mode is Mode.REWRITTEN)


def write_moment(moment: Moment) -> str:
    """As it stands in an address of content. Where a second is ambiguous, a capture's ID follows it."""
    return f"{moment.timestamp}{moment.capture_id or ''}"


@lru_cache(maxsize=256)  # all of a page's requisites have the same
def read_moment(digits: str) -> Moment:
    """Raises BadInput."""
    return Moment(pad_timestamp(digits[:14]), field_number(digits[14:]), is_link=True)


def parse_address(target: str) -> Address:
    """Read a path and query that start with /web/, still percent-encoded. Raises BadInput."""
    found = _WEB_PATH.fullmatch(target)
    if not found or not found[4]:
        raise BadInput("The address names no page. One looks like /web/2026/https://example.org/.")
    digits, modifier, star, written = found.groups()
    if dashed := _DASHED_DATE.match(written):
        raise BadInput(f"Write the date without dashes, as /web/{dashed[1].replace('-', '')}/.")
    if star:
        return Address(Mode.LISTING, None, read_listed(written))
    # Other archives' links use im_, cs_, js_ and more. We go by the payload's type instead.
    mode = {None: Mode.FRAMED, "id_": Mode.ORIGINAL}.get(modifier, Mode.REWRITTEN)
    if modifier:
        moment = read_moment(digits)
        return Address(mode, moment.timestamp, _read_url(written), moment.capture_id)
    return Address(mode, digits and pad_timestamp(digits), _read_url(written))


def read_listed(written: str) -> str:
    """The URL, or the prefix with its final `*`, that a listing is asked for. Raises BadInput."""
    star = "*" if written.endswith("*") else ""
    return _read_url(written.removesuffix(star)) + star


def is_content(target: str) -> bool:
    """Whether a path asks for archived content itself, and not for a view of it."""
    found = _WEB_PATH.match(target)
    return bool(found and found[2])


def as_requested(url: str) -> str:
    """A capture's URL as a browser would request it. Old archives hold spaces and other raw characters."""
    return resolve(url) or quote(url, safe=":/?&=%", errors="replace")


@dataclass(frozen=True, slots=True)
class Links:
    """Writes the paths of the app's views, under the prefix that a proxy gives them."""

    prefix: str

    def home(self) -> str:
        return f"{self.prefix}/"

    def page(self, path: str, **parameters: object) -> str:
        """A view with a query string. Empty parameters are left out."""
        query = urlencode({name: value for name, value in parameters.items() if value})
        return f"{self.prefix}/{path}{'?' if query else ''}{query}"

    def static(self, name: str) -> str:
        return f"{self.prefix}/static/{name}?v={version_of(name)}"

    def framed(self, url: str, timestamp: str | None = None) -> str:
        """The citable address of a capture; without a timestamp, that of the latest one."""
        return f"{self.prefix}/web/{f'{timestamp}/' if timestamp else ''}{as_requested(url)}"

    def captures(self, url: str) -> str:
        """All captures of a URL, or of a prefix that ends in `*`."""
        return f"{self.prefix}/web/*/{as_requested(url)}"


def _read_url(written: str) -> str:
    if _ESCAPED_WHOLE.match(written):
        written = unquote(written)
    scheme = _SCHEME.match(written)
    url = resolve(f"{scheme[1]}://{written[scheme.end() :]}") if scheme else None
    return url or from_user(written)
