"""Read the values of `site:`, `type:`, `lang:`, `linksto:`, `after:` and `before:`."""

import re

from heritrix_py.errors import BadInput
from heritrix_py.text.languages import language_code
from heritrix_py.web.timestamps import pad_timestamp
from indexer.attributes.values import Window
from indexer.query.tree import Filter, FilterKind
from indexer.query.windows import until

FILTER_NAMES = (*FilterKind, "after", "before")

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."
_WORD, _EXCEL, _SLIDES = "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint"
# Each short name, with how its media types start.
_TYPES = {
    "html": ("text/html", "application/xhtml"),
    "pdf": ("application/pdf", "application/x-pdf"),
    "text": ("text/plain",),
    "txt": ("text/plain",),
    "csv": ("text/csv",),
    "markdown": ("text/markdown", "text/x-markdown"),
    "xml": ("text/xml", "application/xml", "application/rss", "application/atom"),
    "json": ("application/json", "application/ld+json"),
    "rtf": ("application/rtf", "text/rtf"),
    "epub": ("application/epub",),
    "word": (_WORD, _OFFICE + "wordprocessingml"),
    "doc": (_WORD,),
    "docx": (_OFFICE + "wordprocessingml",),
    "excel": (_EXCEL, _OFFICE + "spreadsheetml"),
    "xls": (_EXCEL,),
    "xlsx": (_OFFICE + "spreadsheetml",),
    "powerpoint": (_SLIDES, _OFFICE + "presentationml"),
    "ppt": (_SLIDES,),
    "pptx": (_OFFICE + "presentationml",),
    "odt": (_OPEN + "text",),
    "ods": (_OPEN + "spreadsheet",),
    "odp": (_OPEN + "presentation",),
}


def type_matches(value: str, media_type: str) -> bool:
    """Whether a media type is one that the value of a `type:` filter asks for."""
    if value in _TYPES:
        return media_type.startswith(_TYPES[value])
    return media_type.startswith(value) if value.endswith("/") else media_type == value


def filter_of(name: str, value: str) -> Filter | Window:
    """The node for `name:value`. Raises ValueError, which says what the value should be."""
    value = value.strip()
    if name in ("after", "before"):
        moment = _moment(name, value)
        return Window(first=moment) if name == "after" else until(moment)
    kind = FilterKind(name)
    readers = {"site": _site, "type": _type, "lang": _language, "linksto": _target}
    return Filter(kind, readers[name](value))


def _moment(name: str, value: str) -> str:
    try:
        moment = pad_timestamp(value)
    except (BadInput, ValueError):
        moment = ""
    if not "1000" < moment < "9999":
        raise ValueError(f"{name}: needs a date, such as 2020, 2020-05, 2020-05-17 or 20200517093000.")
    return moment


def _site(value: str) -> str:
    from heritrix_py.web.urls import split, without_www

    url = _url(value.removeprefix("*").removeprefix("."), "site: needs a host, such as example.org.")
    parts = split(url)
    if parts.path != "/" or parts.query:
        raise ValueError("site: takes only a host. For a path, add url:, as in site:example.org url:news.")
    return without_www(parts.authority.rstrip("."))


def _target(value: str) -> str:
    problem = "linksto: needs a URL or a host, such as example.org."
    url = _url(value.removeprefix("*."), problem)
    return url if "/" in value or "?" in value else _site(url)


def _url(value: str, problem: str) -> str:
    from heritrix_py.web.urls import from_user

    try:
        return from_user(value)
    except BadInput:
        raise ValueError(problem) from None


def _type(value: str) -> str:
    value = value.lower().partition(";")[0].removeprefix(".").removesuffix("*")
    if value in _TYPES or re.fullmatch(r"[\w.+-]+/[\w.+-]*", value):
        return value
    raise ValueError(f"type: needs a media type, such as text/html, or one of {', '.join(_TYPES)}.")


def _language(value: str) -> str:
    if code := language_code(value):
        return code
    raise ValueError("lang: needs a language's code, such as en, de or zh.")
