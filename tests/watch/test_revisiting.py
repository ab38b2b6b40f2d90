"""How long pages rest."""

from itertools import pairwise

from heritrix_py.watch.memory import Memory, Page
from heritrix_py.watch.revisiting import resting_pages

HOUR = 3600


def test_busy_pages_are_fetched_most_and_none_waits_longer_than_the_maximum():
    pages = {"hub": Page("", "", -1e9), "busy": Page("hub", "", 0), "calm": Page("", "", -1e9)}
    pages["settling"] = Page("", "", -50 * HOUR)
    memory, visits = Memory(pages=pages), {url: [] for url in pages}
    for hour in range(100):
        now = hour * HOUR
        resting = resting_pages(memory, now, HOUR, 24 * HOUR)
        for url in pages.keys() - resting:
            pages[url].checked = now
            visits[url].append(hour)
        pages["busy"].changed = memory.last_visit = now
        memory.last_full_visit = memory.last_full_visit if resting else now
    assert len(visits["calm"]) < len(visits["settling"]) < 25
    assert visits["busy"] == visits["hub"] == list(range(100))
    assert max(b - a for a, b in pairwise([0, *visits["calm"], 100])) <= 24


def test_nothing_rests_when_the_maximum_is_zero():
    memory = Memory(pages={"calm": Page("", "", -1e9, checked=1)})
    assert resting_pages(memory, HOUR, HOUR, 24 * HOUR) == {"calm"}
    assert not resting_pages(memory, HOUR, HOUR, 0)
