"""A resolved profile as TOML, and the reference table of all settings."""

from operator import attrgetter
from typing import Any

import tomli_w

from heritrix_py.crawl.profile.catalogue import HOST_ONLY, PER_HOST, SETTINGS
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


def _tables(profile: Profile, keys: list[str]) -> dict[str, dict[str, object]]:
    tables: dict[str, dict[str, object]] = {}
    for key in keys:
        written = SETTINGS[key].write(attrgetter(key)(profile))
        if written is not None:
            section, _, name = key.partition(".")
            tables.setdefault(section, {})[name] = written
    return tables


def settings_reference(defaults: Profile) -> str:
    """A Markdown table of every setting, with its value in `defaults`."""
    rows = ["| Setting | Default | By host | Meaning |", "|---|---|---|---|"]
    for key, kind in SETTINGS.items():
        written = kind.write(attrgetter(key)(defaults))
        values = written if isinstance(written, tuple) else () if written in (None, "") else (written,)
        default = ", ".join(
            f"`{str(value).lower() if isinstance(value, bool) else value}`" for value in values
        )
        by_host = "only" if key in HOST_ONLY else "yes" if key in PER_HOST else ""
        rows.append(f"| `{key}` | {default} | {by_host} | {kind.description} |")
    return "\n".join(rows) + "\n"
