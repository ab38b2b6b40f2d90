"""Crawling a site again: revisits of both kinds, and the originals that they may rest on."""

import json
import os
import socket
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from urllib.request import urlopen
from zlib import crc32

import pytest

from tests.crawl.engine.crawling import Crawler, links, wait_until
from tests.support.sites import Reply, Site

pytestmark = pytest.mark.in_process

LONG_AGO = "Mon, 01 Jan 2001 00:00:00 GMT"


def with_etag(site, path, body):
    etag = f'"{crc32(body.encode())}"'

    def answer(visit):
        return Reply(body, 304 if visit.headers["If-None-Match"] == etag else 200, headers={"ETag": etag})

    site.handle(path, answer)


def dated(visit):
    status = 304 if visit.headers["If-Modified-Since"] == LONG_AGO else 200
    return Reply("<p>dated", status, headers={"Last-Modified": LONG_AGO})


@pytest.fixture
def seed(site):
    with_etag(site, "/robots.txt", "User-agent: *\nDisallow: /private")
    with_etag(site, "/", links("plain", "dated"))
    site.add("/plain", "<p>no validator")
    site.handle("/dated", dated)
    return site.url()


def profiles(crawler, site):
    return sorted(
        (record.url.removeprefix(site.origin), record.headers["WARC-Profile"].rpartition("/")[2])
        for record in crawler.records("revisit")
    )


def test_an_unchanged_site_stores_no_payload_again_even_under_another_job(crawler, site, seed, cli):
    crawler.run(seed)
    originals = crawler.responses()
    crawler.run(seed)
    assert crawler.run(seed, "--job", "other")["totals"]["pages"] == 3

    stored = Counter(record.url.removeprefix(site.origin) for record in crawler.records("response"))
    assert stored == {"/robots.txt": 3, "/": 1, "/plain": 1, "/dated": 1}
    expected = [
        ("/", "server-not-modified"),
        ("/dated", "server-not-modified"),
        ("/plain", "identical-payload-digest"),
    ]
    assert profiles(crawler, site) == sorted(2 * expected)
    for revisit in crawler.records("revisit"):
        original = originals[revisit.url].headers
        assert revisit.headers["WARC-Refers-To"] == original["WARC-Record-ID"]
        assert revisit.headers["WARC-Refers-To-Date"] == original["WARC-Date"]
        assert revisit.headers["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]
        assert revisit.block.endswith(b"\r\n\r\n") if "plain" in revisit.url else revisit.block == b""
        assert crawler.cited_robots(revisit).url == site.url("/robots.txt")
    assert (
        sum(b"notModifiedResponse: HTTP/1.1 304" in each.block for each in crawler.records("metadata")) == 4
    )
    assert sorted(line[1] for line in crawler.log() if "warcRevisit" in line[11]) == ["200", "304", "304"]
    cli("index", "-c", crawler.folder)
    assert cli("get", "-c", crawler.folder, site.url("/dated")).stdout == "<p>dated"
    assert cli("get", "-c", crawler.folder, site.url("/plain")).stdout == "<p>no validator"


@pytest.mark.slow
def test_pywb_replays_both_kinds(crawler, site, seed, program, tmp_path):
    crawler.run(seed)
    # pywb tells captures apart by the second.
    last = site.log[-1].time
    wait_until(lambda: time.monotonic() > last + 1.1)
    crawler.run(seed)
    for arguments in (["init", "c"], ["add", "c", *crawler.warcs]):
        subprocess.run([program("wb-manager"), *arguments], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening():
        assert server.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    revisits = {record.url: record for record in crawler.records("revisit")}
    command = [program("wayback"), "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(is_listening)
            for path, body in (("/dated", b"<p>dated"), ("/plain", b"<p>no validator")):
                date = revisits[site.url(path)].headers["WARC-Date"]
                stamp = "".join(filter(str.isdigit, date))[:14]
                with urlopen(f"http://127.0.0.1:{port}/c/{stamp}id_/{site.url(path)}") as replayed:
                    assert (replayed.status, replayed.read()) == (200, body)
                    assert date[11:19] in replayed.headers["Memento-Datetime"]
        finally:
            server.kill()


def test_a_page_behind_a_304_yields_what_new_settings_find_and_a_change_is_stored(crawler, site):
    with_etag(site, "/", links("a") + '<script>load("data.json")</script>')
    with_etag(site, "/a", "old")
    crawler.run(site.url(), "--set", "discovery.scripts=false")
    assert "/data.json" not in site.paths
    with_etag(site, "/a", "new")
    crawler.run(site.url())
    assert profiles(crawler, site) == [("/", "server-not-modified")]
    assert "/data.json" in site.paths
    assert sorted(each.block[-3:] for each in crawler.records("response") if each.url.endswith("/a")) == [
        b"new",
        b"old",
    ]


def test_one_payload_under_two_urls_is_shared_only_on_request(crawler, site, cli, tmp_path):
    site.add("/", links("a", "b"))
    for path in ("/a", "/b"):
        site.add(path, "twin " * 500)
    plain = Crawler(cli, tmp_path / "plain")
    plain.run(site.url("/a"))
    plain.run(site.url())
    assert [record.url for record in plain.records("revisit")] == [site.url("/a")]

    crawler.run(site.url(), "--set", "recrawl.across_urls=true")
    (revisit,) = crawler.records("revisit")
    assert (revisit.url, revisit.headers["WARC-Refers-To-Target-URI"]) == (site.url("/b"), site.url("/a"))
    cli("index", "-c", crawler.folder)
    assert cli("get", "-c", crawler.folder, site.url("/b")).stdout == "twin " * 500


def test_a_truncated_capture_is_no_original(crawler, site):
    with_etag(site, "/", "long " * 1000)
    for _ in range(2):
        crawler.run(site.url(), "--set", "fetch.max_size=2 kB")
    assert crawler.records("revisit") == []
    assert not any(visit.headers["If-None-Match"] for visit in site.log)


def test_an_original_that_rotted_unnoticed_is_not_relied_on(crawler, site, seed, cli):
    crawler.run(seed)
    cli("index", "-c", crawler.folder)
    (path,) = crawler.warcs
    status, data = path.stat(), bytearray(path.read_bytes())
    for name in ("/dated", "/plain"):
        data[crawler.frontier(site.url(name))["offset"] + 100] ^= 0xFF
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    crawler.run(seed)
    path.unlink()
    assert profiles(crawler, site) == [("/", "server-not-modified")]
    assert {site.url("/dated"), site.url("/plain")} <= set(crawler.responses())


def test_a_resume_recovers_revisits_from_the_warc_alone(crawler, site, seed):
    crawler.run(seed)
    crawler.run(seed)
    before = {path: dict(crawler.frontier(site.url(path))) for path in ("/", "/plain", "/dated")}
    with closing(sqlite3.connect(crawler.runs[-1] / "frontier.sqlite")) as connection:
        connection.executescript("DELETE FROM urls; DELETE FROM warcs; DELETE FROM facts;")
    site.log.clear()
    assert crawler.run(seed)["totals"]["pages"] == 3
    assert (site.paths, len(crawler.runs)) == ([], 2)
    for path, row in before.items():
        after = crawler.frontier(site.url(path))
        for column in ("status", "revisit", "digest", "size", "media_type", "offset"):
            assert after[column] == row[column]


def test_outside_files_are_read_and_relied_on_only_on_request(crawler, site, seed, cli, tmp_path):
    crawler.run(seed)
    settings = f"archives = {json.dumps([str(crawler.warcs[0])])}"
    for wanted, revisits in (("false", 0), ("true", 3)):
        other = Crawler(cli, tmp_path / wanted)
        (other.folder / "warcs").mkdir(parents=True)
        (other.folder / "collection.toml").write_text(settings)
        other.run(seed, "--set", f"recrawl.outside_originals={wanted}")
        assert len(other.records("revisit")) == revisits
        assert cli("get", "-c", other.folder, site.url("/dated")).stdout == "<p>dated"

    indexed = Crawler(cli, tmp_path / "indexed")
    assert cli("index", "-c", indexed.folder, crawler.warcs[0]).returncode == 0
    indexed.run(seed)
    assert indexed.records("revisit") == []

    crawler.warcs[0].unlink()
    other.run(seed, "--set", "recrawl.outside_originals=true")
    assert other.stderr.count("is missing") == 1
    assert site.url("/dated") in other.responses()


def test_kills_during_a_recrawl_lose_no_page_and_store_no_payload(crawler, site, cli):
    size = 300
    for number in range(size):
        page = links(*(n for n in (2 * number + 1, 2 * number + 2) if n < size)) + str(number)
        (with_etag if number % 2 else Site.add)(site, f"/{number}", page)
    crawler.run(site.url("/0"))
    for requests in (5, 30, 30):
        target = len(site.log) + requests
        with crawler.start(site.url("/0")) as process:
            wait_until(lambda target=target: len(site.log) >= target)
            process.kill()
    assert crawler.run(site.url("/0"))["unchanged"] == size

    assert len(crawler.runs) == 2
    assert len({record.url for record in crawler.records("revisit")}) == size
    assert sum("robots" not in record.url for record in crawler.records("response")) == size
    assert cli("verify", "-c", crawler.folder).returncode == 0
