"""The settings by their dotted keys, and where each may be set."""

from difflib import get_close_matches
from typing import get_args

from heritrix_py.crawl.profile.kinds import Kind
from heritrix_py.crawl.profile.settings import Profile

SECTIONS: dict[str, type] = {
    name: section for name, section in Profile.__annotations__.items() if name not in ("description", "hosts")
}

SETTINGS: dict[str, Kind] = {
    f"{section_name}.{name}": get_args(annotation)[1]
    for section_name, section in SECTIONS.items()
    for name, annotation in section.__annotations__.items()
}

HOST_ONLY = frozenset({"fetch.username", "fetch.password", "fetch.headers"})
"""Settings that must name their host: set for the whole crawl, they would go to every site reached."""

PER_HOST = {
    key
    for key in SETTINGS
    if key.startswith(
        ("politeness.", "robots.", "fetch.", "discovery.", "browser.", "recrawl.", "changes.", "limits.host_")
    )
    and key not in ("politeness.total_connections", "politeness.connections_per_ip", "fetch.cookies_file")
    and key not in ("browser.chromium", "browser.login_state", "browser.windows")
}
"""Settings that a host's section may hold."""

_OTHER_NAMES = {"delay": "politeness.min_delay", "depth": "scope.max_hops", "max_depth": "scope.max_hops"}


def suggest_key(key: str) -> str | None:
    """The setting that someone who wrote `key` probably meant."""
    key = key.lower().replace("-", "_")
    name = key.rpartition(".")[2]
    if key in SETTINGS:
        return key
    if name in _OTHER_NAMES:
        return _OTHER_NAMES[name]
    same_name = [known for known in SETTINGS if known.endswith("." + name)]
    close = get_close_matches(key, same_name or [*SETTINGS, "extends", "format"], 1, 0 if same_name else 0.7)
    if close:
        return close[0]
    by_name = {known.partition(".")[2]: known for known in SETTINGS}
    return next((by_name[found] for found in get_close_matches(name, by_name, 1, 0.75)), None)
