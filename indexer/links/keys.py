"""Which spellings of a URL are one page in the link graph."""

import re
from urllib.parse import unquote

from heritrix_py.web.surt import surt_key
from heritrix_py.web.urls import resolve

_DEFAULT_DOCUMENT = re.compile(r"(?<=/)(?:index|default)\.(?:html?|php|aspx?)$")
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_IDLE_PARAMETER = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|jsessionid|phpsessid|aspsessionid\w+)=|sid=\w{32}$|$", re.IGNORECASE
)


def page_key(url: str) -> str:
    """The SURT key without `index.html` and tracking parameters, then a space and the URL's capitals.

    The capitals keep `/wiki/RED` apart from `/wiki/Red`. Sorted keys keep the pages of a host together.
    """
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
