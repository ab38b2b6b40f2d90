"""Choose the edition that a build writes to, and publish it when the build ends."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from indexer.errors import IndexDamaged
from indexer.segments.reader import Segment
from indexer.store.catalog import catalog_errors
from indexer.store.catalog_writer import CatalogWriter, create_catalog
from indexer.store.editions import Editions, new_edition, read_editions, remove_other_editions, write_editions
from indexer.store.url_table import open_url_table


@contextmanager
def open_target(folder: Path, capture_index: str, rebuild: bool) -> Iterator[CatalogWriter]:
    """The catalog to go on with: an unfinished rebuild's, else the current one, else a new one."""
    editions = Editions()
    with suppress(*([IndexDamaged] if rebuild else [])):
        editions = read_editions(folder)
    name = editions.building or editions.current
    if rebuild or name is None or not _follows(folder / name, capture_index):
        name = new_edition(folder)
        create_catalog(folder / name, capture_index)
        # With nothing older to answer from, the new edition is searched while it grows.
        editions = Editions(editions.current, name) if editions.current else Editions(name)
        write_editions(folder, editions)
    remove_other_editions(folder, editions)

    with catalog_errors(folder / name), closing(CatalogWriter(folder / name)) as catalog:
        _check_files(catalog)
        catalog.sweep()
        yield catalog
        catalog.sweep()
    if editions.building:
        write_editions(folder, Editions(name))
        remove_other_editions(folder, Editions(name))


def _follows(edition: Path, capture_index: str) -> bool:
    """Whether the edition's capture IDs are still good. They are not once the capture index is made anew."""
    with catalog_errors(edition), closing(CatalogWriter(edition)) as catalog:
        return catalog.manifest.capture_index == capture_index


def _check_files(catalog: CatalogWriter) -> None:
    """Refuse to build on missing or cut files. Checksums are left to whoever reads the bytes."""
    open_url_table(catalog.folder, catalog.manifest)
    for entry in catalog.manifest.segments:
        Segment(catalog.folder / entry.name).close()
    for name, size in catalog.pack_sizes().items():
        path = catalog.folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise IndexDamaged(f"{path} is missing or cut short")
