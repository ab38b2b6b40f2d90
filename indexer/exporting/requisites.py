"""What a captured page needs in order to be replayed."""

from collections.abc import Iterator

from heritrix_py.archive.access import WITHHELD
from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.nearness import Moment
from heritrix_py.extract.links import LinkKind, find_links, has_links
from heritrix_py.extract.scripts import ScriptLink, script_links
from heritrix_py.web.media import is_html, is_script
from indexer.exporting.chosen import Chosen
from indexer.exporting.note import Note

_MAX_SCANNED = 32 << 20


def take_requisites(index: CaptureIndex, chosen: Chosen, note: Note) -> None:
    """Take each image, style, script, font and frame that replay would show, and theirs in turn."""
    for capture_id, page_id in chosen.queue():
        capture, page = index.get(capture_id), index.get(page_id)
        if capture is None or page is None:
            continue
        for url, is_guess in _needed_by(index, capture):
            found = index.nearest(url, Moment.of(page))
            if found is None:
                is_blocked = url == WITHHELD or index.hides_address(url, capture.timestamp)
                if not (is_guess or is_blocked) and chosen.is_newly_absent(url):
                    note.leave_out_at(
                        url, "", f"{capture.url} needs it, but it was not captured", fault=False
                    )
            # A page that a script merely names is most likely a link, and the query did not ask for it.
            elif not (is_guess and is_html(found.media_type)):
                # A frame, and what a redirect leads to, are replayed as of their own captures.
                is_page = capture.redirect or found.redirect or is_html(found.media_type)
                chosen.take(found, found if is_page else page)


def _needed_by(index: CaptureIndex, capture: Capture) -> Iterator[ScriptLink]:
    if capture.redirect:
        yield ScriptLink(capture.redirect, is_guess=False)
        return
    if capture.media_type and not (has_links(capture.media_type) or is_script(capture.media_type)):
        return
    try:
        content = load_content(index, capture)
        body = content.read(_MAX_SCANNED)
    except UnreadableCapture:
        # The writer meets the same fault, and reports it.
        return
    if is_script(content.media_type):
        yield from script_links(body, capture.url, capture.url)
        return
    found = find_links(capture.url, body, content.media_type, content.charset)
    yield from found.script_links
    for link in found.links:
        if link.kind in (LinkKind.EMBED, LinkKind.MEDIA):
            yield ScriptLink(link.url, is_guess=False)
