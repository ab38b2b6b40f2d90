"""The reading of 1996, for which older sites wrote their files: the first rule that matches decides."""

from robotexclusionrulesparser import MK1996, RobotExclusionRulesParser

from heritrix_py.crawl.robots.matching import canonical
from heritrix_py.crawl.robots.parsing import PathRule
from heritrix_py.crawl.robots.ruling import Ruling


class FirstMatch:
    """The library gives the verdict. It can't name a line, so `rules` are searched for the one behind it."""

    def __init__(self, text: str, agent: str, rules: list[PathRule]) -> None:
        self._agent = agent
        self._parser = RobotExclusionRulesParser()
        self._parser.parse(text.encode("utf-8", "surrogateescape").decode("utf-8", "replace"))
        self._lines = [(canonical(rule.pattern), rule.ruling) for rule in rules]

    def check(self, target: str) -> Ruling:
        """The ruling for a path with its query."""
        allowed = bool(self._parser.is_allowed(self._agent, "http://host" + target, MK1996))
        path = canonical(target)
        first = next((ruling for prefix, ruling in self._lines if path.startswith(prefix)), None)
        return first if first and first.allowed == allowed else Ruling(allowed)
