"""The three ways to read a robots.txt: `standard`, `classic` and `ignore`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from heritrix_py.crawl.robots.matching import LongestMatch
from heritrix_py.crawl.robots.parsing import read_group, robots_text
from heritrix_py.crawl.robots.ruling import NO_RULE, Ruling

_TOKEN_END = re.compile(r"[^a-z0-9_.-]")
_WILDCARD_RULE = re.compile(r"^[ \t]*(?:dis)?allow[^#\n*$]*[*$]", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class RobotsRules:
    """What one robots.txt says to one crawler."""

    check_target: Callable[[str], Ruling]
    """The ruling for a path with its query."""
    crawl_delay: float | None
    """Seconds, exactly as asked for: the caller decides how long it will wait."""
    sitemaps: tuple[str, ...]
    """As written. Resolve them against the file's own URL."""

    def check(self, url: str) -> Ruling:
        """Whether an absolute URL on the file's origin may be fetched, and by which line."""
        target = "/" + url.partition("://")[2].partition("/")[2]
        return NO_RULE if target == "/robots.txt" else self.check_target(target)


def parse_robots(body: bytes, agent_token: str, policy: str = "standard") -> RobotsRules:
    """Read a robots.txt's decoded payload. Any bytes will do; an empty body allows everything.

    Wildcards came long after the classic reading, so a file that has them is read by the standard.
    """
    if policy not in ("standard", "classic", "ignore"):
        raise ValueError(f"unknown robots policy {policy!r}")
    text, agent = robots_text(body), agent_token.lower()
    if policy == "classic" and not _WILDCARD_RULE.search(text):
        from heritrix_py.crawl.robots.classic import FirstMatch

        group, sitemaps = read_group(text, lambda name: bool(name) and name in agent)
        return RobotsRules(FirstMatch(group.rules).check, group.crawl_delay, tuple(sitemaps))
    group, sitemaps = read_group(text, lambda name: _TOKEN_END.split(name, maxsplit=1)[0] == agent)
    if policy == "ignore":
        return RobotsRules(LongestMatch([]).check, None, tuple(sitemaps))
    return RobotsRules(LongestMatch(group.rules).check, group.crawl_delay, tuple(sitemaps))
