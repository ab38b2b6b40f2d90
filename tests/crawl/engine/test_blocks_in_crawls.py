"""What is blocked in a collection is not captured again."""

import json
import threading

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block, blocks_path, lift_block
from heritrix_py.archive.collection import Collection
from heritrix_py.warc.digests import digest_of
from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply


@pytest.fixture
def collection(crawler):
    return Collection.create(crawler.folder)


def test_blocked_urls_are_not_requested_and_the_account_says_why(crawler, collection, site, cli):
    site.add("/", links("a", "people/ann", "moved", "old", "open") + '<img src="people/ann.png">')
    site.add("/moved", status=302, headers={"Location": "/people/bob"})
    add_block(collection, BlockKind.URL, site.url("/a"), "a confidential reason")
    add_block(collection, BlockKind.PREFIX, site.url("/people/"), "")
    add_block(collection, BlockKind.URL, site.url("/old"), "", last="2001")
    summary = crawler.run(site.url())

    assert sorted(site.paths) == ["/", "/moved", "/old", "/open", "/robots.txt"]
    assert (summary["blocked"], summary["totals"]["out_of_scope"]) == (4, 0)
    assert summary["missing_requisites"]["causes"][0]["reason"] == "blocked in this collection"
    log = {line[3]: (line[1], line[-1]) for line in crawler.log()}
    assert log[site.url("/a")] == ("-5001", "rule=block:1")
    assert log[site.url("/people/bob")] == ("-5001", "rule=block:2")
    assert not any(b"confidential" in path.read_bytes() for path in crawler.runs[0].iterdir())
    assert "block number 1" in cli("explain", "-c", crawler.folder, site.url("/a")).stdout

    add_block(collection, BlockKind.URL, site.url("/open"), "")
    answer = json.loads(cli("explain", "-c", crawler.folder, "--json", site.url("/open")).stdout)
    assert (answer["recorded"]["fate"], answer["forecast"]["rule"]) == ("captured", "block:4")


def test_a_blocked_site_gets_no_request_until_the_block_is_lifted(crawler, collection, site):
    site.add("/", "home")
    add_block(collection, BlockKind.SITE, site.host, "")
    crawler.run(site.url(), status=1)
    assert "it is blocked (block:1)" in crawler.stderr
    assert site.paths == []
    lift_block(collection, 1)
    crawler.run(site.url())
    assert site.paths == ["/robots.txt", "/"]


def test_a_blocked_payload_is_not_stored_at_any_url(crawler, collection, site):
    body = links("beyond").encode()
    site.add("/", links("one", "two"))
    site.add("/one", body)
    site.add("/two", body)
    add_block(collection, BlockKind.DIGEST, digest_of(body), "")
    assert crawler.run(site.url())["blocked"] == 2
    stored = {record.url for kind in ("response", "revisit") for record in crawler.records(kind)}
    assert stored == {site.url(path) for path in ("/", "/beyond", "/robots.txt")}


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_block_reaches_urls_that_are_already_queued(crawler, collection, site, cli, is_stopped):
    go_on = threading.Event()
    site.add("/", links("slow", "later/a", "later/b", "open"))
    site.handle("/slow", lambda visit: go_on.wait(60) and Reply("slow"))
    with crawler.start(site.url(), "--delay", "0.01", "--job", "sample") as process:
        wait_until(lambda: "/slow" in site.paths)
        if is_stopped:
            process.kill()
            process.wait()
        add_block(collection, BlockKind.PREFIX, site.url("/later/"), "")
        if not is_stopped:
            # The answer to an order proves that the crawl has looked up from its work since.
            assert cli("control", "-c", crawler.folder, "resume").returncode == 0
        go_on.set()
        process.communicate(timeout=60)
    if is_stopped:
        crawler.run(site.url(), "--job", "sample")
    assert set(site.paths) == {"/robots.txt", "/", "/slow", "/open"}
    assert [line[1] for line in crawler.log()].count("-5001") == 2


def test_no_crawl_starts_while_the_blocks_cannot_be_read(crawler, collection, site):
    add_block(collection, BlockKind.SITE, site.host, "")
    blocks_path(collection).write_text("{")
    crawler.run(site.url(), status=1)
    assert "blocks.json is damaged" in crawler.stderr
    assert site.paths == []
