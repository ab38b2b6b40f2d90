"""Write and open a commit's file of attributes."""

import zlib
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from heritrix_py.storage.files import new_file
from indexer.attributes.columns import SUFFIX, map_columns, no_columns
from indexer.attributes.table import Attributes
from indexer.store.files import new_file_name
from indexer.store.manifest import Manifest

_in_use: WeakValueDictionary[Path, Attributes] = WeakValueDictionary()


def open_attributes(folder: Path, manifest: Manifest) -> Attributes:
    """Map the manifest's attributes and check them."""
    if manifest.attributes is None:
        return Attributes(no_columns())
    return Attributes(map_columns(folder / manifest.attributes, manifest.attributes_checksum))


def shared_attributes(folder: Path, manifest: Manifest) -> Attributes:
    """The same, but opened only once for all who hold them at one time."""
    path = folder / (manifest.attributes or "")
    attributes = _in_use.get(path)
    if attributes is None:
        attributes = _in_use[path] = open_attributes(folder, manifest)
    return attributes


def write_attributes(folder: Path, manifest: Manifest, attributes: Attributes) -> Manifest:
    """Write a new file, and return the manifest that names it."""
    name, data = new_file_name(SUFFIX), attributes.columns.to_bytes()
    with new_file(folder / name) as file:
        file.write(data)
    return replace(
        manifest, attributes=name, attributes_checksum=zlib.crc32(data), totals=attributes.totals()
    )
