"""Describe a collection from its indexes, as far as it has them. Nothing is written."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from heritrix_py.archive.capture import SiteSummary
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import database_path
from indexer.errors import IndexDamaged
from indexer.store.catalog import read_catalog
from indexer.store.editions import read_editions, text_folder
from indexer.store.hidden import hidden_captures
from indexer.store.visible_totals import visible_totals

_ATTEMPTS = 5
_PARTS = {".segment": "postings", ".text": "stored_text"}


@dataclass(frozen=True, slots=True)
class TextStatistics:
    """The text index. `types` and `languages` count versions, and `without_text` captures by reason."""

    text: str
    urls: int
    versions: int
    distinct_texts: int
    captures: int
    captures_to_index: int
    segments: int
    types: dict[str, int]
    languages: dict[str, int]
    without_text: dict[str, int]


@dataclass(frozen=True, slots=True)
class Statistics:
    """A collection. `unread_files` are WARCs that the capture index has yet to read; `sizes` are in bytes."""

    captures: int
    first: str | None
    last: str | None
    files: int
    unread_files: int
    sites: list[SiteSummary]
    sizes: dict[str, int]
    text_index: TextStatistics | None
    site_count: int
    """Of the whole collection, even if `sites` is cut short."""

    def as_json(self) -> dict[str, Any]:
        """The figures as `stats --json` prints them, with all the sites."""
        return {name: value for name, value in asdict(self).items() if name != "site_count"}


def describe(collection: Collection, most_sites: int | None = None) -> Statistics:
    """`most_sites` keeps to those with the most pages. Raises IndexDamaged if the text index is."""
    with closing(CaptureIndex(collection)) as captures:
        overview = captures.overview()
        known = {source for source, _ in captures.files()}
        unread = set(collection.warcs_dir.rglob("*.warc*")) - known
        return Statistics(
            captures=captures.count(),
            first=overview.first,
            last=overview.last,
            files=len(known | unread),
            unread_files=len(unread),
            sites=captures.sites() if most_sites is None else captures.sites(most_sites),
            sizes=_sizes(collection, known | unread),
            text_index=_text_statistics(text_folder(collection.index_dir), captures),
            site_count=overview.sites,
        )


def _text_statistics(folder: Path, captures: CaptureIndex) -> TextStatistics | None:
    # A build may replace a file between the reading of its name and its opening.
    for _ in range(_ATTEMPTS):
        with suppress(IndexDamaged):
            return _read_text_statistics(folder, captures)
    return _read_text_statistics(folder, captures)


def _read_text_statistics(folder: Path, captures: CaptureIndex) -> TextStatistics | None:
    editions = read_editions(folder)
    if editions.current is None:
        return None
    edition = folder / editions.current
    with read_catalog(edition) as (catalog, manifest):
        hidden = hidden_captures(captures, manifest)
        is_followed = manifest.capture_index == captures.identity
        return TextStatistics(
            text=editions.text,
            captures_to_index=captures.count_after(manifest.last_capture if is_followed else 0),
            segments=len(manifest.segments),
            without_text=catalog.reasons_without_text(hidden),
            **visible_totals(catalog, manifest, captures, hidden)._asdict(),
        )


def _sizes(collection: Collection, archives: Iterable[Path]) -> dict[str, int]:
    parts: Counter[str] = Counter()
    for path in text_folder(collection.index_dir).glob("*/*"):
        parts[_PARTS.get(path.suffix, "other")] += _size(path)
    return {
        "archives": sum(map(_size, archives)),
        "capture_index": _size(database_path(collection)),
        "text_index": parts.total(),
    } | {part: parts[part] for part in _PARTS.values()}


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # Replaced a moment ago, or on a disk that is not attached.
        return 0
