"""URLs in JavaScript, without running it: the modules that it imports, and strings that look like URLs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heritrix_py.web.urls import resolve

# Strings are matched where they stand, not by tokenising: no comment or regular expression can then derail
# the search. A string with a space, a quote or a template's `${` in it is never a whole URL, nor is one
# without a dot or a slash.
_STRING = re.compile(
    rb"""(["'`])(?=[^"'`./]*+[./])"""
    rb"""((?>[^\s"'`<>\\{}|^\x00-\x1f]|\\/|\\u002[fF6]|\\x2[fF]){2,2000}+)(?=\1)"""
)
_ESCAPES = (
    ("\\/", "/"),
    ("\\u002f", "/"),
    ("\\u002F", "/"),
    ("\\x2f", "/"),
    ("\\x2F", "/"),
    ("\\u0026", "&"),
)
_CONTEXT_BYTES = 32
_IMPORT = re.compile(rb"(?:(?<![\w$.])import\s*\(?|(?<![\w$.])from)\s*\Z")
_OWN_BASE = re.compile(rb"""["'`]\s*,\s*import\.meta\.url""")
_LOADS = re.compile(rb"(?:\bfetch|Worker|importScripts|serviceWorker\.register)\s*\(\s*\Z")
_JOINED_BEFORE = re.compile(rb"\+\s*\Z")
_JOINED_AFTER = re.compile(rb"""["'`]\s*(?:\+|\.concat\()""")
_MODULE_SPECIFIER = re.compile(r"\.{0,2}/|https?://")
_ABSOLUTE = re.compile(r"(?:https?:)?//[\w-]+(?:\.[\w-]+)*(?::\d+)?/")
_FILE_NAME = re.compile(
    r"(?>[\w~%@+.-]*+/)*+[\w~%@+-][\w~%@+.-]*\.(?:html?|php|aspx?|jsp|m?js|css|json|xml|wasm|png"
    r"|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf|mp[34]|webm|ogg|m3u8|vtt|pdf|csv|txt)(?:[?#].*)?",
    re.IGNORECASE,
)
_ROOTED_PATH = re.compile(r"(?:/[A-Za-z][\w.~%-]+){2,}/?(?:\?.*)?")
_NAMESPACE_HOSTS = re.compile(r"(?:https?:)?//(?:www\.w3\.org|schema\.org|purl\.org|ogp\.me)/")


class ScriptLink(NamedTuple):
    """A URL in a script. An import is certain to be fetched; anything else is a guess."""

    url: str
    is_guess: bool


def script_links(source: bytes, script_url: str, page_url: str) -> Iterator[ScriptLink]:
    """The URLs in UTF-8 source, in order and with repeats.

    Imports resolve against the script, and other strings against the page that runs it.
    """
    for string in _STRING.finditer(source):
        text = _unescape(string[2])
        before = source[max(0, string.start() - _CONTEXT_BYTES) : string.start()]
        is_import = _MODULE_SPECIFIER.match(text) and _IMPORT.search(before)
        is_loaded = b"(" in before and _LOADS.search(before)
        is_beside_script = _OWN_BASE.match(source, string.end())
        if not (is_import or is_loaded or is_beside_script or _looks_like_url(text)):
            continue
        if _JOINED_BEFORE.search(before) or (_JOINED_AFTER.match(source, string.end()) and "?" not in text):
            continue
        is_certain = bool(is_import or is_beside_script)
        if url := resolve(text, script_url if is_certain or b"importScripts" in before else page_url):
            yield ScriptLink(url, not is_certain)


def _unescape(written: bytes) -> str:
    text = written.decode("utf-8", "replace")
    if "\\" in text:
        for escape, meaning in _ESCAPES:
            text = text.replace(escape, meaning)
    return text


def _looks_like_url(text: str) -> bool:
    if _ABSOLUTE.match(text):
        return not _NAMESPACE_HOSTS.match(text)
    return bool(_FILE_NAME.fullmatch(text) or _ROOTED_PATH.fullmatch(text))
