"""The workers' part in a focused crawl: reading a page's words, and giving it its relevance."""

import atexit
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import Task
from heritrix_py.crawl.topic.pages import PageWords, date_in_url, page_words, published
from heritrix_py.crawl.topic.relevance import Yardstick
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document, has_text
from heritrix_py.extract.documents.isolation import Extraction
from heritrix_py.warc.payloads import PayloadReader, response_head
from heritrix_py.warc.reader import read_block, read_start
from heritrix_py.warc.records import BrokenRecord
from heritrix_py.web.codings import ContentDecoder
from heritrix_py.web.media import is_html, is_xml, may_be_office, parse_content_type
from heritrix_py.workers import Workers

_LONGEST_REREAD = 64 << 20
_SECONDS_FOR_A_DOCUMENT = 30.0
_ONE_DOCUMENT_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Goes out with each lease, so it must be picklable."""

    yardstick: Yardstick
    examples: frozenset[str]
    reads_dates: bool
    reads_urls: bool

    def reads(self, task: Task, media_type: str) -> bool:
        """Whether a response is a page or a document. A feed is neither, unless it is an example."""
        if task.robots_for or task.candidate.is_requisite or not has_text(media_type):
            return False
        return is_html(media_type) or not is_xml(media_type) or self.is_example(task.candidate)

    def is_example(self, candidate: Candidate) -> bool:
        return candidate.seed in self.examples and candidate.stands_for_seed

    def review(self, candidate: Candidate, body: bytes, charset: str | None, found: Content) -> Content:
        """Add a response's words and relevance to what was found in it."""
        try:
            words = self._words(candidate.url, body, found.media_type, charset)
        except Exception as error:
            # Whatever a document does to its reader, it must not cost the links.
            return found._replace(problem=found.problem or f"its text is unreadable ({type(error).__name__})")
        if words is None:
            return found
        relevance = 1.0 if self.is_example(candidate) else round(self.yardstick.of_page(words), 3)
        return found._replace(relevance=relevance, words=words)

    def reread(self, path: Path, offset: int, url: str, media_type: str) -> PageWords | None:
        """The words of a response that reached a WARC just before a kill. A revisit record has none."""
        try:
            header, start = read_start(path, offset)
            head, body_start = response_head(header.headers, start)
            if head is None:
                return None
            payload = PayloadReader(head, body_start).read(read_block(path, offset))
            body = b"".join(ContentDecoder(head.headers, _LONGEST_REREAD).decode(payload))
        except (BrokenRecord, OSError):
            return None
        return self._words(url, body, media_type, parse_content_type(head.headers.get("content-type"))[1])

    def _words(self, url: str, body: bytes, media_type: str, charset: str | None) -> PageWords | None:
        document = _document(body, media_type, charset, url)
        if isinstance(document, NoText):
            return PageWords({}, {}) if is_html(media_type) else None
        if not self.reads_dates:
            return page_words(document)
        date = published(body) if is_html(media_type) else ""
        return page_words(document, date or (date_in_url(url) if self.reads_urls else ""))


def _document(body: bytes, media_type: str, charset: str | None, url: str) -> Document | NoText:
    """A file that crashed or hung its parser in this process would do so again at every resume."""
    if media_type != "application/pdf" and not may_be_office(media_type):
        return extract_document(body, media_type, charset, url)
    with _ONE_DOCUMENT_AT_A_TIME:
        return Extraction(body, media_type, charset, url, _SECONDS_FOR_A_DOCUMENT).run_on(_document_reader())


@cache
def _document_reader() -> Workers:
    workers = Workers(1)
    atexit.register(workers.close)
    return workers
