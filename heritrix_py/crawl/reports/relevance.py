"""What a focused crawl found, for its summary and its report."""

import heapq
import re
from array import array
from collections import Counter

from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.topic.store import judged_pages

_MOST_HUBS = 25
_LINK = re.compile(r"^outlink: (\S+) [LM] ", re.MULTILINE)


def pages_over_time(evidence: Evidence) -> list[tuple[float, bool]]:
    """When each page was fetched, and whether it was on topic, in order."""
    return sorted(
        (fetched_at, is_on_topic)
        for url, _, is_on_topic in judged_pages(evidence.connection)
        if (fetched_at := evidence.outcomes.fetched_at(url)) is not None
    )


def hubs(evidence: Evidence) -> list[tuple[str, int]]:
    """The best hubs, with how many on-topic pages each links to.

    A page's relevance is shared among all that link to it, so a menu that is on every page makes no hub.
    """
    on_topic = [(url, relevance) for url, relevance, is_on in judged_pages(evidence.connection) if is_on]
    numbers = {url: number for number, (url, _) in enumerate(on_topic)}
    targets: dict[str, array[int]] = {}
    parents = Counter[int]()
    for source, block in evidence.metadata():
        links = set(_LINK.findall(block)) - {source.url}
        if linked := {numbers[link] for link in links if link in numbers}:
            targets[source.url] = array("I", sorted(linked))
            parents.update(linked)
    best = heapq.nlargest(
        _MOST_HUBS, targets, key=lambda url: sum(on_topic[each][1] / parents[each] for each in targets[url])
    )
    return [(url, len(targets[url])) for url in best]
