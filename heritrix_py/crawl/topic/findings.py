"""What a focused crawl found, read from its frontier for the report."""

import heapq
import re
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable

from heritrix_py.crawl.topic.store import Notes, has_topic

_MOST_HUBS = 25
_LINK = re.compile(r"^outlink: (\S+) [LM] ", re.MULTILINE)


def harvest(connection: sqlite3.Connection) -> list[tuple[float, int]]:
    """When each page was fetched, and 1 if it was on topic, in order."""
    if not has_topic(connection):
        return []
    return connection.execute(
        "SELECT fetched_at, relevance >= ? FROM topic_links JOIN urls USING (url)"
        " WHERE relevance IS NOT NULL AND fetched_at IS NOT NULL ORDER BY 1",
        (_threshold(connection),),
    ).fetchall()


def hubs(connection: sqlite3.Connection, metadata: Iterable[tuple[str, str]]) -> list[tuple[str, int]]:
    """The best hubs, with how many on-topic pages each links to. `metadata` gives URLs and their records.

    A page's relevance is shared among all that link to it, so a menu that is on every page makes no hub.
    """
    if not has_topic(connection):
        return []
    query = "SELECT url, relevance FROM topic_links WHERE relevance >= ?"
    on_topic = connection.execute(query, (_threshold(connection),)).fetchall()
    numbers = {url: number for number, (url, _) in enumerate(on_topic)}
    targets: dict[str, array[int]] = {}
    parents = Counter[int]()
    for url, block in metadata:
        if linked := {numbers[link] for link in _LINK.findall(block) if link in numbers and link != url}:
            targets[url] = array("I", linked)
            parents.update(linked)
    best = heapq.nlargest(
        _MOST_HUBS, targets, key=lambda url: sum(on_topic[each][1] / parents[each] for each in targets[url])
    )
    return [(url, len(targets[url])) for url in best]


def _threshold(connection: sqlite3.Connection) -> float:
    return float(Notes(connection, "run").get("threshold", 0.0))
