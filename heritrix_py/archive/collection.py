"""The collection's folder, and `collection.toml`, which marks it as one."""

import os
import tomllib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heritrix_py.errors import BadInput, HeritrixError, NewerFormat
from heritrix_py.storage.files import make_folder, new_file
from heritrix_py.storage.locks import hold_lock

FORMAT_VERSION = 1
SETTINGS_FILE = "collection.toml"


@dataclass(frozen=True, slots=True)
class Collection:
    """Where a collection's parts lie. Only `index_dir` can be deleted and made again."""

    root: Path
    description: str
    index_dir: Path
    archives: tuple[str, ...] = ()
    """Outside files, folders and glob patterns, which are read where they lie."""
    text: str | None = None
    """Which text of a page is indexed, "full" or "main", if that was ever chosen."""

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Collection":
        """An existing collection. A folder that has only `warcs/` is one too."""
        root = Path(path).absolute()
        if not (root / SETTINGS_FILE).is_file() and not (root / "warcs").is_dir():
            if os.path.isfile(root.parent / SETTINGS_FILE):  # noqa: PTH113 (it may not be ours to read)
                raise HeritrixError(
                    f"There is no collection at {root}, but {root.parent} is one. Name that with -c."
                )
            raise HeritrixError(
                f"There is no collection at {root}. "
                'Make one with "heritrix-py crawl URL" or "heritrix-py index ARCHIVES", or name one with -c.'
            )
        settings = _read_settings(root / SETTINGS_FILE)
        index_dir = root / Path(settings.get("index", "index")).expanduser()
        archives = tuple(map(str, settings.get("archives", ())))
        return cls(root, settings.get("description", ""), index_dir, archives, settings.get("text"))

    @classmethod
    def create(cls, path: str | os.PathLike[str], description: str = "") -> "Collection":
        """The collection at a path, made first if there is none."""
        root = Path(path)
        if not (root / SETTINGS_FILE).exists():
            make_folder(root / "warcs")
            with cls.open(root).lock("settings"):
                if not (root / SETTINGS_FILE).exists():
                    _write_settings(
                        root / SETTINGS_FILE, {"format": FORMAT_VERSION, "description": description}
                    )
        return cls.open(root)

    @property
    def warcs_dir(self) -> Path:
        return self.root / "warcs"

    @property
    def crawls_dir(self) -> Path:
        return self.root / "crawls"

    @property
    def state_dir(self) -> Path:
        return self.root / "state"

    def changed(self, **settings: str | list[str]) -> "Collection":
        """Save new values of `collection.toml`'s keys, and return the collection that they describe."""
        with self.lock("settings"):
            return self._save(**settings)

    def with_archives(self, revise: Callable[["Collection"], list[str]]) -> "Collection":
        """Save the outside places that `revise` gives. It sees them as they are now, not as when opened."""
        with self.lock("settings"):
            return self._save(archives=revise(Collection.open(self.root)))

    def with_index_at(self, folder: Path) -> "Collection":
        """Use another folder for the index from now on. What is in the old one stays, and can be deleted."""
        folder = folder.absolute()
        if folder != self.index_dir and folder.is_dir() and any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty. The index needs a folder of its own.")
        make_folder(folder)
        return self.changed(index=str(folder))

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[None]:
        """Be the only one at some work in this collection. Without `wait`, raises `LockBusy`."""
        make_folder(folder := self.state_dir / "locks")
        return hold_lock(folder / f"{name}.lock", wait)

    def _save(self, **settings: str | list[str]) -> "Collection":
        path = self.root / SETTINGS_FILE
        before = _read_settings(path)
        if before != (after := {"format": FORMAT_VERSION, **before, **settings}):
            _write_settings(path, after)
        return Collection.open(self.root)


_SETTING_TYPES = {"format": int, "description": str, "index": str, "archives": list, "text": str}


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        settings = tomllib.loads(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        )
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise HeritrixError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    version = settings.get("format", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormat.at(path, version, FORMAT_VERSION)
    for key, value in settings.items():
        if key not in _SETTING_TYPES:
            raise HeritrixError(f'{path}: unknown key "{key}". The keys are {", ".join(_SETTING_TYPES)}.')
        if not isinstance(value, _SETTING_TYPES[key]):
            raise HeritrixError(f'{path}: "{key}" must be of type {_SETTING_TYPES[key].__name__}.')
    if settings.get("text", "full") not in ("full", "main"):
        raise HeritrixError(f'{path}: "text" must be "full" or "main".')
    return settings


def _write_settings(path: Path, settings: dict[str, Any]) -> None:
    import tomli_w

    with new_file(path, replace=True) as file:
        tomli_w.dump(settings, file)
