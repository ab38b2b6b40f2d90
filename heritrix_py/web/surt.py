"""The SURT key under which captures are looked up: `org,example)/path?a=1&b=2`.

The key is lossy on purpose. Scheme, `www.`, case, a trailing slash, needless escapes, session IDs and the
order of parameters all vanish, as in the Wayback Machine and pywb, so that their CDX files and ours agree.
"""

import re
from functools import lru_cache
from urllib.parse import quote_from_bytes, unquote_to_bytes

from heritrix_py.web.urls import resolve, split

_WWW = re.compile(r"www\d*\.")
_NEEDS_ESCAPING = re.compile(r'[^!"$&-~]')
_UNESCAPED = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"%#")
_MOST_ESCAPE_LAYERS = 8
_PATH_SESSION_ID = re.compile(r"(?<=/)\((?:(?:[a-z]\([0-9a-z]{24}\))+|[0-9a-z]{24})\)/(?=[^?]+\.aspx)")
_QUERY_SESSION_ID = re.compile(
    r"(?:(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)"
    r"(?:&|$)"
)

LAST_CHARACTER = "\U0010ffff"
"""After a prefix, it sorts past every key that has the prefix."""


def surt_key(url: str) -> str:
    """The key of a URL. What is not a web URL, such as `dns:example.org`, is its own key."""
    resolved = resolve(url)
    if resolved is None:
        return url.replace(" ", "%20").lower()
    path_start = resolved.index("/", len("https://"))
    path, _, query = resolved[path_start:].partition("?")
    key = _origin_key(resolved[:path_start]) + _path_key(path)
    query = query and _query_key(query)
    return f"{key}?{query}" if query else key


def surt_host(host: str) -> str:
    """The start of the keys of a host: `org,example,docs` for `docs.example.org`."""
    host = host.strip(".[]")
    if www := _WWW.match(host):
        host = host[www.end() :]
    return ",".join(reversed(host.split(".")))


def surt_prefix(url: str) -> str:
    """What the keys of URLs that start with `url` start with. Unlike a key, it keeps a trailing slash."""
    key = surt_key(url)
    return key + "/" if url.endswith("/") and not key.endswith("/") and "?" not in key else key


def surt_starts(url: str) -> list[str]:
    """In order, all that the keys of longer URLs start with. A folder's key has no slash before a query."""
    key, prefix = surt_key(url), surt_prefix(url)
    return [prefix] if prefix == key else [prefix, f"{key}?"]


@lru_cache(maxsize=1024)
def _origin_key(origin: str) -> str:
    parts = split(origin)
    return f"{surt_host(parts.host)}{parts.authority.removeprefix(parts.host)})"


def _path_key(path: str) -> str:
    path = _escape_once(path).lower()
    if "//" in path:
        path = re.sub("/+", "/", path)
    if "(" in path:
        path = _PATH_SESSION_ID.sub("", path)
    return path.removesuffix("/") or "/"


def _query_key(query: str) -> str:
    query = _QUERY_SESSION_ID.sub("", _escape_once(query).lower())
    return "&".join(sorted(query.split("&"), key=lambda parameter: parameter.split("=", 1)))


def _escape_once(text: str) -> str:
    if not _NEEDS_ESCAPING.search(text):
        return text
    raw = text.encode()
    for _ in range(_MOST_ESCAPE_LAYERS):
        raw, before = unquote_to_bytes(raw), raw
        if raw == before:
            break
    return quote_from_bytes(raw, safe=_UNESCAPED)
