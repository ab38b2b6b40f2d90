"""What a browser sends as `Referer` (the W3C's Referrer Policy)."""

from collections.abc import Iterable

_LONGEST = 4096
_DEFAULT = "strict-origin-when-cross-origin"
# How much of the page's URL is sent: to its own origin, to another, and from https to http.
_POLICIES = {
    "no-referrer": ("", "", ""),
    "same-origin": ("url", "", ""),
    "origin": ("origin", "origin", "origin"),
    "strict-origin": ("origin", "origin", ""),
    "origin-when-cross-origin": ("url", "origin", "origin"),
    _DEFAULT: ("url", "origin", ""),
    "no-referrer-when-downgrade": ("url", "url", ""),
    "unsafe-url": ("url", "url", "url"),
}
OLD_NAMES = {
    "never": "no-referrer",
    "none": "no-referrer",
    "always": "unsafe-url",
    "default": _DEFAULT,
    "origin-when-crossorigin": "origin-when-cross-origin",
}
"""Only a meta element may use these."""


def policy_named(names: Iterable[str]) -> str:
    """The last of some lower-case names that is a policy's, or ""."""
    return next((name for name in reversed(list(names)) if name in _POLICIES), "")


def is_default(policy: str) -> bool:
    return policy in ("", _DEFAULT)


def referrer_for(url: str, page: str, policy: str = "") -> str:
    """The header's value in a request for `url` that `page` has caused. Empty if none is sent."""
    root = page[: page.find("/", 8) + 1]
    if "@" in root:
        page = page[: page.index("//") + 2] + page[root.rindex("@") + 1 :]
        root = page[: page.find("/", 8) + 1]
    case = 0 if url.startswith(root) else 2 if url[4] == ":" and page[4] == "s" else 1
    part = _POLICIES.get(policy, _POLICIES[_DEFAULT])[case]
    return part and (page if part == "url" and len(page) <= _LONGEST else root)
