"""The form of a URL by which the crawl tells whether it has seen it."""

import re
from collections.abc import Iterable

_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([A-Za-z0-9_-]{20,}\))+\)(?=/)|/\([a-z0-9]{24}\)(?=/)",
    re.IGNORECASE,
)
_SESSION_PARAMETERS = (
    r"(?:phpsessid|jsessionid|aspsessionid[a-z]*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid)=.*",
    # Short values of these name a story, a section or a conference session.
    r"(?:sid|sessid|session_?id)=[0-9a-z]{26,}",
)


class Normaliser:
    """Removes session IDs and tracking parameters, and changes nothing else: not case, order or escapes."""

    def __init__(self, strip_sessions: bool, parameters: Iterable[str]) -> None:
        self._strip_sessions = strip_sessions
        patterns = ["[^=]*".join(map(re.escape, re.split(r"\*+", name))) + "(?:=.*)?" for name in parameters]
        if strip_sessions:
            patterns.extend(_SESSION_PARAMETERS)
        self._unwanted = re.compile(f"(?:amp;)?(?:{'|'.join(patterns) or '(?!)'})", re.IGNORECASE)

    def __call__(self, url: str) -> str:
        path, mark, query = url.partition("?")
        if self._strip_sessions and (";" in path or "(" in path):
            path = _IN_PATH.sub("", path)
        if not query:
            return path + mark
        kept = [parameter for parameter in query.split("&") if not self._unwanted.fullmatch(parameter)]
        if len(kept) <= query.count("&") and not any(kept):
            return path
        return f"{path}?{'&'.join(kept)}"
