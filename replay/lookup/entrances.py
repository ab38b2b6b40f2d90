"""The ways into a site: its entry page, and the first pages that this links to."""

from dataclasses import dataclass
from functools import lru_cache

from heritrix_py.archive.capture import Capture, SiteSummary
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.extract.document import Document
from heritrix_py.extract.documents import extract_document
from heritrix_py.web.urls import host_of
from replay.resolution import is_page, resolve_capture

_MOST_ENTRANCES = 4
_ANCHORS_TRIED = 30
_BYTES_READ = 256 * 1024


@dataclass(frozen=True, slots=True)
class Entrance:
    """A page to start reading at. `title` is empty if it has none."""

    title: str
    capture: Capture


def entrances(captures: CaptureIndex, site: SiteSummary) -> list[Entrance]:
    """The entry page comes first, in its latest version."""
    entry = resolve_capture(captures, site.entry_url, None).capture if site.entry_url else None
    if entry is None:
        return []
    try:
        title, anchors = _outline(captures, entry)
    except UnreadableCapture:
        # Opening the page will say what is wrong; the other sites must still be listed.
        title, anchors = "", []
    found = {entry.key: Entrance(title, entry)}
    for url, text in anchors:
        capture = captures.nearest(url, entry.timestamp)
        if capture and is_page(capture) and capture.digest != entry.digest:
            found.setdefault(capture.key, Entrance(text, capture))
        if len(found) == _MOST_ENTRANCES:
            break
    return list(found.values())


@lru_cache(maxsize=512)
def _outline(captures: CaptureIndex, entry: Capture) -> tuple[str, list[tuple[str, str]]]:
    content = load_content(captures, entry)
    document = extract_document(content.read(_BYTES_READ), content.media_type, content.charset, entry.url)
    if not isinstance(document, Document):
        return "", []
    host = host_of(entry.url)
    # A label as short as "Next" says nothing of where it leads.
    anchors = [(url, text) for url, text in document.anchors if len(text) > 4 and host_of(url) == host]
    return document.title, anchors[:_ANCHORS_TRIED]
