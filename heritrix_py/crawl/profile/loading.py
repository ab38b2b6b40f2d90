"""Finding a profile, and resolving it with those it extends and with the command line's overrides."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from heritrix_py.crawl.profile.catalogue import SECTIONS, SETTINGS
from heritrix_py.crawl.profile.kinds import ListOf
from heritrix_py.crawl.profile.layers import (
    ALL_HOSTS,
    HTTPS_ONLY,
    Layer,
    layer_from_override,
    layer_from_toml,
)
from heritrix_py.crawl.profile.settings import Profile, host_sections
from heritrix_py.crawl.textfiles import read_text_file
from heritrix_py.errors import BadInput

MAX_PROFILE_SIZE = 10_000_000
_SHIPPED = Path(str(import_module("heritrix_py.profiles").__file__)).resolve().parent
_DEFAULT = _SHIPPED / "default.toml"


def shipped_profiles() -> list[str]:
    """The names of the profiles that come with the program."""
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_profile(
    name_or_file: str | Path | None = None,
    overrides: Iterable[str] = (),
    additions: Mapping[str, tuple[str, ...]] | None = None,
) -> Profile:
    """The shipped profile or the file named (by default, "default"), with `KEY=VALUE` overrides on top.

    `additions` lengthen lists, which an override would replace.
    Raises BadInput, naming file and key, for anything that is unknown or has a bad value.
    """
    files = _file_layers(str(name_or_file or "default"))
    layers = [*files, *_override_layers(overrides)]
    names = dict.fromkeys(host for layer in layers for host in layer.values if host != ALL_HOSTS)
    by_section: dict[str, dict[str, Any]] = {ALL_HOSTS: {}}
    for layer in layers:
        for host, values in layer.values.items():
            by_section[host] = _merged(by_section.get(host, {}), values)
            # A later value for the host replaces one that was given for its https side.
            if (secure := host + HTTPS_ONLY) in by_section:
                by_section[secure] = _merged(by_section[secure], values)
    for key, items in (additions or {}).items():
        by_section[ALL_HOSTS][key] = tuple(dict.fromkeys([*by_section[ALL_HOSTS][key], *items]))

    def resolve(sections: list[str]) -> Profile:
        values: dict[str, Any] = {}
        for section in [ALL_HOSTS, *reversed(sections)]:
            values = _merged(values, by_section.get(section, {}))
        return _assemble(values, files[-1].description)

    hosts = {name: resolve(host_sections(name)) for name in names}
    return msgspec.structs.replace(resolve([]), hosts=hosts)


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Later values replace earlier ones; headers do so one by one."""
    values = earlier | later
    if "fetch.headers" in earlier and "fetch.headers" in later:
        pairs = (*earlier["fetch.headers"], *later["fetch.headers"])
        values["fetch.headers"] = tuple({pair[0].lower(): pair for pair in pairs}.values())
    return values


def _assemble(values: dict[str, Any], description: str) -> Profile:
    tables: dict[str, dict[str, Any]] = {name: {} for name in SECTIONS}
    tables["fetch"] = {"username": "", "password": "", "headers": ()}
    for key, value in values.items():
        section, _, name = key.partition(".")
        tables[section][name] = value
    # Raising only the floor is the usual edit, and must never be undone by the default ceiling.
    politeness = tables["politeness"]
    politeness["max_delay"] = max(politeness["max_delay"], politeness["min_delay"])
    return msgspec.convert({"description": description, **tables}, Profile)


def _override_layers(overrides: Iterable[str]) -> list[Layer]:
    """A layer for each override. Those that name the same list add up, so that none is dropped."""
    layers = [layer_from_override(assignment) for assignment in overrides]
    lists: dict[tuple[str, str], tuple[object, ...]] = {}
    for host, values in (section for layer in layers for section in layer.values.items()):
        for key, value in values.items():
            if isinstance(SETTINGS[key], ListOf) and isinstance(value, tuple):
                values[key] = lists[host, key] = lists.get((host, key), ()) + value
    return layers


def _file_layers(name: str) -> list[Layer]:
    """The profile and its ancestors, the default first."""
    layers: list[Layer] = []
    seen: set[Path] = set()
    path = _find(name, Path(), "")
    while True:
        seen.add(path.resolve())
        source = f'profile "{path.stem}"' if path.parent == _SHIPPED else str(path)
        text = read_text_file(path, "profile", MAX_PROFILE_SIZE)
        layers.insert(0, layer_from_toml(text, source, path.resolve().parent))
        if path.resolve() == _DEFAULT:
            return layers
        path = _find(layers[0].extends or "default", path.parent, f'{source}: "extends": ')
        if path.resolve() in seen:
            raise layers[0].refuse(f'"extends" leads in a circle, back to {path}. Remove one of the links.')


def _find(name: str, folder: Path, where: str) -> Path:
    """A shipped profile's bare name means that profile; anything else is a file."""
    if name in shipped_profiles():
        return _SHIPPED / f"{name}.toml"
    try:
        path = folder / Path(name).expanduser()
        for option in (path, Path(f"{path}.toml")):
            if option.exists() and not option.is_dir():
                return option
    except (OSError, RuntimeError, ValueError):
        pass
    close = get_close_matches(Path(name).stem.lower(), shipped_profiles(), 1, 0.7)
    advice = (
        f'Did you mean "{close[0]}"?' if close else f"Give a TOML file, or {', '.join(shipped_profiles())}."
    )
    raise BadInput(f'{where}{"there" if where else "There"} is no profile or file "{name}". {advice}')
