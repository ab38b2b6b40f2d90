"""The words of a URL, which the index and its queries must agree on."""

import re
from urllib.parse import unquote

SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def url_words(url: str) -> str:
    """A URL as the index holds it: readable, and without scheme or fragment."""
    scheme = SCHEME.match(url)
    return unquote(url[scheme.end() if scheme else 0 :].partition("#")[0])
