"""One round of a build: a bounded number of captures become versions, stored text and segments.

Workers extract, the coordinator gives out version IDs in the order of the captures, and workers invert. How
the work was shared out therefore shows only in where the files are cut, never in a result.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.extract.documents import has_text
from heritrix_py.text.languages import Clues
from heritrix_py.workers import Workers
from indexer.building.batches import Lost, in_batches, in_shrinking_batches, run_batch
from indexer.building.extracting import Extract, Extracted, Extraction, Payload, Textless, Unreadable
from indexer.building.fingerprints import Fingerprints
from indexer.building.reporter import Reporter
from indexer.building.segmenting import Invert, NewVersion
from indexer.building.selection import Sighting
from indexer.store.catalog_writer import CatalogWriter, KnownText

_MOST_CAPTURES = 50_000
# Some seconds of work, which is the most that a killed build loses.
_BYTES_A_WORKER = 16 << 20
_BATCH_BYTES = 256 << 10, 4 << 20
_SEGMENT_CHARACTERS = 2 << 20, 32 << 20
# What a document costs beyond its size, in bytes or characters of the same cost.
_OVERHEAD = 2_000

PayloadKey = tuple[str, str]


class Round:
    """Collects sightings until it `is_full`; then `index` puts them into the catalog's open transaction."""

    def __init__(
        self,
        collection: Path,
        captures: CaptureIndex,
        catalog: CatalogWriter,
        reporter: Reporter,
        seconds: float,
        main_only: bool,
    ) -> None:
        self._collection = collection
        self._catalog = catalog
        self._reporter, self._report = reporter, reporter.report
        self._seconds = seconds
        self._main_only = main_only
        self._fingerprints = Fingerprints(captures)
        self._sightings: list[tuple[PayloadKey, Sighting]] = []
        self._unread: dict[PayloadKey, Payload] = {}
        self._texts: dict[str, dict[bytes, KnownText]] = {}
        self.size = 0
        """The cost of the payloads to read, in stored bytes."""

    def add(self, sighting: Sighting) -> None:
        url, digest = key = sighting.payload_key
        if self._has_wrong_digest(key, sighting.holder):
            url, digest = key = url, sighting.own_name
        self._sightings.append((key, sighting))
        if key in self._unread:
            holders = self._unread[key].holders
            if holders[-1].id != sighting.holder.id:
                holders.append(sighting.holder)
        elif self._catalog.payload(url, digest) is None:
            if url not in self._texts:
                self._texts[url] = self._catalog.texts_of(url)
            known = {text: location for text, (_, location) in self._texts[url].items()}
            self._unread[key] = Payload(url, digest, [sighting.holder], known)
            self.size += _cost(self._unread[key])

    def is_full(self, workers: int) -> bool:
        return len(self._sightings) >= _MOST_CAPTURES or self.size >= workers * _BYTES_A_WORKER

    def media_types(self) -> set[str]:
        """The media types of the payloads to read."""
        return {payload.holders[0].media_type for payload in self._unread.values()}

    def index(self, workers: Workers, advance: Callable[[float], None]) -> None:
        """Do the round's work. `advance` is told the share that is done."""
        extractions: dict[PayloadKey, Extraction] = {}
        done = 0
        for payload, extraction in self._extract(workers):
            if isinstance(extraction, Extracted) and extraction.location:
                # Settled here, while the workers go on with the next batches.
                extraction = extraction._replace(clues=Clues(extraction.clues.language()))
            extractions[payload.url, payload.digest] = extraction
            done += _cost(payload)
            advance(0.8 * done / self.size)
        self._report.extracted += len(extractions)
        lost = self._invert(workers, self._new_versions(extractions))
        self._record_payloads(extractions, lost)
        self._record_captures(extractions)
        advance(1.0)

    def _has_wrong_digest(self, key: PayloadKey, holder: Capture) -> bool:
        """Whether an earlier capture of the URL declared the same digest for other bytes."""
        if pending := self._unread.get(key):
            if holder.id == pending.holders[0].id:
                return False
            first = next(filter(None, map(self._fingerprints.of, pending.holders)), None)
            return self._fingerprints.differs(holder, first)
        known = self._catalog.payload(*key)
        if known is None or known.holder == holder.id:
            return False
        return self._fingerprints.differs(holder, known.fingerprint)

    def _extract(self, workers: Workers) -> Iterator[tuple[Payload, Extraction]]:
        # The payloads of one URL go to one batch where they can, so that a text they share is stored once.
        by_url: dict[str, list[Payload]] = {}
        for payload in self._unread.values():
            by_url.setdefault(payload.url, []).append(payload)
        groups = [group for same in by_url.values() for group in in_batches(same, _cost, _BATCH_BYTES[1])]
        runs = in_shrinking_batches(
            groups, lambda group: sum(map(_cost, group)), workers.count, *_BATCH_BYTES
        )
        batches = [list(chain(*run)) for run in runs]
        task = partial(Extract, self._collection, self._catalog.folder, self._seconds, self._main_only)
        for parts in workers.map(lambda batch: run_batch(workers, task, batch), batches):
            for part, result in parts:
                yield from zip(
                    part, [Textless(result.reason)] if isinstance(result, Lost) else result, strict=True
                )

    def _new_versions(self, extractions: dict[PayloadKey, Extraction]) -> list[NewVersion]:
        first = self._catalog.manifest.next_version
        versions: list[NewVersion] = []
        for url, digest in self._unread:
            found = extractions[url, digest]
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
                        found.clues.language(),
                    )
                )
        self._catalog.manifest = replace(self._catalog.manifest, next_version=first + len(versions))
        return versions

    def _invert(self, workers: Workers, versions: list[NewVersion]) -> dict[int, str]:
        """Add the versions and their segments, and return why any of them could not be."""
        share = _share(sum(map(_length, versions)), workers.count, *_SEGMENT_CHARACTERS)
        task = partial(Invert, self._catalog.folder, self._seconds)
        segments, lost = list(self._catalog.manifest.segments), {}
        batches = in_batches(versions, _length, share)
        for parts in workers.map(lambda batch: run_batch(workers, task, batch), batches):
            for part, result in parts:
                if isinstance(result, Lost):
                    lost[part[0].id] = result.reason
                else:
                    segments.append(result)
        kept = [version for version in versions if version.id not in lost]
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

    def _record_payloads(self, extractions: dict[PayloadKey, Extraction], lost: dict[int, str]) -> None:
        for (url, digest), found in extractions.items():
            holder = self._unread[url, digest].holders[0].id
            if isinstance(found, Textless):
                self._catalog.add_payload((url, digest), holder, found.fingerprint, None, found.reason)
            elif isinstance(found, Extracted):
                version, location = self._texts[url][found.text_digest]
                self._catalog.add_payload(
                    (url, digest),
                    holder,
                    found.fingerprint,
                    None if version in lost else version,
                    lost.get(version),
                    found.links if found.links != location else None,
                )
                if found.problem:
                    self._reporter.partly_read(url, self._unread[url, digest].holders[0], found.problem)

    def _record_captures(self, extractions: dict[PayloadKey, Extraction]) -> None:
        for key, (capture, holder) in self._sightings:
            payload = self._catalog.payload(*key)
            if payload:
                original = holder.id if holder.id != capture.id else None
                self._catalog.add_capture(capture.id, original, payload, capture.timestamp)
                reason = payload.reason
            else:
                found = extractions[key]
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
