"""A long history is kept between requests. It is never out of date, and no view goes through it again."""

import random
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.web.timestamps import parse_timestamp, to_timestamp
from indexer import build_index
from replay import create_app
from replay.history.histories import history_of
from replay.history.track import SLOTS, lay_out
from replay.library import Library
from tests.support.archives import Page, add_pages, build_collection
from tests.support.work import answers, counted_work

URL = "http://town.test/"
START = datetime(2020, 1, 1, tzinfo=UTC)
VIEWS = [
    f"/web/20200301/{URL}",
    f"/bar?url={URL}&timestamp=20200301&q=ferry",
    f"/web/*/{URL}",
    f"/web/*/{URL}*",
    f"/compare?url={URL}&to=20200301",
    f"/web/{URL}",
    f"/web/20200301mp_/{URL}",
    f"/provenance?url={URL}&timestamp=20200301",
    f"/cdx?url={URL}&closest=20200301&limit=3",
    f"/cdx?url={URL}&from=20200301&to=20200301000000",
]


def test_the_timeline_follows_new_captures_the_text_index_and_blocks(tmp_path):
    pages = [Page(URL, f"<p>{'ferry' if year < 1910 else 'bridge'}", f"{year}") for year in range(1900, 2020)]
    collection = build_collection(tmp_path, pages)
    library = Library(collection.root)

    def counts():
        history = history_of(library, URL, "ferry")
        assert history_of(library, URL, "ferry") is history
        return len(history.steps), len(history.matches)

    assert counts() == (120, 0)
    build_index(collection.root)
    assert counts() == (120, 10)
    add_pages(collection, [Page(URL, "<p>ferry again", "2021")])
    assert counts() == (121, 10)
    build_index(collection.root)
    assert counts() == (121, 11)
    add_block(collection, BlockKind.URL, URL, "asked")
    assert counts() == (0, 0)


@pytest.mark.slow
def test_no_view_does_more_for_ten_times_the_captures(tmp_path):
    def costs(a_day):
        times = (START + timedelta(days=number / a_day) for number in range(100 * a_day))
        pages = [Page(URL, f"<p>ferry {time.month}", to_timestamp(time)) for time in times]
        build_index(build_collection(tmp_path / str(a_day), pages).root, workers=1)
        return counted_work(tmp_path / str(a_day), VIEWS)

    for view, short, long in zip(VIEWS, costs(3), costs(30), strict=True):
        assert long.lines < 1.1 * short.lines, view
        assert long.steps < 1.1 * short.steps + 300, view


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Bursts and gaps, with errors, and several captures in some seconds."""
    chance = random.Random(4)
    times = [START + timedelta(seconds=int(chance.paretovariate(0.7))) for _ in range(300)]
    pages = [
        Page(URL, f"<p>{chance.choice(['ferry', *['bridge'] * 5])}", to_timestamp(time), status=status)
        for time, status in zip(times, chance.choices([200, 404], [4, 1], k=300), strict=True)
    ]
    collection = build_collection(tmp_path_factory.mktemp("uneven"), pages)
    build_index(collection.root, workers=1)
    return collection


@pytest.mark.parametrize("query", [None, "ferry"])
def test_the_ticks_are_those_of_a_pass_over_every_capture(uneven, query):
    history = history_of(Library(uneven.root), URL, query)
    steps = history.steps.entries
    start, end = (parse_timestamp(step.capture.timestamp) for step in (steps[0], steps[-1]))
    edges = [to_timestamp(start + (end - start) * (slot + 0.5) / SLOTS) for slot in range(SLOTS)]
    slots = [list(some) for _, some in groupby(steps, lambda s: bisect_left(edges, s.capture.timestamp))]
    notable = [step.capture for step in steps if (step.matches if query else step.is_change)]
    assert len(slots) > 3 < len(notable)
    for step in steps:
        track, now = lay_out(history, step.capture, bool(query)), step.capture.timestamp
        assert [tick[1:] for tick in track.ticks] == [
            (
                max(some, key=lambda each: (each.matches, each.is_change)).capture,
                len(some),
                step in some,
                any(each.is_change for each in some),
                any(each.matches for each in some),
            )
            for some in slots
        ]
        assert track.earlier == [None, *(each for each in notable if each.timestamp < now)][-1]
        assert track.later == next((each for each in notable if each.timestamp > now), None)


@pytest.mark.parametrize("more", ["", "&filter=status:404", "&sort=reverse", "&from=20200101000009"])
def test_the_closest_few_lines_are_the_first_of_them_all(uneven, more):
    app = create_app(uneven.root)
    for moment in ("2019", "20200101000002", "20200101000030", "202001010010", "2021"):
        asked = f"/cdx?url={URL}&closest={moment}{more}"
        whole, one, few = answers(app, [asked, f"{asked}&limit=1", f"{asked}&limit=7"])
        assert (one, few) == tuple(b"".join(whole.splitlines(True)[:count]) for count in (1, 7))
        assert len(few.splitlines()) == 7
