"""The reading of 1996, for which older sites wrote their files: the first rule that matches decides."""

from robotexclusionrulesparser import MK1996, RobotExclusionRulesParser

from heritrix_py.crawl.robots.matching import canonical
from heritrix_py.crawl.robots.parsing import PathRule
from heritrix_py.crawl.robots.ruling import NO_RULE, Ruling

_MOST_LIBRARY_LINES = 1000


class FirstMatch:
    """The library gives the verdict. It can't name a line, so `rules` are searched for the one behind it.

    The library tries every rule on every URL. For a file so long that this would stall, the search decides.
    """

    def __init__(self, rules: list[PathRule]) -> None:
        self._parser = RobotExclusionRulesParser() if len(rules) <= _MOST_LIBRARY_LINES else None
        if self._parser is not None:
            # Given the file, it would drop the rules after a blank line, and take `Dissallow` for `Allow`.
            lines = [
                f"{'Allow' if rule.ruling.allowed else 'Disallow'}: {canonical(rule.pattern)}"
                for rule in rules
            ]
            self._parser.parse("\n".join(["User-agent: *", *lines]))
        self._prefixes = {canonical(rule.pattern): rule.ruling for rule in reversed(rules)}
        self._lengths = {len(prefix) for prefix in self._prefixes}

    def check(self, target: str) -> Ruling:
        """The ruling for a path with its query."""
        path = canonical(target)
        matches = filter(None, (self._prefixes.get(path[:length]) for length in self._lengths))
        first = min(matches, key=lambda ruling: ruling.line, default=NO_RULE)
        if self._parser is None:
            return first
        allowed = bool(self._parser.is_allowed("*", "http://host" + path, MK1996))
        return first if first.allowed == allowed else Ruling(allowed)
