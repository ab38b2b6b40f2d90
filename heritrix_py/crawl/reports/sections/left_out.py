"""What the crawl chose not to fetch, by the rule that decided."""

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.markup import MOST_ROWS, Section, address, joined, table

_MOST_EXAMPLES = 3
_RULE = "CASE WHEN rule LIKE 'same-as:%' THEN 'same-as' ELSE rule END"
_MEANINGS = {
    "out-of-scope": "Outside the seeds' scope",
    "no-offsite": "On another host",
    "same-as": "A known URL with another session ID or tracking parameter",
    "max-hops": "Too many links from a seed",
    "max-redirects": "Too many redirects in a row",
    "robots.obey_nofollow": "Linked from a page marked nofollow",
    "trap-long-url": "Trap: an overlong URL",
    "trap-looping-path": "Trap: a path that repeats itself",
    "trap-growing-query": "Trap: a query that keeps growing",
    "trap-endless-embeds": "Trap: embeds within embeds",
    "trap-calendar": "Trap: an endless calendar",
}


def by_robots(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by robots.txt", State.DISALLOWED)


def by_scope(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by scope", State.REJECTED)


def by_budget(evidence: Evidence) -> Section | None:
    return _by_rule(evidence, "Left out by limits", State.OVER_BUDGET)


def _by_rule(evidence: Evidence, title: str, state: State) -> Section | None:
    source = f"FROM urls WHERE state = {state:d}"
    rules = evidence.rows(
        f"SELECT {_RULE}, count(*), count(*) OVER () {source} GROUP BY 1 ORDER BY 2 DESC LIMIT ?", MOST_ROWS
    )
    if not rules:
        return None
    examples: dict[str, list[str]] = {rule: [] for rule, _, _ in rules}
    wanted = sum(min(count, _MOST_EXAMPLES) for _, count, _ in rules)
    for rule, url in evidence.connection.execute(f"SELECT {_RULE}, url {source}"):
        if rule in examples and len(examples[rule]) < _MOST_EXAMPLES:
            examples[rule].append(url)
            if not (wanted := wanted - 1):
                break
    rows = [
        (count, address(rule, _MEANINGS.get(rule, "")), joined(map(address, examples[rule])))
        for rule, count, _ in rules
    ]
    return Section(title, table(("URLs", "Rule", "For example"), rows, rules[0][2]))
