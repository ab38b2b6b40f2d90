"""One round of a build: a bounded number of captures become versions, stored text and segments.

Workers extract, the coordinator gives out version IDs in the order of the captures, and workers invert. How
the work was shared out therefore shows only in where the files are cut, never in a result.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.extract.documents import has_text
from heritrix_py.workers import Workers
from indexer.building.batches import Lost, in_batches, in_shrinking_batches, run_batches
from indexer.building.extracting import Extract, Extracted, Extraction, Payload, Textless, Unreadable
from indexer.building.fingerprints import Fingerprints
from indexer.building.reporter import Reporter
from indexer.building.segmenting import Invert, NewVersion
from indexer.building.selection import Chosen
from indexer.store.catalog_writer import CatalogWriter, KnownPayload, KnownText

_MOST_CAPTURES = 50_000
# Some seconds of work. A killed build loses one round, and the start of the next.
_BYTES_A_WORKER = 16 << 20
_BATCH_BYTES = 256 << 10, 4 << 20
_SEGMENT_CHARACTERS = 2 << 20, 32 << 20
# What a document costs beyond its size, in bytes or characters of the same cost.
_OVERHEAD = 2_000
_NO_ORIGINAL = "it is a revisit whose original is not in the collection"

PayloadKey = tuple[str, str]


class Round:
    """Is told of captures until it `is_full`. Then come `start_reading`, `start_inverting` and `record`.

    Only the last two change the catalog, so another round may be committed at any time before them.
    """

    def __init__(
        self,
        collection: Path,
        captures: CaptureIndex,
        catalog: CatalogWriter,
        reporter: Reporter,
        seconds: float,
        main_only: bool,
        last_capture: int,
    ) -> None:
        self._catalog = catalog
        self._reporter, self._report = reporter, reporter.report
        self._extract = partial(Extract, collection, catalog.folder, seconds, main_only)
        self._invert = partial(Invert, catalog.folder, seconds)
        self._fingerprints = Fingerprints(captures)
        self._chosen: list[tuple[PayloadKey, Chosen]] = []
        self._retried: list[int] = []
        self._without_original: list[Capture] = []
        self._known: dict[PayloadKey, KnownPayload] = {}
        self._unread: dict[PayloadKey, Payload] = {}
        self._texts: dict[str, dict[bytes, KnownText]] = {}
        self._extractions: dict[PayloadKey, Extraction] = {}
        self.size = 0
        """The cost of the payloads to read, in stored bytes."""
        self.passed = 0
        self.last_capture = last_capture

    def pass_by(self, capture: Capture) -> None:
        """Count a capture as followed, whether or not it is a document."""
        self.passed += 1
        self.last_capture = max(self.last_capture, capture.id)

    def retry(self, capture: int) -> None:
        """End a capture's waiting."""
        self._retried.append(capture)

    def add_without_original(self, revisit: Capture) -> None:
        self._without_original.append(revisit)

    def add(self, chosen: Chosen) -> None:
        url, digest = key = chosen.payload_key
        known = self._look_up(key)
        if self._has_wrong_digest(key, known, chosen.holder):
            url, digest = key = url, chosen.own_name
            known = self._look_up(key)
        self._chosen.append((key, chosen))
        if key in self._unread:
            holders = self._unread[key].holders
            if holders[-1].id != chosen.holder.id:
                holders.append(chosen.holder)
        elif known is None:
            if url not in self._texts:
                self._texts[url] = self._catalog.texts_of(url)
            texts = {text: location for text, (_, location) in self._texts[url].items()}
            self._unread[key] = Payload(url, digest, [chosen.holder], texts)
            self.size += _cost(self._unread[key])

    def is_full(self, workers: int) -> bool:
        held = len(self._chosen) + len(self._without_original)
        return held >= _MOST_CAPTURES or self.size >= workers * _BYTES_A_WORKER

    def reads(self, url: str) -> bool:
        """Whether the catalog will know more of this URL after this round."""
        return url in self._texts

    def media_types(self) -> set[str]:
        """The media types of the payloads to read."""
        return {payload.holders[0].media_type for payload in self._unread.values()}

    def start_reading(self, workers: Workers) -> None:
        # The payloads of one URL go to one batch where they can, so that a text they share is stored once.
        by_url: dict[str, list[Payload]] = {}
        for payload in self._unread.values():
            by_url.setdefault(payload.url, []).append(payload)
        groups = [group for same in by_url.values() for group in in_batches(same, _cost, _BATCH_BYTES[1])]
        runs = in_shrinking_batches(
            groups, lambda group: sum(map(_cost, group)), workers.count, *_BATCH_BYTES
        )
        self._workers = workers
        self._reading = run_batches(workers, self._extract, [list(chain(*run)) for run in runs])

    def start_inverting(self, advance: Callable[[float], None]) -> None:
        """Wait for the texts, and number the new ones. `advance` is told the share that has been read."""
        done = 0
        for part, result in self._reading:
            results = [Textless(result.reason)] if isinstance(result, Lost) else result
            for payload, found in zip(part, results, strict=True):
                self._extractions[payload.url, payload.digest] = found
            done += sum(map(_cost, part))
            advance(done / self.size)
        self._report.extracted += len(self._extractions)
        versions = self._new_versions()
        share = _share(sum(map(_length, versions)), self._workers.count, *_SEGMENT_CHARACTERS)
        self._inverting = run_batches(self._workers, self._invert, in_batches(versions, _length, share))

    def record(self) -> None:
        """Wait for the segments, and put everything into the catalog's open transaction."""
        for capture in self._retried:
            self._reporter.retrying(capture, self._catalog.take_waiting(capture))
        for revisit in self._without_original:
            self._catalog.wait(revisit.id, revisit.url, revisit.timestamp, _NO_ORIGINAL)
            self._reporter.without_text(revisit, _NO_ORIGINAL)
        self._record_payloads(self._record_versions())
        self._record_captures()
        self._reporter.end_round()

    def _look_up(self, key: PayloadKey) -> KnownPayload | None:
        if key not in self._known and key not in self._unread and (found := self._catalog.payload(*key)):
            self._known[key] = found
        return self._known.get(key)

    def _has_wrong_digest(self, key: PayloadKey, known: KnownPayload | None, holder: Capture) -> bool:
        """Whether an earlier capture of the URL declared the same digest for other bytes."""
        if pending := self._unread.get(key):
            if holder.id == pending.holders[0].id:
                return False
            first = next(filter(None, map(self._fingerprints.of, pending.holders)), None)
            return self._fingerprints.differs(holder, first)
        if known is None or known.holder == holder.id:
            return False
        return self._fingerprints.differs(holder, known.fingerprint)

    def _new_versions(self) -> list[NewVersion]:
        first = self._catalog.manifest.next_version
        versions: list[NewVersion] = []
        for url, digest in self._unread:
            found = self._extractions[url, digest]
            if isinstance(found, Extracted) and found.location and found.text_digest not in self._texts[url]:
                number = first + len(versions)
                self._texts[url][found.text_digest] = KnownText(number, found.location)
                versions.append(
                    NewVersion(
                        number,
                        url,
                        found.text_digest,
                        found.location,
                        found.characters,
                        found.media_type,
                        found.language,
                    )
                )
        self._catalog.manifest = replace(self._catalog.manifest, next_version=first + len(versions))
        return versions

    def _record_versions(self) -> dict[int, str]:
        """Add the versions and their segments, and return why any of them could not be."""
        segments, kept, lost = list(self._catalog.manifest.segments), [], {}
        for part, result in self._inverting:
            if isinstance(result, Lost):
                lost[part[0].id] = result.reason
            else:
                segments.append(result)
                kept += part
        for version in kept:
            self._catalog.add_version(
                version.id,
                version.url,
                version.text_digest,
                version.location,
                version.media_type,
                version.language,
            )
        self._catalog.add_packs({version.location.pack for version in kept})
        self._catalog.manifest = replace(self._catalog.manifest, segments=tuple(segments))
        self._report.new_versions += len(kept)
        return lost

    def _record_payloads(self, lost: dict[int, str]) -> None:
        for key, found in self._extractions.items():
            url, holder = key[0], self._unread[key].holders[0]
            if isinstance(found, Textless):
                self._known[key] = self._catalog.add_payload(
                    key, holder.id, found.fingerprint, None, found.reason
                )
            elif isinstance(found, Extracted):
                version, location = self._texts[url][found.text_digest]
                self._known[key] = self._catalog.add_payload(
                    key,
                    holder.id,
                    found.fingerprint,
                    None if version in lost else version,
                    lost.get(version),
                    found.links if found.links != location else None,
                )
                if found.problem:
                    self._reporter.partly_read(url, holder, found.problem)

    def _record_captures(self) -> None:
        for key, (capture, holder, _) in self._chosen:
            if payload := self._known.get(key):
                original = holder.id if holder.id != capture.id else None
                self._catalog.add_capture(capture.id, original, payload, capture.timestamp)
                reason = payload.reason
            else:
                found = self._extractions[key]
                assert isinstance(found, Unreadable), "every other outcome is recorded as a payload"
                reason = found.reason
                self._catalog.wait(capture.id, capture.url, capture.timestamp, reason)
            if reason is None:
                self._report.new_captures += 1
            else:
                self._reporter.without_text(capture, reason)


def _cost(payload: Payload) -> int:
    holder = payload.holders[0]
    return (holder.length if has_text(holder.media_type) else 0) + _OVERHEAD


def _length(version: NewVersion) -> int:
    return version.characters + _OVERHEAD


def _share(total: int, parts: int, least: int, most: int) -> int:
    """The size that cuts `total` into equal batches, a multiple of `parts` of them, within the bounds."""
    parts = max(parts, 1)
    return max(least, math.ceil(total / (parts * max(1, math.ceil(total / (parts * most))))))
