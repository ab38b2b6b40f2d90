"""The tasks that write a segment: from stored text, or from other segments."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from heritrix_py.workers import BeginStep
from indexer.building.extracting import SECONDS_TO_WRITE
from indexer.query.addresses import url_words
from indexer.segments.builder import SegmentBuilder
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment
from indexer.store.files import new_file_name
from indexer.store.manifest import SegmentEntry
from indexer.store.packs import PackReader, TextLocation

SEGMENT_SUFFIX = ".segment"


class NewVersion(NamedTuple):
    id: int
    url: str
    text_digest: bytes
    location: TextLocation
    characters: int
    media_type: str
    language: str


@dataclass(frozen=True, slots=True)
class Invert:
    """Turn stored text into one segment. Each version is a step, and their IDs ascend."""

    folder: Path
    seconds: float
    versions: list[NewVersion]

    def run(self, begin_step: BeginStep) -> SegmentEntry:
        builder = SegmentBuilder()
        with closing(PackReader(self.folder)) as packs:
            for step, version in enumerate(self.versions):
                begin_step(step, self.seconds)
                page = packs.open(version.location).document(with_anchors=False)
                builder.add(
                    version.id, page.text, page.title, url_words(version.url), page.headings, page.peripheral
                )
        begin_step(len(self.versions), SECONDS_TO_WRITE)
        path = self.folder / new_file_name(SEGMENT_SUFFIX)
        builder.write(path)
        return SegmentEntry(path.name, self.versions[0].id, self.versions[-1].id, path.stat().st_size)


@dataclass(frozen=True, slots=True)
class Merge:
    """Make one segment of neighbours, without the versions in `drop`. Gives None if none is left."""

    folder: Path
    segments: tuple[SegmentEntry, ...]
    drop: frozenset[int] = frozenset()

    def run(self, begin_step: BeginStep) -> SegmentEntry | None:
        path = self.folder / new_file_name(SEGMENT_SUFFIX)
        if not merge_segments(
            [Segment(self.folder / entry.name) for entry in self.segments], path, self.drop
        ):
            return None
        return SegmentEntry(path.name, self.segments[0].first, self.segments[-1].last, path.stat().st_size)
