"""Which folder holds the text index.

    index/text/editions.json    the format version, the edition to search, and one being built
    index/text/<edition>/       catalog.sqlite, and the files that its manifest names

A rebuild fills a new edition while the old one goes on answering, and switches over when it is complete.
"""

import json
import os
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from heritrix_py.errors import HeritrixError
from heritrix_py.storage.files import make_folder, write_text
from indexer.errors import IndexDamaged

FORMAT = 3
"""Covers this file, the catalog, the attributes and the text packs. Segments carry their own."""

TEXT_CHOICES = "full", "main"

_FILE = "editions.json"
_EDITION = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class Editions:
    """Names of folders. Either may be absent."""

    current: str | None = None
    building: str | None = None
    text: str = "full"
    """Which text of a page the newer of them takes: one of TEXT_CHOICES."""


def text_folder(index_dir: Path) -> Path:
    """Where the editions of a collection's text index live."""
    return index_dir / "text"


def read_editions(folder: Path) -> Editions:
    """The editions in `folder`; none if nothing was ever indexed."""
    path = folder / _FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise HeritrixError(
                f"{folder} was written by a newer heritrix-py (index format {stored['format']}; "
                f"this one reads {FORMAT}). Upgrade heritrix-py to use it."
            )
        names = stored["current"], stored["building"]
        if stored["text"] not in TEXT_CHOICES or not all(
            name is None or _EDITION.fullmatch(name) for name in names
        ):
            raise ValueError(names)
    except FileNotFoundError:
        return Editions()
    except (ValueError, KeyError, TypeError):
        raise IndexDamaged(f"{path} cannot be read") from None
    return Editions(*names, stored["text"])


def current_edition(index_dir: Path) -> Path | None:
    """The folder to search; None if nothing was ever indexed."""
    folder = text_folder(index_dir)
    name = read_editions(folder).current
    return None if name is None else folder / name


def new_edition(folder: Path) -> str:
    """Make an empty edition folder and return its name."""
    name = os.urandom(8).hex()
    make_folder(folder / name)
    return name


def write_editions(folder: Path, editions: Editions) -> None:
    """Switch to `editions` atomically."""
    write_text(folder / _FILE, json.dumps({"format": FORMAT} | asdict(editions)))


def upgrade_editions(folder: Path, editions: Editions) -> None:
    """Keep older programs from an index that a build is about to bring to this format."""
    if json.loads((folder / _FILE).read_bytes())["format"] < FORMAT:
        write_editions(folder, editions)


def remove_other_editions(folder: Path, editions: Editions) -> None:
    """Delete replaced and abandoned editions. What Windows keeps because it is open goes on a later run."""
    for path in folder.iterdir():
        if _EDITION.fullmatch(path.name) and path.name not in (editions.current, editions.building):
            shutil.rmtree(path, ignore_errors=True)
