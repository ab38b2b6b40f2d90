"""Which spellings of a URL are one page in the link graph."""

import re
from urllib.parse import unquote

from heritrix_py.web.surt import surt_host, surt_key
from heritrix_py.web.urls import resolve

_DEFAULT_DOCUMENT = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?)$")
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_IDLE_PARAMETER = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|jsessionid|phpsessid|aspsessionid\w+)=|sid=\w{32}$|$", re.IGNORECASE
)
# A URL that parsing would leave as it is: no query, escape, port, dot segment, IP address or encoded name.
_PLAIN = re.compile(
    r"https?://((?:(?!xn--)[a-z0-9-]+\.)*(?!xn--)[a-z][a-z0-9-]*)((?:/[\w~+,:=@-][\w~+,:=@.-]*)*/?)", re.ASCII
)
_CAPITALS = re.compile(r"[A-Z]+")


def page_key(url: str) -> str:
    """The SURT key without `index.html` and tracking parameters, then a space and the URL's capitals.

    The capitals keep `/wiki/RED` apart from `/wiki/Red`. Sorted keys keep the pages of a host together.
    """
    if not (plain := _PLAIN.fullmatch(url)):
        return parsed_key(url)
    host, path = plain.groups()
    path = _DEFAULT_DOCUMENT.sub("", path)
    lower = path.lower()
    capitals = "" if path == lower else "".join(_CAPITALS.findall(path))
    return f"{surt_host(host)}){lower.removesuffix('/') or '/'} {capitals}"


def parsed_key(url: str) -> str:
    """`page_key` for any URL, at four times the cost."""
    address, _, query = (resolve(url) or url).partition("?")
    scheme, _, rest = address.partition("://")
    authority, slash, path = rest.partition("/")
    path = _DEFAULT_DOCUMENT.sub("", _PATH_SESSION.sub("", slash + path))
    if query := "&".join(sorted(part for part in query.split("&") if not _IDLE_PARAMETER.match(part))):
        path += "?" + query
    plain = unquote(path)
    capitals = "" if plain == plain.lower() else "".join(filter(str.isupper, plain))
    return f"{surt_key(f'{scheme}://{authority}{path}')} {capitals}"


def host_key(key: str) -> str:
    """The part of a page's key that names its host and port."""
    return key.partition(")")[0]
