"""Which folders of archives belong to a pywb collection, and where that keeps its access rules.

An update lists those folders in `index/pywb.json`. The rules are read from pywb's own files, as they are now.
"""

import json
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.pywb_rules import ALLOW, EXCLUDE, PywbRules, Rule, parse_aclj, parse_embargo
from heritrix_py.archive.sources import Places, survey
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.files import write_text
from heritrix_py.web.timestamps import now

FORMAT_VERSION = 1
_CONFIG = "config.yaml"
_CONFIG_WORDS = (b"archive_paths", b"acl_paths", b"default_access", b"embargo")

Folders = dict[str, str]
"""Each folder as the capture index spells it, and the topmost folder in which loose rules may lie."""


class _Setup(NamedTuple):
    """One way in which pywb serves a folder."""

    origin: Path
    acl_paths: tuple[Path, ...] = ()
    default: Any = None
    embargo: Any = None
    problem: str = ""


def folders_path(collection: Collection) -> Path:
    return collection.index_dir / "pywb.json"


def read_folders(collection: Collection) -> Folders:
    """Without a list, the outside places are searched."""
    path = folders_path(collection)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise HeritrixError(f"{path} was written by a newer heritrix-py. Upgrade it.")
        return dict(stored["folders"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return (
            _find(collection, (file.name for file in survey(collection).files)) if collection.archives else {}
        )


def record_folders(collection: Collection, found: Iterable[str], indexed: Iterable[str]) -> list[str]:
    """Call it before new files are indexed, with the names of both kinds. Gives warnings.

    A folder that is out of reach stays listed for as long as it has indexed files.
    """
    path = folders_path(collection)
    before = read_folders(collection) if path.exists() else None
    held = set(map(folder_of, indexed))
    folders = {
        name: top for name, top in (before or {}).items() if name in held and _is_gone(collection, name)
    }
    folders |= _find(collection, found)
    if folders != before and (folders or before or collection.archives):
        write_text(path, json.dumps({"format": FORMAT_VERSION, "folders": folders}, indent=2))
    every = rules_by_folder(collection, folders).values()
    return sorted({problem for some in every for rules in some for problem in rules.problems})


def folder_of(name: str) -> str:
    return os.path.dirname(name)  # noqa: PTH120 (it is called for many captures)


def rules_by_folder(collection: Collection, folders: Folders) -> dict[str, tuple[PywbRules, ...]]:
    """Only the rules that may hide something. Several pywb collections may share a folder."""
    hour = now().replace(minute=0, second=0, microsecond=0)
    read: dict[str, PywbRules] = {}
    found = {}
    for name, top in folders.items():
        setups = _setups(collection.root / name, Path(top))
        if _is_gone(collection, name):
            setups = [_Setup(Path(name), problem="is missing or empty, and so are its pywb access rules")]
        for setup in setups:
            read[repr(setup)] = read.get(repr(setup)) or _rules_of(setup, hour)
        if some := tuple(rules for setup in setups if (rules := read[repr(setup)]).starts()):
            found[name] = some
    return found


def _is_gone(collection: Collection, name: str) -> bool:
    try:
        with os.scandir(collection.root / name) as children:
            return not any(children)
    except OSError:
        return True


def _find(collection: Collection, names: Iterable[str]) -> Folders:
    places, found = Places(collection), {}
    for name in set(map(folder_of, names)):
        folder = collection.root / name
        top = Path(places.covering(folder) or folder)
        if _setups(folder, top):
            found[name] = str(top)
    return found


def _setups(folder: Path, top: Path) -> list[_Setup]:
    """By a `config.yaml` above the folder, by pywb's layout, or else by rule files that lie near it."""
    found: list[_Setup] = []
    for spelling in {folder, Path(os.path.realpath(folder))}:
        above = [spelling, *spelling.parents]
        for root in above:
            found += _configured(root, spelling)
            acl = root.parent / "acl"
            if root.name == "archive" and (os.path.isdir(acl) or os.path.isdir(root.parent / "indexes")):  # noqa: PTH112
                found.append(_Setup(root, (acl,) if acl.exists() else ()))
    near = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
    loose = (
        path for each in near for pattern in ("*.aclj", "acl/*.aclj") for path in sorted(each.glob(pattern))
    )
    if not found and (paths := tuple(loose)):
        return [_Setup(folder, paths)]
    return found


def _configured(root: Path, folder: Path) -> Iterator[_Setup]:
    path = root / _CONFIG
    try:
        config = _read_config(path, _stamp(path)) if os.path.isfile(path) else None  # noqa: PTH113
        if config is None:
            return
        name, named = _automatic_name(root, config, folder), config.get("collections") or {}
        default = config.get("default_access")
        if name is not None:
            template = config.get("acl_paths", "acl")
            acl = _paths(root / config.get("collections_root", "collections") / name, template, name)
            yield _Setup(path, tuple(filter(Path.exists, acl)), None if name in named else default)
        for key, entry in named.items():
            for each in entry.get("sequence", [entry]) if isinstance(entry, dict) else ():
                is_ours = any(map(folder.is_relative_to, _paths(root, each.get("archive_paths"), key)))
                # The paths may be those inside a container, so the name counts too.
                if (is_ours or key == name) and (each.get("acl_paths") or each.get("embargo")):
                    acl = _paths(root, each.get("acl_paths"), key)
                    yield _Setup(path, acl, each.get("default_access", default), each.get("embargo"))
                elif is_ours:
                    yield _Setup(path)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        # Another program's file that we may not read, far above the archives, is no reason to hide them.
        if not isinstance(error, OSError) or (root / "collections").is_dir():
            yield _Setup(path, problem=f"can't be read as pywb's settings ({' '.join(str(error).split())})")


def _automatic_name(root: Path, config: dict[str, Any], folder: Path) -> str | None:
    """The collection that pywb finds by itself, in its folder of collections."""
    home = root / config.get("collections_root", "collections")
    return next(iter(folder.relative_to(home).parts), None) if folder.is_relative_to(home) else None


def _paths(base: Path, value: Any, name: str) -> tuple[Path, ...]:
    written = value if isinstance(value, list) else [value] if value else []
    expanded = (
        os.path.expandvars(each).removeprefix("file://").replace("{coll}", str(name)) for each in written
    )
    paths = [Path(os.path.normpath(base / each)) for each in expanded]
    return tuple(dict.fromkeys([*paths, *(Path(os.path.realpath(path)) for path in paths)]))


@lru_cache(maxsize=64)
def _read_config(path: Path, _stamp: object) -> dict[str, Any] | None:
    """None if it is not pywb's, or says nothing that matters here."""
    data = path.read_bytes()
    if not any(word in data.replace(b"\0", b"") for word in _CONFIG_WORDS):
        return None
    import yaml

    try:
        return dict(yaml.safe_load(data) or {})
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _rules_of(setup: _Setup, hour: datetime) -> PywbRules:
    def hiding_all(subject: object, problem: str) -> PywbRules:
        return PywbRules(default=EXCLUDE, problems=(f"{subject} {problem}. Its captures are withheld.",))

    if setup.problem:
        return hiding_all(setup.origin, setup.problem)
    embargo, is_understood = parse_embargo(setup.embargo, hour)
    if not is_understood:
        return hiding_all(setup.origin, "has an embargo that is not understood")
    rules: list[Rule] = []
    problems: list[str] = []
    try:
        for path in dict.fromkeys(file.resolve() for place in setup.acl_paths for file in _rule_files(place)):
            some, damaged = _read_rules(path, _stamp(path), hour)
            rules += some
            problems += [
                f"{path}, line {n}, is not a pywb access rule. What it names is withheld." for n in damaged
            ]
    except (OSError, UnicodeError) as error:
        return hiding_all(setup.origin, f"has pywb access rules that can't be read ({error})")
    return PywbRules(tuple(rules), str(setup.default or ALLOW), embargo, tuple(problems))


def _rule_files(place: Path) -> list[Path]:
    return sorted(path for path in place.iterdir() if path.suffix == ".aclj") if place.is_dir() else [place]


@lru_cache(maxsize=256)
def _read_rules(path: Path, _stamp: object, hour: datetime) -> tuple[list[Rule], list[int]]:
    return parse_aclj(path.read_text("utf-8-sig").splitlines(), hour)


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
