"""What the crawl chose not to fetch, by the rule that decided."""

from heritrix_py.crawl.explaining.wording import meaning_of
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.markup import MOST_ROWS, Section, address, joined, table

_MOST_EXAMPLES = 3


def by_robots(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by robots.txt", State.DISALLOWED)


def by_scope(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by scope", State.REJECTED)


def by_budget(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by limits", State.OVER_BUDGET)


def _by_rule(evidence: Evidence, title: str, state: State) -> Section | None:
    rules = evidence.outcomes.rules(state, MOST_ROWS)
    if not rules:
        return None
    examples: dict[str, list[str]] = {rule: [] for rule, _, _ in rules}
    wanted = sum(min(count, _MOST_EXAMPLES) for _, count, _ in rules)
    for rule, url in evidence.outcomes.rules_and_urls(state):
        if rule in examples and len(examples[rule]) < _MOST_EXAMPLES:
            examples[rule].append(url)
            if not (wanted := wanted - 1):
                break
    rows = [
        (count, address(rule, meaning_of(rule)), joined(map(address, examples[rule])))
        for rule, count, _ in rules
    ]
    return Section(title, table(("URLs", "Rule", "For example"), rows, rules[0][2]))
