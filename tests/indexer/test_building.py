import json
import random
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.errors import HeritrixError
from indexer import InvertedIndex, NotIndexed, Searcher, build_index
from indexer.building.tiers import FAN_IN, due_merges
from indexer.store.manifest import SegmentEntry
from indexer.store.statistics import describe
from tests.support.archives import Page, add_pages, build_collection, record, write_warc

URL = "http://h.test/"
JANUARY, FEBRUARY, MARCH = "20260101000000", "20260201000000", "20260301000000"


def search(path, query, **options):
    with Searcher(path) as searcher:
        return searcher.search(query, **options)


def found(path, query):
    return sorted((hit.url, hit.timestamp) for hit in search(path, query).hits)


def index_files(path):
    return sorted(file for file in path.glob("index/text/*/*") if "sqlite" not in file.name)


def many_pages(count, words=300):
    rng = random.Random(count)
    vocabulary = [f"w{number}" for number in range(500)]
    return [
        Page(f"{URL}{count}/{n}", "<p>" + " ".join(rng.choices(vocabulary, k=words))) for n in range(count)
    ]


def test_only_successful_documents_are_searchable(tmp_path):
    pages = [
        Page(URL, "<p>tide"),
        Page(URL + "notes.txt", "tide notes", content_type="text/plain"),
        Page(URL + "untyped", "<html>tide untyped", content_type=None),
        Page(URL + "robots.txt", "# tide", content_type="text/plain"),
        Page(URL + "gone", "<p>tide", status=404),
        Page(URL + "moved", "<p>tide", status=301, headers={"Location": URL}),
        Page(URL + "a.css", "/* tide */", content_type="text/css"),
        record("response", "dns:h.test", b"tide", fields=[("Content-Type", "text/dns")]),
        Page(URL + "blank", "<p> "),
        Page(URL + "a.bin", b"\x00\x01tide", content_type="application/octet-stream"),
    ]
    build_collection(tmp_path, pages)
    report = build_index(tmp_path)
    assert [url for url, _ in found(tmp_path, "tide")] == [URL, URL + "notes.txt", URL + "untyped"]
    assert {entry.url: entry.reason for entry in report.without_text} == {
        URL + "blank": "it has no visible text",
        URL + "a.bin": "text is not extracted from application/octet-stream",
    }


def test_a_recrawl_of_the_same_text_adds_a_capture_and_no_postings(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "<p>tide")])
    build_index(tmp_path)
    before = [file for file in index_files(tmp_path) if file.suffix != ".attributes"]
    add_pages(collection, [Page(URL, "<p>tide", FEBRUARY)])
    report = build_index(tmp_path)
    assert (report.new_captures, report.extracted, report.new_versions) == (1, 0, 0)
    add_pages(collection, [Page(URL, "<p class=other>tide", MARCH)])
    report = build_index(tmp_path)
    assert (report.new_captures, report.extracted, report.new_versions) == (1, 1, 0)
    assert [file for file in index_files(tmp_path) if file.suffix != ".attributes"] == before
    with InvertedIndex(tmp_path) as index:
        assert index.version_at(index.first("tide")).timestamps == (JANUARY, FEBRUARY, MARCH)


def test_a_revisit_counts_once_its_original_arrives_and_only_while_it_stays(tmp_path):
    collection = build_collection(
        tmp_path, [Page(URL, "<p>tide", MARCH, revisit=True), Page(URL + "b", "<p>b")]
    )
    assert "revisit" in build_index(tmp_path).without_text[0].reason
    assert found(tmp_path, "tide") == []
    original = add_pages(collection, [Page(URL, "<p>tide")])
    assert build_index(tmp_path).without_text == []
    assert found(tmp_path, "tide") == [(URL, MARCH)]
    original.unlink()
    build_index(tmp_path)
    assert found(tmp_path, "tide") == []
    add_pages(collection, [Page(URL, "<p>tide", FEBRUARY)])
    build_index(tmp_path)
    assert found(tmp_path, "tide") == [(URL, MARCH)]


def test_captures_that_went_away_leave_no_trace_in_hits_or_scores(tmp_path):
    staying = [Page(URL, "<p>tide table"), Page(URL + "b", "<p>ferry")]
    collection = build_collection(tmp_path / "a", staying)
    leaving = add_pages(collection, [Page(URL, "<p>tide chart", MARCH), Page(URL + "c", "<p>tide")])
    build_index(collection.root)
    leaving.unlink()
    assert build_index(collection.root).removed_captures == 2
    build_index(build_collection(tmp_path / "b", staying).root)
    assert search(tmp_path / "a", "tide") == search(tmp_path / "b", "tide")
    assert found(tmp_path / "a", "tide") == [(URL, JANUARY)]


def test_repacked_captures_are_not_read_again(tmp_path):
    collection = build_collection(tmp_path)
    old = add_pages(collection, [Page(URL, "<p>tide")])
    build_index(tmp_path)
    write_warc(collection.warcs_dir, [Page(URL + "a.css", "", content_type="text/css"), Page(URL, "<p>tide")])
    old.unlink()
    assert build_index(tmp_path).extracted == 0
    assert found(tmp_path, "tide") == [(URL, JANUARY)]


def test_a_collection_that_lost_every_warc_is_empty(tmp_path):
    warc = add_pages(build_collection(tmp_path), [Page(URL, "<p>tide")])
    build_index(tmp_path)
    warc.unlink()
    assert build_index(tmp_path).versions == 0
    with pytest.raises(NotIndexed, match="empty"):
        search(tmp_path, "tide")


def test_a_new_capture_index_is_followed_from_its_start(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "<p>tide")])
    build_index(tmp_path)
    for file in collection.index_dir.glob("captures.sqlite*"):
        file.unlink()
    add_pages(collection, [Page(URL + "b", "<p>high tide")])
    build_index(tmp_path)
    assert search(tmp_path, "tide").total == 2


def test_results_do_not_depend_on_the_number_of_workers(tmp_path):
    build_collection(tmp_path, many_pages(900, words=700))
    answers, segments = [], set()
    for workers in (1, 3):
        segments.add(build_index(tmp_path, workers=workers, rebuild=True).segments)
        answers.append([search(tmp_path, query, limit=50) for query in ("w1", '"w2 w3"', "w4 -w5", "NOT w6")])
    assert answers[0] == answers[1]
    assert len(segments) == 2


def test_a_killed_build_leaves_the_last_index_whole_and_the_next_one_finishes(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "<p>tide w1")])
    build_index(tmp_path)
    before = index_files(tmp_path)
    add_pages(collection, many_pages(2000))
    build = subprocess.Popen([sys.executable, "-m", "heritrix_py", "index", "-c", tmp_path])
    while index_files(tmp_path) == before and build.poll() is None:
        time.sleep(0.002)
    build.kill()
    assert build.wait() != 0
    assert search(tmp_path, "NOT absent").total in (1, 2001)
    assert found(tmp_path, "tide") == [(URL, JANUARY)]
    assert build_index(tmp_path).versions == 2001
    assert search(tmp_path, "NOT absent").total == 2001


def test_searches_on_many_threads_see_whole_commits_while_builds_merge_and_rebuild(tmp_path):
    collection = build_collection(tmp_path, [Page(f"{URL}0/{n}", f"<p>tide 0/{n}") for n in range(3)])
    build_index(tmp_path)
    stop, seen, errors = threading.Event(), [[], [], []], []

    def keep_searching(totals):
        try:
            while not stop.wait(0.002):
                totals.append(searcher.search("tide").total)
        except Exception as error:
            errors.append(error)

    with Searcher(tmp_path) as searcher:
        threads = [threading.Thread(target=keep_searching, args=(totals,)) for totals in seen]
        for thread in threads:
            thread.start()
        try:
            for batch in range(1, 12):
                add_pages(collection, [Page(f"{URL}{batch}/{n}", f"<p>tide {batch}/{n}") for n in range(3)])
                build_index(tmp_path, rebuild=batch > 8)
                assert searcher.search("tide").total == 3 * (batch + 1)
        finally:
            stop.set()
            for thread in threads:
                thread.join()
    assert errors == []
    assert all(totals and totals == sorted(totals) and not any(n % 3 for n in totals) for totals in seen)


def test_two_builds_at_once_add_nothing_twice(tmp_path):
    build_collection(tmp_path, many_pages(50))
    command = [sys.executable, "-m", "heritrix_py", "index", "--json", "-c", tmp_path]
    builds = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(json.loads(build.communicate()[0])["new_versions"] for build in builds) == [0, 50]


@pytest.mark.parametrize("harm", ["cut", "overwrite", "delete"])
@pytest.mark.parametrize(
    "pattern", ["*/*.segment", "*/*.text", "*/*.attributes", "*/catalog.sqlite", "editions.json"]
)
def test_damage_names_the_rebuild_that_cures_it(tmp_path, pattern, harm):
    build_collection(tmp_path, [Page(URL, "<p>tide")])
    build_index(tmp_path)
    (file,) = tmp_path.glob(f"index/text/{pattern}")
    data = file.read_bytes()
    if harm == "delete":
        file.unlink()
    else:
        file.write_bytes(data[: len(data) // 3] if harm == "cut" else data[:4] + b"\xff" * (len(data) - 4))
    lost_everything = (pattern, harm) == ("editions.json", "delete")
    with pytest.raises(HeritrixError, match="heritrix-py index" if lost_everything else "index --rebuild"):
        search(tmp_path, "tide")
    build_index(tmp_path, rebuild=True)
    assert found(tmp_path, "tide") == [(URL, JANUARY)]
    assert len(list(tmp_path.glob("index/text/*/catalog.sqlite"))) == 1


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    build_collection(tmp_path, [Page(URL, "<p>tide")])
    build_index(tmp_path)
    (tmp_path / "index/text/editions.json").write_text('{"format": 99}')
    before = index_files(tmp_path)
    with pytest.raises(HeritrixError, match="newer"):
        search(tmp_path, "tide")
    with pytest.raises(HeritrixError, match="newer"):
        build_index(tmp_path, rebuild=True)
    assert index_files(tmp_path) == before


def test_tiers_keep_segments_few_and_rewrite_each_byte_a_few_times():
    rng = random.Random(5)
    segments, added, rewritten = [], 0, 0
    for number in range(1000):
        segments.append(SegmentEntry(str(number), number, number, rng.choice([10_000, 900_000, 3_000_000])))
        added += segments[-1].size
        while runs := due_merges(segments):
            for run in runs:
                at = segments.index(run[0])
                merged = run[0]._replace(last=run[-1].last, size=sum(segment.size for segment in run))
                segments[at : at + len(run)] = [merged]
                rewritten += merged.size
        assert len(segments) <= 4 * FAN_IN
    assert rewritten < 6 * added


def test_the_next_build_removes_a_half_written_segment(tmp_path):
    collection = build_collection(tmp_path / "c", [Page("http://town.test/", "<p>Town")])
    build_index(collection.root)
    segment = next(collection.index_dir.rglob("*.segment"))
    leftover = segment.with_name(f"{segment.name}.0a1b2c3d.partial")
    leftover.write_bytes(b"half")
    build_index(collection.root)
    assert segment.exists() and not leftover.exists()


def test_the_choice_of_text_outlives_the_index(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "<p>tide")])
    build_index(tmp_path, text="main")
    shutil.rmtree(collection.index_dir)
    build_index(tmp_path)
    assert describe(collection).text_index.text == "main"


def test_captures_without_text_are_summed_up_and_only_once(cli, tmp_path):
    pages = [Page(f"{URL}empty{number}", "") for number in range(30)]
    pages += [Page(URL + "a.ttf", b"\x00\x07font", content_type="application/octet-stream")]
    build_collection(tmp_path, [*pages, Page(URL, "<p>tide"), Page(URL + "b", "<p>lost", revisit=True)])
    said = cli("index", "-c", tmp_path).stderr
    assert "from 31 captures" in said
    assert "29 more like it" in said
    assert "revisit whose original" in said
    assert cli("index", "-c", tmp_path).stderr == ""


def test_workers_that_share_a_large_archive_index_the_same_captures(tmp_path):
    chance = random.Random(1)
    images = [Page(f"{URL}{n}.png", chance.randbytes(200_000), content_type="image/png") for n in range(90)]
    indexed = []
    archive = write_warc(Collection.create(tmp_path / "1").warcs_dir, [*images, Page(URL, "<p>tide")])
    shutil.copy(archive, Collection.create(tmp_path / "2").warcs_dir)
    for workers in (1, 2):
        build_index(tmp_path / str(workers), workers=workers)
        with closing(CaptureIndex(Collection.open(tmp_path / str(workers)))) as captures:
            indexed.append([replace(each, path=None, source=None) for each in captures.after(0)])
    assert len(indexed[0]) == 91
    assert indexed[0] == indexed[1]
