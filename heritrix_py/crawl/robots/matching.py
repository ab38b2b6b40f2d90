"""RFC 9309's choice among rules: the longest match decides, and Allow wins a tie.

There is no backtracking. Each rule reads the path once at most, however many wildcards it has.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from heritrix_py.crawl.robots.parsing import PathRule
from heritrix_py.crawl.robots.ruling import NO_RULE, Ruling

# `*` and `$` are escaped too: that is how a rule names them literally. Browsers escape `'` in a query.
_NOT_CANONICAL = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~:/?@!&()+,;=-]")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


def canonical(text: str) -> str:
    """One spelling for all the ways in which a path can be percent-encoded."""
    return _NOT_CANONICAL.sub(_respell, text)


def _respell(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return "".join(f"%{byte:02X}" for byte in found[0].encode("utf-8", "surrogateescape"))
    character = chr(int(found[0][1:], 16))
    return character if _UNRESERVED.match(character) else found[0].upper()


class _Pattern(NamedTuple):
    """A rule with wildcards: `start`, then each of `middle` in order, then `end` as the path's end."""

    rank: tuple[int, bool]
    start: str
    middle: tuple[str, ...]
    end: str | None
    """None when the rule is `start$`, which leaves room for nothing more."""
    ruling: Ruling

    def matches_rest(self, path: str) -> bool:
        """Whether a path that begins with `start` matches."""
        position = len(self.start)
        if self.end is None:
            return position == len(path)
        # Taking the earliest place for each piece leaves the most room for the others.
        for piece in self.middle:
            position = path.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return path.endswith(self.end, position)


class LongestMatch:
    """The rules of one group, arranged for look-up."""

    def __init__(self, rules: Iterable[PathRule]) -> None:
        self._prefixes: dict[str, Ruling] = {}
        patterns: list[_Pattern] = []
        for rule in rules:
            is_anchored = rule.pattern.endswith("$")
            start, *rest = (canonical(piece) for piece in rule.pattern.removesuffix("$").split("*"))
            if rest or is_anchored:
                length = len(start) + sum(len(piece) + 1 for piece in rest) + is_anchored
                end = "" if not is_anchored else rest.pop() if rest else None
                middle = tuple(filter(None, rest))
                patterns.append(_Pattern((length, rule.ruling.allowed), start, middle, end, rule.ruling))
            elif start not in self._prefixes or rule.ruling.allowed > self._prefixes[start].allowed:
                self._prefixes[start] = rule.ruling
        self._lengths = sorted({len(prefix) for prefix in self._prefixes}, reverse=True)
        self._patterns = sorted(patterns, key=lambda pattern: pattern.rank, reverse=True)

    def check(self, target: str) -> Ruling:
        """The ruling for a path with its query."""
        path = canonical(target)
        best, best_rank = NO_RULE, (0, True)
        for length in self._lengths:
            if length <= len(path) and (ruling := self._prefixes.get(path[:length])):
                best, best_rank = ruling, (length, ruling.allowed)
                break
        for pattern in self._patterns:
            if pattern.rank <= best_rank:
                break
            if path.startswith(pattern.start) and pattern.matches_rest(path):
                return pattern.ruling
        return best
