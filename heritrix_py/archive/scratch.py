"""A capture index made afresh from some files, for work that must rest on the files alone."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import checked_place, places_of
from heritrix_py.archive.updating import Progress, UpdateReport, update_captures
from heritrix_py.errors import HeritrixError


@contextmanager
def scratch_index(
    collection_dir: Path, places: Sequence[str] = (), progress: Progress | None = None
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
            if not captures.files() and not report.warnings:
                raise HeritrixError(
                    f'{collection_dir} has no archive files yet. Run "heritrix-py crawl URL".'
                )
            yield captures, report


def index_around(collection_dir: Path, places: Sequence[str]) -> CaptureIndex | None:
    """When only some files are checked, what they refer to may lie in the rest of their collection."""
    for folder in (Path(places[0]).absolute().parent.parent, collection_dir) if places else ():
        try:
            return CaptureIndex(Collection.open(folder))
        except HeritrixError:
            continue
    return None
