"""Choose the edition that a build writes to, and publish it when the build ends."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from indexer.errors import IndexDamaged
from indexer.segments.reader import Segment
from indexer.store.catalog import catalog_errors
from indexer.store.catalog_writer import CatalogWriter, create_catalog
from indexer.store.editions import (
    Editions,
    new_edition,
    read_editions,
    remove_other_editions,
    upgrade_editions,
    write_editions,
)


@contextmanager
def open_target(
    folder: Path, capture_index: str, rebuild: bool, text: str | None
) -> Iterator[tuple[CatalogWriter, str]]:
    """The catalog to go on with: an unfinished rebuild's, else the current one, else a new one.

    With it comes the choice of text, which is the remembered one unless `text` is given.
    """
    editions = Editions()
    with suppress(*([IndexDamaged] if rebuild else [])):
        editions = read_editions(folder)
    name = editions.building or editions.current
    text = text or editions.text
    if rebuild or text != editions.text or name is None or not _follows(folder / name, capture_index):
        name = new_edition(folder)
        create_catalog(folder / name, capture_index)
        # With nothing older to answer from, the new edition is searched while it grows.
        editions = Editions(editions.current, name, text) if editions.current else Editions(name, None, text)
        write_editions(folder, editions)
    upgrade_editions(folder, editions)
    remove_other_editions(folder, editions)

    with catalog_errors(folder / name), closing(CatalogWriter(folder / name)) as catalog:
        _check_files(catalog)
        catalog.sweep()
        yield catalog, text
        catalog.sweep()
    if editions.building:
        write_editions(folder, Editions(name, None, text))
        remove_other_editions(folder, Editions(name))


def _follows(edition: Path, capture_index: str) -> bool:
    """Whether the edition's capture IDs are still good. They are not once the capture index is made anew."""
    with catalog_errors(edition), closing(CatalogWriter(edition)) as catalog:
        return catalog.manifest.capture_index == capture_index


def _check_files(catalog: CatalogWriter) -> None:
    """Refuse to build on missing or cut files. Checksums are left to whoever reads the bytes."""
    for name in catalog.manifest.file_names():
        if not (catalog.folder / name).is_file():
            raise IndexDamaged(f"{catalog.folder / name} is missing")
    for entry in catalog.manifest.segments:
        Segment(catalog.folder / entry.name).close()
    for name, size in catalog.pack_sizes().items():
        path = catalog.folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise IndexDamaged(f"{path} is missing or cut short")
