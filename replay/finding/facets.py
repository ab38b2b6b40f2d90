"""The facets of a search, in words for readers."""

from itertools import islice
from typing import NamedTuple

from indexer import Results
from indexer.query.filters import type_matches
from replay.finding import periods

MOST_CHOICES = 40

_HEADINGS = {"site": "Site", "type": "Kind of file", "lang": "Language"}
_KINDS = {
    "html": "Web page", "pdf": "PDF", "text": "Plain text", "csv": "CSV", "markdown": "Markdown",
    "xml": "XML", "json": "JSON", "rtf": "RTF", "epub": "EPUB", "doc": "Word (doc)", "docx": "Word",
    "xls": "Excel (xls)", "xlsx": "Excel", "ppt": "PowerPoint (ppt)", "pptx": "PowerPoint",
    "odt": "OpenDocument text", "ods": "OpenDocument sheet", "odp": "OpenDocument slides",
}  # fmt: skip
_LANGUAGES = {
    "ar": "Arabic", "bg": "Bulgarian", "bn": "Bengali", "ca": "Catalan", "cs": "Czech", "cy": "Welsh",
    "da": "Danish", "de": "German", "el": "Greek", "en": "English", "es": "Spanish", "et": "Estonian",
    "eu": "Basque", "fa": "Persian", "fi": "Finnish", "fr": "French", "ga": "Irish", "he": "Hebrew",
    "hi": "Hindi", "hr": "Croatian", "hu": "Hungarian", "id": "Indonesian", "is": "Icelandic",
    "it": "Italian", "ja": "Japanese", "ko": "Korean", "la": "Latin", "lt": "Lithuanian", "lv": "Latvian",
    "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "sk": "Slovak", "sl": "Slovenian", "sr": "Serbian", "sv": "Swedish", "ta": "Tamil", "th": "Thai",
    "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip


class Choice(NamedTuple):
    """A value, its name for readers, and the hits that choosing it leaves."""

    value: str
    label: str
    total: int


class Facet(NamedTuple):
    """The commonest values of one filter. `unlisted` counts the rest."""

    name: str
    heading: str
    choices: list[Choice]
    unlisted: int


def facets_of(results: Results) -> list[Facet]:
    """Those that have any value."""
    facets = []
    for name, heading in _HEADINGS.items():
        if counts := results.facets[name]:
            listed = islice(counts.items(), MOST_CHOICES)
            choices = [Choice(value, label_of(name, value), count) for value, count in listed]
            facets.append(Facet(name, heading, choices, len(counts) - len(choices)))
    return facets


def label_of(name: str, value: str) -> str:
    """What readers call a filter's value."""
    if name == "when":
        return periods.name_of(value)
    if name == "type":
        if value.startswith("application/xhtml"):
            return "Web page (XHTML)"
        return next((label for kind, label in _KINDS.items() if type_matches(kind, value)), value)
    return _LANGUAGES.get(value, value) if name == "lang" else value
