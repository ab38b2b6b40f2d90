"""What a view or a command costs must not go by the size of the capture index. SQLite counts the work."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from benchmarks.harness.many_captures import NEWS, PAGE, SITE, collection_of
from benchmarks.harness.two_sizes import Probe
from benchmarks.suites.scale_captures import PROBES
from heritrix_py.archive.blocks import BlockKind, add_block, blocks_path
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.archive.updating import update_captures
from replay import create_app
from tests.support import work
from tests.support.archives import Page, write_warc

SMALL, LARGE = 6_000, 30_000
LEEWAY = 1.25
MORE_PROBES = {
    "Provenance": Probe(f"/provenance?url={PAGE}&timestamp=2026", "site1.test"),
    "Reader": Probe(f"/read?url={PAGE}&timestamp=2026", "Paragraph 29"),
    "Health": Probe("/health", "ok"),
    "Search": Probe("/search?q=paragraph", "site1.test"),
    "CDX, pages of a small site": Probe(f"/cdx?url={SITE}/docs/*&showNumPages=true", '"pages": 1'),
    "Another query": Probe(f"/web/2026mp_/{PAGE}?a=1&b=2", "", 404),
}


@pytest.fixture(scope="module")
def sizes(tmp_path_factory):
    return [collection_of(tmp_path_factory.mktemp("captures"), count) for count in (SMALL, LARGE)]


@pytest.fixture(params=[False, True], ids=["open", "with-blocks"])
def collections(request, sizes):
    for collection in sizes if request.param else ():
        add_block(collection, BlockKind.URL, f"{SITE}/docs/3.html", "asked")
        add_block(collection, BlockKind.DIGEST, "sha1:" + "A" * 32, "asked")
    yield sizes
    for collection in sizes:
        blocks_path(collection).unlink(missing_ok=True)


@pytest.fixture
def steps_of(monkeypatch):
    """Runs some work, and gives the number of instructions that SQLite ran for it, in tens."""
    connect, steps = sqlite3.connect, []

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(None), 10)
        return connection

    def measured(task, *arguments):
        steps.clear()
        task(*arguments)
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    return measured


def grew(small, large):
    return large > LEEWAY * small + 30


def ask(collection, probe):
    """Start the application, and have it answer one request."""
    app = create_app(collection.root)
    status, body = asyncio.run(work.ask(app, probe.target, probe.host or "127.0.0.1"))
    assert (status, probe.expected.encode() in body) == (probe.status, True), probe


def test_no_view_reads_more_of_a_larger_index(collections, steps_of):
    costs = {
        name: [steps_of(ask, collection, probe) for collection in collections]
        for name, probe in (PROBES | MORE_PROBES).items()
    }
    assert {name: both for name, both in costs.items() if grew(*both)} == {}


def test_counting_and_looking_up_read_no_more_of_a_larger_index(collections, steps_of):
    def look(collection):
        with closing(CaptureIndex(collection)) as captures:
            assert captures.count_after(0) == captures.count() > SMALL - 10
            assert captures.with_payload(captures.last_of(NEWS).digest)
            assert captures.with_record_id("<urn:uuid:none>") is None

    assert not grew(*(steps_of(look, collection) for collection in collections))


def test_updates_read_no_more_of_a_larger_index(sizes, steps_of):
    def update(collection):
        path = write_warc(collection.warcs_dir, [Page("http://new.test/", "a", revisit=r) for r in (0, 1)])
        assert update_captures(collection).captures_added == 2
        assert update_captures(collection).files_read == 0
        path.unlink()
        assert update_captures(collection).captures_removed == 2

    assert not grew(*(steps_of(update, collection) for collection in sizes))


def test_a_scan_would_be_noticed(sizes, steps_of):
    def scan(collection):
        with closing(CaptureIndex(collection)) as captures:
            captures.count_in(KeyRange("", "z"), 10**9)

    assert grew(*(steps_of(scan, collection) for collection in sizes))
