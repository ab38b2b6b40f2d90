"""URLs as a browser reads them (the WHATWG URL standard).

A URL in this project is a `str` that `resolve` returned: absolute, http or https, ASCII, without a fragment.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from ada_url import join_url, normalize_url

from heritrix_py.errors import BadInput

DEFAULT_PORTS = {"http": 80, "https": 443}

_WEB_SCHEMES = ("http://", "https://")
_COMMON_OTHER_SCHEMES = ("mailto:", "javascript:", "data:", "tel:")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_HIGH_BYTES = re.compile(r"[\x80-\xff]+")
_SURROGATES = re.compile(r"[\ud800-\udfff]")
_AUTHORITY = re.compile(r"(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*")
_HOST = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)")
# "localhost:8000" is a host and a port, not a scheme.
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+-]*):(?!\d+(?:[/?#]|$))")
_SCHEME_WITHOUT_COLON = re.compile(r"https?[;.]?//", re.IGNORECASE)
_PLAUSIBLE_HOST = re.compile(r"\[[0-9a-f:.]+\]|[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")
_LOCAL_HOST = re.compile(r"(?:.*\.)?localhost|[\d.]+|\[.*\]")
# Most URLs are plainly as the standard would write them: no capitals, punycode or odd number in the host,
# no default port, no dot segment, and nothing to escape. They are spared the parser.
_PLAINLY_NORMAL = re.compile(
    r"https?://(?![^/]*xn--)"
    r"(?:(?>[a-z0-9-]++\.)*+[a-z][a-z0-9-]*+|(?:(?:1\d\d|[1-9]?\d)\.){3}(?:1\d\d|[1-9]?\d))"
    r"(?::[1-5]\d{4}|:[1-9]\d{3})?(?>/(?!\.|%2)[\w.~%+,:;=@-]*+)++(?:\?[\w.~%+,:;=@&/-]*+)?",
    re.ASCII,
)


class UrlParts(NamedTuple):
    """What is needed to request a URL. `target` is the path and query exactly as they are sent."""

    scheme: str
    host: str
    port: int
    target: str

    @property
    def authority(self) -> str:
        """The value of the Host header."""
        return self.host if self.port == DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> str:
        return self.target.partition("?")[2]


def resolve(reference: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL that a reference leads to, or None if it is malformed or not http(s).

    `encoding` is the codec of the page that holds the reference: browsers encode a query with it.
    """
    if not reference.isascii():
        reference = _SURROGATES.sub("\ufffd", reference)
        if not encoding.startswith("utf"):
            reference = _encode_query(reference, encoding)
    return _parsed(reference, base) if base else _absolute(reference)


def resolve_header(value: str, base: str | None) -> str | None:
    """Resolve a URL from a header, whose characters stand for bytes. Each byte is percent-encoded once."""
    if not value.isascii():
        authority = _AUTHORITY.match(value)
        cut = authority.end() if authority else 0
        host = value[:cut].encode("latin-1", "replace").decode("utf-8", "replace")
        value = host + _HIGH_BYTES.sub(lambda run: quote_from_bytes(run[0].encode("latin-1")), value[cut:])
    return resolve(value, base)


def from_user(text: str) -> str:
    """The URL that a person meant by what they typed.

    Without a scheme it is https, except for localhost, IP addresses and explicit ports, which get http.
    """
    typed = text.strip().strip('\u200b\ufeff<>"“”')
    scheme = _SCHEME.match(typed)
    if scheme and scheme[1].lower() not in DEFAULT_PORTS:
        raise BadInput(f'"{text}" is not a web address: it must start with http:// or https://.')
    if _SCHEME_WITHOUT_COLON.match(typed):
        raise BadInput(f'"{text}" is not a web address: the scheme must end in "://".')
    is_path = not scheme and typed.startswith(("/", "\\", ".")) and not typed.startswith("//")
    url = None if is_path else resolve(typed if scheme else f"http://{typed}")
    if url is None or not _PLAUSIBLE_HOST.fullmatch(host_of(url)):
        raise BadInput(f'"{text}" is not a web address. One looks like https://example.org/page.')
    parts = split(url)
    if parts.host in DEFAULT_PORTS:
        raise BadInput(f'"{text}" is not a web address: it has a scheme where the host should be.')
    if scheme or (parts.port != 443 and _is_local_or_has_port(typed, parts.host)):
        return url
    return resolve(f"https://{typed}") or url


def split(url: str) -> UrlParts:
    """Take apart a URL that `resolve` returned. A user name and password are left out."""
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    host = authority.rpartition("@")[2]
    name, colon, port = host.rpartition(":")
    if colon and port.isdigit():
        return UrlParts(scheme, name, int(port), "/" + path)
    return UrlParts(scheme, host, DEFAULT_PORTS[scheme], "/" + path)


def host_of(url: str) -> str:
    """The lower-case host of any URL, however old or odd, or "" if it has none."""
    found = _HOST.match(url)
    return found[1].lower() if found else ""


def without_www(host: str) -> str:
    return host.removeprefix("www.")


@lru_cache(maxsize=64)  # indexing or looking up a capture asks about its URL several times in a row
def _absolute(reference: str) -> str | None:
    return _parsed(reference, None)


def _parsed(reference: str, base: str | None) -> str | None:
    if _PLAINLY_NORMAL.fullmatch(reference):
        return reference
    if reference.startswith(_COMMON_OTHER_SCHEMES):
        return None
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None
    return url.partition("#")[0] if url.startswith(_WEB_SCHEMES) else None


def _is_local_or_has_port(typed: str, host: str) -> bool:
    return bool(_LOCAL_HOST.fullmatch(host) or re.match(r"(?://)?[^/?#]*:\d+(?:[/?#]|$)", typed))


def _encode_query(reference: str, encoding: str) -> str:
    before, mark, query = reference.partition("#")[0].partition("?")
    return before + mark + _NOT_ASCII.sub(lambda run: _encode_run(run[0], encoding), query)


def _encode_run(text: str, encoding: str) -> str:
    """A character that the page's encoding lacks is sent as a percent-encoded character reference."""
    encoded = text.encode(encoding, "xmlcharrefreplace")
    encoded = re.sub(rb"&#(\d+);", rb"%26%23\1%3B", encoded)
    return quote_from_bytes(encoded, safe=_PRINTABLE_ASCII.replace(b"#", b""))
