"""A resolved profile as TOML."""

import tomllib
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import tomli_w

from heritrix_py.crawl.profile.catalogue import HOST_ONLY, SETTINGS
from heritrix_py.crawl.profile.settings import FORMAT, Profile, host_sections


def profile_to_toml(profile: Profile) -> str:
    """Every setting, in a form that loads again. Passwords and extra headers are left out."""
    document: dict[str, Any] = {"format": FORMAT, "description": profile.description}
    document |= _tables(profile, [key for key in SETTINGS if key not in HOST_ONLY])
    hosts = {}
    for name, settings in profile.hosts.items():
        wider = (profile.hosts[other] for other in host_sections(name)[1:] if other in profile.hosts)
        inherited = next(wider, profile)
        own = [key for key in SETTINGS if attrgetter(key)(settings) != attrgetter(key)(inherited)]
        hosts[name] = _tables(settings, own)
    if hosts:
        document["hosts"] = hosts
    return "# Passwords and extra headers are never written here.\n" + tomli_w.dumps(document)


def changed_keys(before: str, after: str) -> list[str]:
    """The settings in which two written profiles differ."""
    new = dict(_by_dotted_key(tomllib.loads(after)))
    try:
        old = dict(_by_dotted_key(tomllib.loads(before)))
    except tomllib.TOMLDecodeError:
        return []  # A damaged copy must not stop the resume that replaces it.
    return [key for key in new | old if old.get(key) != new.get(key) and "." in key]


def _by_dotted_key(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _by_dotted_key(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _tables(profile: Profile, keys: list[str]) -> dict[str, dict[str, object]]:
    tables: dict[str, dict[str, object]] = {}
    for key in keys:
        written = SETTINGS[key].write(attrgetter(key)(profile))
        if written is not None:
            section, _, name = key.partition(".")
            tables.setdefault(section, {})[name] = written
    return tables
