"""What readers are not shown: cookies, credentials, and where the server keeps its files."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

_SECRET_NAME = re.compile(
    r"cookie|auth(?!or$)|token|secret|key|sess|credential|passw|[cx]srf|signature"
    r"|jwt|nonce|ticket|login|user|sid\b",
    re.IGNORECASE,
)
# A crawl's operator may send a secret under any name, so a request shows only values known to be safe.
_HARMLESS_IN_REQUESTS = re.compile(
    r"host|user-agent|accept(-\w+)?|connection|cache-control|pragma|range|te|content-(type|length)"
    r"|if-(modified-since|none-match)|sec-(fetch|ch)-[\w-]+|upgrade-insecure-requests",
    re.IGNORECASE,
)
_USER_IN_URL = re.compile(r"(?<=//)[^/\s@]{1,500}@")
_SECRET_PARAMETER = re.compile(r"([?&#;]([\w.-]{1,60})=)[^&#;\s>]+")
# A quoted folder may hold anything, so the rest of its line or element goes with it.
_COLLECTION_OPTION = re.compile(r"""(heritrix-py [^<\n]{0,200}? -c )(?:['"&][^<\n]*|[^\s<]+)""")
_CUSTOM_RULE = re.compile(r"\bcustom:[^<\n]+|(?<=Your rule )[^<\n]+(?= rejects it)")

ShownHeader = tuple[str, str | None]
"""A name and its value, which is None if it is withheld."""


def shown_headers(headers: Iterable[tuple[str, str]], of_request: bool = False) -> list[ShownHeader]:
    """Every header's name, with the values that could be secret left out."""

    def is_safe(name: str) -> bool:
        return bool(_HARMLESS_IN_REQUESTS.fullmatch(name)) if of_request else not _SECRET_NAME.search(name)

    return [(name, _without_logins(value) if is_safe(name) else None) for name, value in headers]


def without_local_paths(text: str, collection_path: Path) -> str:
    """A crawl's message or report, plain or HTML, without the folders that it names."""
    text = _CUSTOM_RULE.sub("custom", _COLLECTION_OPTION.sub(r"\1COLLECTION", text))
    for folder in {collection_path.absolute(), collection_path.resolve()}:
        for spelling in {str(folder), html.escape(str(folder))}:
            text = re.sub(rf"(?<![\w/\]]){re.escape(spelling)}(?![\w-])", "COLLECTION", text)
    return text


def _without_logins(value: str) -> str:
    value = _USER_IN_URL.sub("…@", value)
    return _SECRET_PARAMETER.sub(
        lambda found: f"{found[1]}…" if _SECRET_NAME.search(found[2]) else found[0], value
    )
