"""RFC 9309's choice among rules: the longest match decides, and Allow wins a tie.

There is no backtracking. Each rule reads the path once at most, however many wildcards it has. Only rules
that share some text with the path are tried, and the work for one path is capped.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heritrix_py.crawl.robots.parsing import PathRule
from heritrix_py.crawl.robots.ruling import NO_RULE, TOO_INTRICATE, Ruling

# `*` and `$` are escaped too: that is how a rule names them literally. Browsers escape `'` in a query.
_NOT_CANONICAL = re.compile(r"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~:/?@!&()+,;=-]")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_FEW_PATTERNS = 16
_KEY_LENGTH = 4
_MOST_STEPS = 10_000
"""A few milliseconds. Counting steps, and not time, gives a URL the same ruling on every machine."""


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
    weight: int
    """How slow the search for its longest piece can be, for each 256 characters of a path."""

    def keys(self) -> Iterator[str]:
        """Short texts that every matching path contains, those of the longest piece first."""
        # Every path has a slash, so that would be no key at all.
        for piece in sorted({self.start, *self.middle, self.end or ""} - {"/"}, key=lambda p: (-len(p), p)):
            if piece:
                yield from (
                    piece[at : at + _KEY_LENGTH] for at in range(max(1, len(piece) - _KEY_LENGTH + 1))
                )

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
        patterns: dict[tuple[str, bool], _Pattern] = {}
        for rule in rules:
            is_anchored = rule.pattern.endswith("$")
            start, *rest = (canonical(piece) for piece in rule.pattern.removesuffix("$").split("*"))
            if rest or is_anchored:
                length = len(start) + sum(len(piece) + 1 for piece in rest) + is_anchored
                end = "" if not is_anchored else rest.pop() if rest else None
                middle = tuple(filter(None, rest))
                rank, weight = (length, rule.ruling.allowed), min(max(map(len, middle), default=0), 100)
                pattern = _Pattern(rank, start, middle, end, rule.ruling, weight)
                patterns.setdefault((rule.pattern, rule.ruling.allowed), pattern)
            elif start not in self._prefixes or rule.ruling.allowed > self._prefixes[start].allowed:
                self._prefixes[start] = rule.ruling
        self._lengths = sorted({len(prefix) for prefix in self._prefixes}, reverse=True)
        self._by_key = _file_by_key(sorted(patterns.values(), key=lambda pattern: pattern.rank, reverse=True))
        self._key_lengths = sorted({len(key) for key in self._by_key if key})

    def check(self, target: str) -> Ruling:
        """The ruling for a path with its query."""
        path = canonical(target)
        best, best_rank = NO_RULE, (0, True)
        for length in self._lengths:
            if length <= len(path) and (ruling := self._prefixes.get(path[:length])):
                best, best_rank = ruling, (length, ruling.allowed)
                break
        steps = 0
        for patterns in self._possible_patterns(path):
            for pattern in patterns:
                if pattern.rank <= best_rank:
                    break
                steps += 2
                if path.startswith(pattern.start):
                    steps += len(pattern.middle) + len(path) * pattern.weight // 256
                    if pattern.matches_rest(path):
                        best, best_rank = pattern.ruling, pattern.rank
                # A rule that was not tried may forbid the path, so it is left alone.
                if steps > _MOST_STEPS:
                    return TOO_INTRICATE
        return best

    def _possible_patterns(self, path: str) -> Iterable[list[_Pattern]]:
        keys = [path[at : at + length] for length in self._key_lengths for at in range(len(path))]
        return filter(None, map(self._by_key.get, dict.fromkeys(["", *keys])))


def _file_by_key(patterns: list[_Pattern]) -> dict[str, list[_Pattern]]:
    """File each pattern, in order, under the least used of its keys. Those under "" are always tried."""
    if len(patterns) <= _FEW_PATTERNS:
        return {"": patterns}
    by_key: dict[str, list[_Pattern]] = {}
    for pattern in patterns:
        chosen, fewest = "", len(patterns)
        for key in pattern.keys():  # noqa: SIM118
            if (count := len(by_key.get(key, ()))) < fewest:
                chosen, fewest = key, count
            if not fewest:
                break
        by_key.setdefault(chosen, []).append(pattern)
    return by_key
