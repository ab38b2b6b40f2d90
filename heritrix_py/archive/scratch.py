"""A capture index made afresh from some files, for work that must rest on the files alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import checked_place, places_of
from heritrix_py.archive.updating import Progress, UpdateReport, update_captures
from heritrix_py.errors import HeritrixError


@contextmanager
def scratch_index(
    collection_dir: Path,
    places: Sequence[str] = (),
    progress: Progress | None = None,
    may_be_empty: bool = False,
) -> Iterator[tuple[CaptureIndex, UpdateReport]]:
    """Index files, folders and patterns, or without any a whole collection, in the temporary folder."""
    absent = []
    if places:
        chosen = [checked_place(place) for place in places]
    else:
        collection = Collection.open(collection_dir)
        chosen = [str(collection.warcs_dir), *places_of(collection)]
        for place in chosen[1:]:
            try:
                checked_place(place)
            except HeritrixError as error:
                absent.append(str(error))
    with TemporaryDirectory(prefix="heritrix-py-") as folder:
        scratch = Collection.create(folder).changed(archives=chosen)
        report = update_captures(scratch, progress)
        report.warnings += absent
        with closing(CaptureIndex(scratch)) as captures:
            if not captures.files() and not report.warnings and not may_be_empty:
                raise HeritrixError(
                    f'{collection_dir} has no archive files yet. Run "heritrix-py crawl URL".'
                )
            yield captures, report


def collection_around(collection_dir: Path, places: Sequence[str]) -> Collection | None:
    """The collection to which some files may belong: the one that they lie in, or else the one named."""
    path = Path(os.path.abspath(places[0]))  # noqa: PTH100 (links are kept, as in a collection's own paths)
    for folder in (
        *(each.parent for each in (path, *path.parents) if each.name == "warcs"),
        path.parent.parent,
        collection_dir,
    ):
        with suppress(HeritrixError):
            return Collection.open(folder)
    return None


def index_around(collection_dir: Path, places: Sequence[str]) -> CaptureIndex | None:
    """When only some files are checked, what they refer to may lie in the rest of their collection."""
    collection = collection_around(collection_dir, places) if places else None
    return CaptureIndex(collection) if collection else None
