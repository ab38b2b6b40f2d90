"""The task that reads payloads, stores their text in one new pack, and returns plain values about it."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.content import Content, UnreadableCapture, load_content
from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document, has_text
from heritrix_py.extract.documents.isolation import parser_failure
from heritrix_py.extract.documents.spans import outside
from heritrix_py.text.languages import detect_language
from heritrix_py.web.media import is_html
from heritrix_py.workers import BeginStep
from indexer.store.packs import PackReader, PackWriter, TextLocation

MAX_PAYLOAD = 128 << 20
SECONDS_TO_WRITE = 3600.0


class Payload(NamedTuple):
    """A payload that this URL has not been seen with before."""

    url: str
    digest: str
    holders: list[Capture]
    """The captures that store it. Any one that can be read will do."""
    known_texts: dict[bytes, TextLocation]
    """The texts that the URL already has, which need not be stored again, by their digests."""


class Extracted(NamedTuple):
    text_digest: bytes
    location: TextLocation | None
    """None if the URL already had this text."""
    links: TextLocation
    """Where its anchors are stored: with its text, unless that was stored with others."""
    characters: int
    problem: str | None
    """Why the text may be only a part."""
    media_type: str
    language: str
    fingerprint: bytes


class Textless(NamedTuple):
    """The payload has no text, or none that can be had."""

    reason: str
    fingerprint: bytes | None = None


class Unreadable(NamedTuple):
    """The fault lies with the file and not with the payload, so a later build may fare better."""

    reason: str


Extraction = Extracted | Textless | Unreadable


class _Read(NamedTuple):
    document: Document
    media_type: str
    problem: str | None
    fingerprint: bytes


class _Shelf:
    """Stores each text of a URL once. Of a page that repeats one with other links, it stores the anchors."""

    def __init__(self, pack: PackWriter, earlier: PackReader) -> None:
        self._pack = pack
        self._earlier = earlier
        self._stored: dict[tuple[str, bytes], tuple[TextLocation, int]] = {}

    def put(self, payload: Payload, digest: bytes, read: _Read) -> tuple[TextLocation | None, TextLocation]:
        """Where the text is, unless an earlier round stored it, and where the anchors are."""
        anchors, key = read.document.anchors, (payload.url, digest)
        if text := payload.known_texts.get(digest):
            location, same = None, tuple(map(tuple, self._earlier.open(text).anchors())) == anchors
        else:
            if key not in self._stored:
                self._stored[key] = self._pack.add(read.document, read.media_type), hash(anchors)
            text, anchors_hash = self._stored[key]
            location, same = text, anchors_hash == hash(anchors)
        return location, text if same else self._pack.add(Document("", "", anchors=anchors), read.media_type)


@dataclass(frozen=True, slots=True)
class Extract:
    """Turn payloads into one pack of stored text. Each payload is a step."""

    collection: Path
    folder: Path
    seconds: float
    main_only: bool
    payloads: list[Payload]

    def run(self, begin_step: BeginStep) -> list[Extraction]:
        with (
            closing(CaptureIndex(Collection.open(self.collection), with_blocked=True)) as captures,
            PackWriter(self.folder) as pack,
            closing(PackReader(self.folder)) as earlier,
        ):
            extractions = list(self._extractions(captures, _Shelf(pack, earlier), begin_step))
            begin_step(len(self.payloads), SECONDS_TO_WRITE)
        return extractions

    def _extractions(
        self, captures: CaptureIndex, shelf: _Shelf, begin_step: BeginStep
    ) -> Iterator[Extraction]:
        for step, payload in enumerate(self.payloads):
            begin_step(step, self.seconds)
            read = _read_document(captures, payload, self.main_only)
            if not isinstance(read, _Read):
                yield read
                continue
            document = read.document
            digest = _text_digest(document)
            location, links = shelf.put(payload, digest, read)
            yield Extracted(
                text_digest=digest,
                location=location,
                links=links,
                characters=len(document.text),
                problem=read.problem,
                media_type=read.media_type,
                language=_language_of(document) if location else "",
                fingerprint=read.fingerprint,
            )


def body_of(content: Content) -> bytes:
    """As much of a payload as its text is taken from."""
    return content.read(MAX_PAYLOAD) if has_text(content.media_type) else b""


def fingerprint_of(body: bytes) -> bytes:
    """What tells payloads apart when their files declare one digest for them."""
    return hashlib.sha256(body).digest()[:12]


def _read_document(
    captures: CaptureIndex, payload: Payload, main_only: bool
) -> _Read | Textless | Unreadable:
    reason, fingerprint = "", None
    for capture in payload.holders:
        try:
            content = load_content(captures, capture)
            body = body_of(content)
            fingerprint = fingerprint_of(body)
            document = extract_document(body, content.media_type, content.charset, payload.url)
            if main_only and isinstance(document, Document) and is_html(content.media_type):
                document = _main_part(document, body, content.charset, payload.url)
        except (UnreadableCapture, OSError) as error:
            reason = str(error)
            continue
        except Exception as error:
            return Textless(parser_failure(error), fingerprint)
        if isinstance(document, NoText):
            return Textless(content.problem or document.reason, fingerprint)
        return _Read(document, content.media_type, content.problem or document.omitted, fingerprint)
    return Unreadable(reason)


def _main_part(page: Document, body: bytes, charset: str | None, url: str) -> Document | NoText:
    """The page with only its main text. Its links all stay, for the graph is the same either way."""
    from heritrix_py.extract.documents.main_text import extract_main

    main = extract_main(body, charset, url)
    if main is None and not page.title:
        return NoText("it has no main text")
    return replace(page, text=main.text if main else "", headings=(), peripheral=())


def _language_of(document: Document) -> str:
    """Menus are often in the site's language and not the page's, so they count only if there is no more."""
    main = outside(document.text, document.peripheral)
    return detect_language(main.strip() or document.text or document.title, document.language)


def _text_digest(document: Document) -> bytes:
    return hashlib.sha256(f"{document.title}\n{document.text}".encode(errors="replace")).digest()[:16]
