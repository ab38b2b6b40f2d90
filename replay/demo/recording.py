"""Archive both editions of the demo site, once, in a collection that holds nothing else."""

import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from heritrix_py.archive.collection import SETTINGS_FILE, Collection
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.files import new_file
from replay.demo.hosting import EDITIONS, running_site

FORMAT_VERSION = 1
DESCRIPTION = "Tarnsey Observatory, an invented site, captured before and after a storm."
_PROGRESS_FILE = Path("state", "demo.json")


class _Progress(msgspec.Struct):
    """How far the demo has got. Its file also marks a collection as the demo's."""

    format: int = FORMAT_VERSION
    port: int = 0
    editions_done: int = 0


def is_free_for_demo(folder: Path) -> bool:
    """Whether the demo made this collection, or there is none yet."""
    if (folder / SETTINGS_FILE).is_file():
        return (folder / _PROGRESS_FILE).is_file() or Collection.open(folder).description == DESCRIPTION
    return not _has_files(folder / "warcs")


def record_editions(folder: Path, crawl: Callable[[str, str], None]) -> bool:
    """Call `crawl(url, edition)` with each edition online in turn. False if all were recorded already."""
    collection = Collection.create(folder, DESCRIPTION)
    path = collection.root / _PROGRESS_FILE
    with collection.lock("demo"):
        progress = _read_progress(path)
        if not _has_files(collection.warcs_dir):
            progress.editions_done = 0
        if progress.editions_done >= len(EDITIONS):
            return False
        with running_site(progress.port) as site:
            if site.port != progress.port:  # At another address it is another site, with no past.
                progress = _Progress(port=site.port)
                _write_progress(path, progress)
            seconds = 0.0
            for edition in EDITIONS[progress.editions_done :]:
                if progress.editions_done:
                    # Replay gives a page the styles and images nearest to it in time, to the second.
                    # So the gap between the crawls must be longer than a crawl.
                    time.sleep(seconds + 2)
                site.publish(edition)
                crawl(site.url, edition)
                seconds = site.seconds_in_use
                progress.editions_done += 1
                _write_progress(path, progress)
    return True


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _read_progress(path: Path) -> _Progress:
    try:
        progress = msgspec.json.decode(path.read_bytes(), type=_Progress)
    except FileNotFoundError:
        return _Progress()
    except msgspec.DecodeError:
        raise HeritrixError(f"{path} is damaged. Give the demo a new folder with -c.") from None
    if progress.format > FORMAT_VERSION:
        raise HeritrixError(f"{path} is from a newer heritrix-py. Upgrade, or name a new folder with -c.")
    return progress


def _write_progress(path: Path, progress: _Progress) -> None:
    with new_file(path, replace=True) as file:
        file.write(msgspec.json.encode(progress))
