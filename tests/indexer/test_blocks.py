"""A block takes its captures out of everything that the index shows, at once, and lifting it undoes that."""

import gzip
import json
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from heritrix_py.archive.blocks import BlockKind, add_block, lift_block
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.content import load_content
from heritrix_py.archive.database import database_path
from heritrix_py.archive.updating import update_captures
from indexer import InvertedIndex, NotIndexed, QueryError, Searcher, build_index
from indexer.commands.export import export
from indexer.commands.index import index
from indexer.commands.links import links
from indexer.commands.stats import stats
from indexer.query.expansion import MAX_COMPLETIONS
from tests.support.archives import Page, add_pages, build_collection

OPEN, SECRET = "http://open.test/", "http://secret.test/"
THEN, NOW = "19990101000000", "20200101000000"
HOME = f"<p>harbour news <a href={SECRET}>elsewhere</a> <a href=tides>tables</a> <img src={SECRET}a.png>"
MANY = " ".join(f"zan{number}" for number in range(MAX_COMPLETIONS))
PAGES = [
    Page(OPEN, "<p>harbour zanzibar <a href=tides>zanzibar</a> <a href=http://zanzibar.test/>x</a>", THEN),
    Page(OPEN, HOME, NOW),
    Page(OPEN + "tides", "<p>harbour tides", THEN, headers={"X-Note": "zanzibar"}),
    Page(OPEN + "tides", "<p>harbour tides", NOW, revisit=True, headers={"X-Note": "later"}),
    Page(SECRET, f"<p>harbour zanzibar {MANY} <a href={OPEN}tides>zanzibar</a>", NOW),
    Page(SECRET + "copy", "<p>harbour tides", NOW),
    Page(SECRET + "empty", "<p> ", NOW),
]
TRACES = ("secret", "zanzibar", THEN, '"1999', "'1999", "1999-01")


def block(collection):
    add_block(collection, BlockKind.SITE, SECRET, "asked for")
    add_block(collection, BlockKind.PREFIX, OPEN, "asked for", last="2000")


def run(command, collection, *arguments):
    done = CliRunner().invoke(command, [*map(str, arguments), "-c", str(collection.root)])
    assert done.exit_code == 0, (done.output, done.exception)
    return done.output


def answers(collection, searcher, positions):
    """Each of these shows a trace of what is blocked, unless it is hidden."""
    first = positions.first("zanzibar")
    return {
        "hits": searcher.search("harbour").hits,
        "facets": searcher.search("harbour").facets,
        "copies": searcher.search('"harbour tides"').hits,
        "history": searcher.history(OPEN),
        "text": searcher.version(OPEN, "2000"),
        "trend": searcher.trend("harbour", by="year"),
        "spelling": searcher.search("zanzibr harbuor", any_word=True).correction,
        "completions": searcher.terms("zanz*"),
        "positions": first and positions.version_at(first),
        "linksto": searcher.search(f"linksto:{OPEN}tides").hits,
        "inlinks": run(links, collection, OPEN + "tides"),
        "top pages": run(links, collection, "--top", "pages"),
        "top hosts": run(links, collection, "--top", "hosts"),
        "edges": run(links, collection, "--export", "csv", "-o", "-"),
        "gexf": run(links, collection, "--export", "gexf", "-o", "-"),
        "stats": [site["site"] for site in json.loads(run(stats, collection, "--json"))["sites"]],
        "without text": run(index, collection, "--without-text"),
    } | {
        form: run(export, collection, form, "-o", "-", "--by", "capture")
        for form in ("jsonl", "csv", "xml", "cdxj")
    }


def with_traces(found):
    return {name for name, answer in found.items() if any(trace in repr(answer) for trace in TRACES)}


def test_blocks_act_at_once_on_everything_and_can_be_lifted(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher, InvertedIndex(tmp_path) as positions:
        before = answers(collection, searcher, positions)
        assert with_traces(before) == set(before)
        with pytest.raises(QueryError):
            searcher.search("zan*")

        block(collection)
        assert with_traces(answers(collection, searcher, positions)) == set()
        for query in (
            "zanzibar",
            "zan*",
            f"linksto:{SECRET}",
            "linksto:secret.test",
            "linksto:zanzibar.test",
        ):
            assert searcher.search(query).total == 0
        hits = searcher.search("harbour").hits
        assert [(hit.versions, hit.copy_count) for hit in hits] == [(1, 0), (1, 0)]
        assert searcher.search("tides").total == 1
        assert json.loads(run(links, collection, "--json", OPEN + "tides"))["total"] == 1
        described = json.loads(run(stats, collection, "--json"))["text_index"]
        assert (described["versions"], described["captures"], described["without_text"]) == (2, 2, {})

        lift_block(collection, 1)
        lift_block(collection, 2)
        assert with_traces(answers(collection, searcher, positions)) == set(before)


def test_what_was_blocked_while_indexing_is_found_as_soon_as_it_is_lifted(tmp_path):
    collection = build_collection(tmp_path, PAGES)
    block(collection)
    assert build_index(tmp_path).without_text == []
    with Searcher(tmp_path) as searcher:
        assert searcher.search("site:secret.test").total == 0
        lift_block(collection, 1)
        assert searcher.search("site:secret.test").total == 2


@pytest.mark.parametrize("form", ["warc", "wacz"])
def test_a_revisit_of_a_blocked_original_is_exported_whole(tmp_path, form):
    collection = build_collection(tmp_path / "c", PAGES)
    block(collection)
    path = tmp_path / f"out.{form}"
    assert "secret" not in run(export, collection, form, "-o", path, "--query", "harbour")
    packed = zipfile.ZipFile(path).read("archive/data.warc.gz") if form == "wacz" else path.read_bytes()
    assert b"zanzibar" not in gzip.decompress(packed)
    assert b"1999-01" not in gzip.decompress(packed)
    copy = Collection.create(tmp_path / "copy")
    (copy.warcs_dir / "a.warc.gz").write_bytes(packed)
    assert not update_captures(copy).damage
    captures = CaptureIndex(copy)
    (capture,) = captures.of_url(OPEN + "tides")
    content = load_content(captures, capture)
    assert (capture.timestamp, content.headers.get("x-note")) == (NOW, "later")
    assert content.read() == b"<p>harbour tides"


def test_blocks_hold_while_the_text_index_is_behind_the_capture_index(tmp_path):
    collection = build_collection(tmp_path, PAGES[:2])
    warc = add_pages(collection, PAGES[4:])
    build_index(tmp_path)
    block(collection)
    shutil.move(warc, warc.with_name("moved.warc.gz"))
    update_captures(collection)
    with Searcher(tmp_path) as searcher:
        assert searcher.search("zanzibar").total == 0
    database_path(collection).unlink()
    with Searcher(tmp_path) as searcher, pytest.raises(NotIndexed, match="blocks"):
        searcher.search("zanzibar")


def scores(path, queries):
    with Searcher(path) as searcher:
        found = {(q, hit.url): hit.score for q in queries for hit in searcher.search(q, any_word=True).hits}
    assert len(found) > len(queries)
    return found


def test_scores_are_those_of_a_collection_without_the_blocked_pages(tmp_path):
    shown = [Page(f"{OPEN}{n}", f"<title>Tides {n}</title><p>{'harbour ' * n} tides boats") for n in range(5)]
    blocked = [
        Page(f"{SECRET}{n}", f"<title>Long and secret</title><p>{n} {'tides ' * 200}") for n in range(9)
    ]
    queries = ["harbour tides", '"tides boats"', "title:tides", "boat harb*"]
    for name, pages in (("with", blocked[:4] + shown + blocked[4:]), ("without", shown)):
        build_index(build_collection(tmp_path / name, pages).root)
    assert scores(tmp_path / "with", queries) != pytest.approx(scores(tmp_path / "without", queries))
    add_block(Collection.open(tmp_path / "with"), BlockKind.SITE, SECRET, "")
    assert scores(tmp_path / "with", queries) == pytest.approx(scores(tmp_path / "without", queries))


def test_the_next_build_takes_blocked_pages_out_of_link_ranks_and_anchors(tmp_path):
    shown = [
        Page(OPEN, f"<p>harbour <a href=a>ferries</a> <a href=b>boats</a> <a href={SECRET}0>more</a>"),
        Page(OPEN + "a", "<p>harbour one"),
        Page(OPEN + "b", "<p>harbour two <a href=a>harbour</a>"),
    ]
    links = f"<a href={OPEN}a>zanzibar</a> <a href={OPEN}b>harbour</a> <a href=http://far.test/>far</a>"
    blocked = [Page(f"{SECRET}{n}", f"<p>{n} {links}") for n in range(3)]
    queries = ["harbour", "ferries", "zanzibar boats"]
    for name, pages in (("with", shown + blocked), ("without", shown)):
        build_index(build_collection(tmp_path / name, pages).root)
    collection, before = Collection.open(tmp_path / "with"), scores(tmp_path / "with", queries)
    add_block(collection, BlockKind.SITE, SECRET, "")
    build_index(collection.root)
    assert scores(collection.root, queries) == pytest.approx(scores(tmp_path / "without", queries))
    lift_block(collection, 1)
    build_index(collection.root)
    assert scores(collection.root, queries) == pytest.approx(before)
