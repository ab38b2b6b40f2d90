"""The spellings of a URL that give the same page: session IDs, tracking tags, and a folder's index file."""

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
TRACKING_TAGS = (
    *("utm_*", "mtm_*", "pk_campaign", "pk_source", "pk_medium", "pk_content", "pk_kwd", "pk_keyword"),
    *("pk_term", "pk_id", "pk_name", "pk_cid", "fbclid", "gclid", "dclid", "yclid", "twclid", "ttclid"),
    *("msclkid", "gbraid", "wbraid", "gad_source", "srsltid", "igshid", "mc_cid", "mc_eid", "mkt_tok"),
    *("_ga", "_gl", "_hsenc", "_hsmi", "__hstc", "__hssc", "__hsfp", "li_fat_id"),
)
INDEX_FILES = (
    *(f"index.{kind}" for kind in ("html", "htm", "shtml", "xhtml", "php", "asp", "aspx", "jsp", "cfm")),
    *(f"default.{kind}" for kind in ("html", "htm", "asp", "aspx")),
)
NOISE_MARKS = (
    ";",
    "(",
    "?&",
    "sess",
    "sid=",
    "cfid",
    "cftoken",
    "zenid",
    *(t.strip("*") for t in TRACKING_TAGS),
)
"""A SURT key that has none of these differs from its `page_key` by an index file at most."""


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


_without_noise = Normaliser(True, TRACKING_TAGS)


def page_key(key: str) -> str:
    """A SURT key without session IDs, tracking tags and the name of an index file."""
    if "?" in key or ";" in key or "(" in key:
        key = _without_noise(key)
    path, _, query = key.partition("?")
    folder, slash, name = path.rpartition("/")
    if slash and (not name or name in INDEX_FILES):
        path = f"{folder}/" if folder.endswith(")") and "/" not in folder else folder
    query = query.strip("&")
    return f"{path}?{query}" if query else path
