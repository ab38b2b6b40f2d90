"""A command's work in Python and SQLite goes by its answer and by what is blocked, not by the collection."""

import json
import random
import shutil
import sqlite3
import sys
from collections import Counter
from contextlib import closing

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.archive.collection import Collection
from heritrix_py.audit.verification import accept_losses
from indexer import build_index
from indexer.attributes.table import Attributes
from indexer.commands.index import index
from indexer.commands.links import links
from indexer.commands.search import search
from indexer.commands.stats import stats
from indexer.commands.trend import trend
from indexer.store.statistics import describe
from tests.indexer.test_blocks import run
from tests.support.archives import Page, add_pages, build_collection
from tests.support.work import counting

SMALL, LARGE = 1_100, 4_400
ISLE = "http://isle.test/"
KNOWN = [
    Page(ISLE, "<p>ferry <a href=tides>tides</a> <a href=secret>more</a>"),
    Page(ISLE + "tides", "<p>ferry tides <a href=/>home</a>"),
    Page(ISLE + "secret", "<p>ferry secret <a href=tides>tables</a>"),
    Page(ISLE + "secret-too", "<p> "),
]


def filler(count):
    for number in range(count):
        yield Page(f"http://main.test/{number:05}", f"<p>page {number} <a href={number // 2:05}>up</a>")
        yield Page(f"http://main.test/{number:05}.empty", "<p> ")


@pytest.fixture(scope="module")
def collections(tmp_path_factory):
    """For each state, a small one and a large one."""
    made = {"open": [], "blocked": []}
    for size in (SMALL, LARGE):
        root = build_collection(tmp_path_factory.mktemp("growth"), [*KNOWN, *filler(size)]).root
        build_index(root, workers=1)
        copy = Collection.open(shutil.copytree(root, root.with_name(f"{root.name}-blocked")))
        add_block(copy, BlockKind.PREFIX, ISLE + "secret", "asked for")
        add_block(copy, BlockKind.URL, "http://main.test/00000.empty", "the first of a large site")
        made["open"].append(Collection.open(root))
        made["blocked"].append(copy)
    return made


def growth(collections, command, *arguments):
    """The lines and steps that each further page costs."""
    run(command, collections[0], *arguments)
    costs = []
    for collection in collections:
        with counting() as work:
            run(command, collection, *arguments)
        costs.append(work.lines + work.steps)
    return (costs[1] - costs[0]) / (LARGE - SMALL)


@pytest.mark.parametrize("state", ["open", "blocked"])
@pytest.mark.parametrize(
    "command",
    [
        (stats,),
        (stats, "--json"),
        (links, ISLE + "tides"),
        (links, "--top", "pages", "--limit", 150),
        (links, "--top", "hosts", "--limit", 150, "--by", "trust"),
        (search, "ferry", "--facets"),
        (search, f"linksto:{ISLE}tides"),
        (trend, "ferry"),
    ],
    ids=lambda command: " ".join(map(str, (command[0].name, *command[1:]))),
)
def test_a_command_does_not_go_through_the_pages(collections, state, command):
    assert growth(collections[state], *command) < 0.5


def test_going_through_the_pages_would_be_noticed(collections):
    assert growth(collections["open"], links, "--export", "csv", "-o", "-") > 1


def test_stats_reads_no_table_of_versions(tmp_path):
    collection = build_collection(tmp_path, KNOWN)
    build_index(tmp_path)
    before = json.loads(run(stats, collection, "--json"))["text_index"]
    next(tmp_path.glob("index/text/*/*.attributes")).unlink()
    assert json.loads(run(stats, collection, "--json"))["text_index"] == before
    assert (before["versions"], before["captures"], sum(before["without_text"].values())) == (3, 3, 1)


@pytest.mark.parametrize("seed", range(4))
def test_totals_put_right_for_blocks_equal_those_counted_afresh(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    texts = ["The ferry sails in the morning", "Die Fähre fährt nicht am Sonntag", *map(str, range(12))]
    pages = [
        Page(
            f"http://{chance.choice(['h.test', 'H.test:80'])}/{chance.randrange(16)}",
            chance.choice(texts),
            f"{2000 + number}0101000000",
            chance.choice(["text/html; charset=utf-8", "text/plain; charset=utf-8"]),
        )
        for number in range(40)
    ]
    collection = build_collection(tmp_path, pages)
    build_index(tmp_path)
    seen = [describe(collection).text_index]
    for page in chance.sample(pages, 12):
        add_block(collection, BlockKind.URL, page.url, "", last=chance.choice([None, page.timestamp]))
        monkeypatch.setattr("indexer.store.visible_totals._LOOK_UP_COST", 1_000)
        seen.append(describe(collection).text_index)
        monkeypatch.setattr("indexer.store.visible_totals._LOOK_UP_COST", 0)
        assert describe(collection).text_index == seen[-1]
    assert seen[-1].urls < seen[0].urls


def test_stats_counts_no_versions_afresh_for_a_small_block(collections):
    passes = []
    sys.setprofile(lambda frame, *_: frame.f_code is Attributes.totals.__code__ and passes.append(frame))
    try:
        described = describe(collections["blocked"][0]).text_index
    finally:
        sys.setprofile(None)
    assert (described.versions, passes) == (SMALL + 2, [])


def test_the_running_counts_follow_every_change(tmp_path):
    def check(without_text, captures):
        listed = json.loads(run(index, collection, "--without-text", "--json"))["without_text"]
        described = json.loads(run(stats, collection, "--json"))["text_index"]
        assert described["without_text"] == Counter(entry["reason"] for entry in listed)
        assert (len(listed), described["captures"]) == (without_text, captures)

    again = [Page(page.url, page.body, "20270101000000", revisit=True) for page in KNOWN]
    collection = build_collection(tmp_path, again)
    check(without_text=4, captures=0)
    originals = add_pages(collection, KNOWN)
    check(without_text=2, captures=6)
    originals.unlink()
    accept_losses(collection, [str(originals)], "Removed")
    check(without_text=4, captures=0)
    add_pages(collection, KNOWN)
    with closing(sqlite3.connect(next(tmp_path.glob("index/text/*/catalog.sqlite")))) as catalog:
        for (trigger,) in catalog.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            catalog.execute(f"DROP TRIGGER {trigger}")
        catalog.execute("DROP TABLE reasons")
    assert sum(json.loads(run(stats, collection, "--json"))["text_index"]["without_text"].values()) == 4
    check(without_text=2, captures=6)
    add_block(collection, BlockKind.PREFIX, ISLE + "secret", "asked for", last="2026")
    check(without_text=1, captures=5)
