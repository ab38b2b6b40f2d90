"""The text index as a store: its size, its choices, its damage and its description."""

import json
import random
from contextlib import closing

import pytest

from heritrix_py.warc.digests import digest_of
from indexer import Searcher, build_index
from indexer.building.report import Progress
from indexer.errors import IndexDamaged
from indexer.store.catalog_writer import CatalogWriter
from tests.support.archives import Page, add_pages, build_collection, record, write_warc

ARTICLE = (
    "<title>Tides</title><nav><a href='/ferry'>Ferry timetable</a></nav><article><h1>Tides</h1>"
    + "".join(
        f"<p>On day {n} the harbour master measured the water at the old quay again.</p>" for n in range(9)
    )
    + "</article>"
)


def total(collection, query):
    with Searcher(collection.root) as searcher:
        return searcher.search(query).total


@pytest.mark.parametrize(("pages", "revisit"), [(3, True), (150, True), (150, False)])
def test_ten_crawls_of_an_unchanged_site_add_at_most_a_tenth(tmp_path, pages, revisit):
    chance = random.Random(1)
    bodies = [" ".join(f"w{chance.randrange(900)}" for _ in range(80)) + " tide" for _ in range(pages)]
    collection, sizes = build_collection(tmp_path), []
    for crawl in range(10):
        add_pages(
            collection,
            [
                Page(
                    f"http://a.test/{n}",
                    body,
                    f"2025{crawl + 1:02}0100{n // 60:02}{n % 60:02}",
                    revisit=revisit and crawl > 0,
                )
                for n, body in enumerate(bodies)
            ],
        )
        assert build_index(tmp_path).new_captures == pages
        sizes.append(
            sum(path.stat().st_size for path in (tmp_path / "index/text").rglob("*") if path.is_file())
        )
    assert sizes[-1] <= 1.1 * sizes[0]
    assert total(collection, "tide after:2025-09-15") == pages


@pytest.mark.parametrize("at_once", [True, False])
def test_a_wrongly_declared_digest_hides_no_text(tmp_path, at_once):
    collection = build_collection(tmp_path)
    for year, word in enumerate(["anchor", "bollard", "capstan"], 2020):
        block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>{word}".encode()
        fields = [("WARC-Payload-Digest", "sha1:" + "A" * 32)]
        write_warc(
            collection.warcs_dir, [record("response", "http://a.test/", block, f"{year}0101000000", fields)]
        )
        if not at_once:
            build_index(tmp_path)
    assert build_index(tmp_path).versions == 3
    assert [total(collection, word) for word in ["anchor", "bollard", "capstan"]] == [1, 1, 1]


def test_the_choice_of_main_text_is_remembered_and_a_change_rebuilds(tmp_path, cli):
    collection = build_collection(tmp_path, [Page("http://a.test/", ARTICLE)])
    build_index(tmp_path)
    assert total(collection, "timetable") == 1
    assert cli("index", "--text", "main", "-c", tmp_path).returncode == 0
    assert (total(collection, "timetable"), total(collection, "quay")) == (0, 1)
    build_index(tmp_path, rebuild=True)
    assert total(collection, "timetable") == 0
    assert build_index(tmp_path, text="main").extracted == 0
    build_index(tmp_path, text="full")
    assert total(collection, "timetable") == 1


def test_a_build_stopped_before_its_links_is_searched_and_then_completed(tmp_path):
    collection = build_collection(tmp_path, [Page("http://a.test/", ARTICLE)])
    build_index(tmp_path)
    add_pages(collection, [Page("http://a.test/ferry", "<p>boats at the quay")])

    def stop(progress):
        if progress.stage == "links":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_index(tmp_path, progress=stop)
    assert total(collection, "quay") == 2
    for has_links_to_do in (True, False):
        told = []
        build_index(tmp_path, progress=told.append)
        assert (Progress("links", 0, 0) in told) == has_links_to_do


@pytest.mark.parametrize(
    "harm", [lambda data: data[:-3], lambda data: data[:20] + b"\xff" + data[21:], lambda _: b""]
)
def test_damaged_attributes_ask_for_a_rebuild(tmp_path, harm):
    collection = build_collection(tmp_path, [Page("http://a.test/", "tide")])
    build_index(tmp_path)
    (path,) = tmp_path.rglob("*.attributes")
    path.write_bytes(harm(path.read_bytes()))
    for use in (lambda: total(collection, "tide"), lambda: build_index(tmp_path)):
        with pytest.raises(IndexDamaged, match="--rebuild"):
            use()
    build_index(tmp_path, rebuild=True)
    assert total(collection, "tide") == 1


def test_stats_describes_a_collection_with_and_without_a_text_index(tmp_path, cli):
    pages = [
        Page(f"http://{host}/", ARTICLE, f"{year}0301000000")
        for host, year in (("a.test", 2020), ("b.test", 2024))
    ]
    build_collection(
        tmp_path, [*pages, Page("http://a.test/x.pdf", b"%PDF-1.4", "20220101000000", "application/pdf")]
    )
    before = cli("stats", "-c", tmp_path)
    assert "2020-03-01 to 2024-03-01" in before.stdout
    assert "no text index" in before.stdout
    build_index(tmp_path)
    found = json.loads(cli("stats", "--json", "-c", tmp_path).stdout)
    text = found["text_index"]
    assert (found["captures"], len(found["sites"]), found["unread_files"]) == (3, 2, 0)
    assert (text["urls"], text["versions"], text["distinct_texts"]) == (2, 2, 1)
    assert (text["types"], text["languages"]) == ({"text/html": 2}, {"en": 2})
    assert sum(text["without_text"].values()) == 1
    assert all(found["sizes"].values())


def test_a_changed_byte_in_the_catalog_gives_no_wrong_url(tmp_path):
    collection = build_collection(tmp_path, [Page("http://a.test/quay", "tide")])
    build_index(tmp_path)
    (path,) = tmp_path.rglob("catalog.sqlite")
    path.write_bytes(path.read_bytes().replace(b"/quay", b"/quax"))
    with pytest.raises(IndexDamaged, match="--rebuild"):
        total(collection, "tide")


def test_attributes_are_rewritten_only_as_they_grow_and_searches_work_in_between(tmp_path):
    collection = build_collection(tmp_path, [Page(f"http://a.test/{n}", f"tide {n}") for n in range(40)])
    build_index(tmp_path)
    (before,) = tmp_path.rglob("*.attributes")
    with closing(CatalogWriter(before.parent)) as catalog:
        payload = catalog.payload("http://a.test/0", digest_of(b"tide 0"))
        for added in range(1, 6):
            catalog.add_capture(100 + added, None, payload, "20270101000000")
            catalog.commit()
            assert before.exists() == (added < 5)
            assert total(collection, "tide after:2026-06") == (added == 5)
