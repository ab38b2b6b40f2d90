"""Find the main text of selected pages, on worker processes, so that a page that hangs costs only itself."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.extract.documents.isolation import parser_failure
from heritrix_py.extract.documents.main_text import MainText, extract_main
from heritrix_py.web.media import is_html
from heritrix_py.workers import BeginStep, WorkerLost, Workers, core_count
from indexer.building.extracting import MAX_PAYLOAD
from indexer.exporting.selection import SelectedText, Selection

_SECONDS_A_PAGE = 120.0
_PAGES_A_WORKER = 16
_MAX_WORKERS = 8


def with_main_texts(selection: Selection) -> Iterator[tuple[SelectedText, MainText | None]]:
    """The selected texts in order. Only HTML has a main text; a page whose search for it fails is noted."""
    texts = selection.texts()
    with Workers(min(core_count(), _MAX_WORKERS)) as workers:
        find = partial(_find, workers, selection.collection)
        while batch := list(islice(texts, workers.count * _PAGES_A_WORKER)):
            for selected, found in zip(batch, workers.map(find, batch), strict=True):
                if isinstance(found, str):
                    reason = f"it has its full text in place of its main text: {found}"
                    selection.note.leave_out(selected.capture, reason, fault=False)
                yield selected, None if isinstance(found, str) else found


@dataclass(frozen=True, slots=True)
class FindMain:
    """A worker's task. It gives the main text, None if there is none, or why it could not be found."""

    collection: Collection
    capture: Capture

    def run(self, begin_step: BeginStep) -> MainText | str | None:
        begin_step(0, _SECONDS_A_PAGE)
        try:
            with closing(CaptureIndex(self.collection)) as captures:
                content = load_content(captures, self.capture)
            return extract_main(content.read(MAX_PAYLOAD), content.charset, self.capture.url)
        except UnreadableCapture as error:
            return str(error)
        except Exception as error:
            return parser_failure(error)


def _find(workers: Workers, collection: Collection, selected: SelectedText) -> MainText | str | None:
    if not is_html(selected.stored.media_type):
        return None
    try:
        return workers.run(FindMain(collection, selected.capture))
    except WorkerLost as lost:
        return lost.reason
