import json

import pytest

from heritrix_py.archive.blocks import BlockKind, BlockList, add_block, blocks_path, lift_block
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import load_content
from heritrix_py.errors import HeritrixError
from heritrix_py.warc.digests import digest_of
from tests.support.archives import Page, add_pages, build_collection, record

PAGES = {
    "old": Page("http://h.test/d/a", "same", "2019"),
    "revisit": Page("https://www.h.test/d/a", "same", "2021", revisit=True),
    "folder": Page("http://h.test/d/", "folder"),
    "neighbour": Page("http://h.test/d2", "neighbour"),
    "subdomain": Page("http://s.h.test:81/", "subdomain"),
    "other": Page("http://hh.test/", "same"),
}


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path, PAGES.values())


@pytest.mark.parametrize(
    ("kind", "value", "period", "hidden"),
    [
        (BlockKind.URL, "h.test/D/a/", (), {"old", "revisit"}),
        (BlockKind.URL, "h.test/d/a", ("2018", "2019"), {"old"}),
        (BlockKind.PREFIX, "h.test/d/", (), {"old", "revisit", "folder"}),
        (BlockKind.SITE, "www.h.test", (), set(PAGES) - {"other"}),
        (BlockKind.DIGEST, digest_of(b"same"), (), {"old", "revisit", "other"}),
    ],
)
def test_a_block_holds_at_once_for_an_open_index_and_can_be_undone(collection, kind, value, period, hidden):
    captures = CaptureIndex(collection)
    names = dict(zip((capture.id for capture in captures.after(0)), PAGES, strict=True))
    block = add_block(collection, kind, value, "asked", *period)
    assert {names[capture.id] for capture in captures.after(0)} == set(PAGES) - hidden
    assert {names[number] for number in captures.blocked_ids()} == hidden
    assert captures.count() == sum(site.captures for site in captures.sites()) == len(PAGES) - len(hidden)
    assert len(list(CaptureIndex(collection, with_blocked=True).after(0))) == len(PAGES)
    lift_block(collection, block.number)
    assert captures.count() == len(PAGES)


def test_a_folders_block_covers_the_folders_own_page_with_a_query(tmp_path):
    urls = ["http://h.test/d/?page=2", "http://h.test/d2?page=2"]
    collection = build_collection(tmp_path, [Page(url, url) for url in urls])
    block = add_block(collection, BlockKind.PREFIX, "h.test/d/", "")
    assert [capture.url for capture in CaptureIndex(collection).after(0)] == urls[1:]
    assert [BlockList([block]).covering_url(url) for url in urls] == [block, None]


@pytest.mark.parametrize(
    ("prefix", "covered"),
    [
        ("l?user=bob", ["l?user=bob", "l?user=bob&page=2", "l?page=3&User=Bobby"]),
        ("l?user=bob&", ["l?user=bob", "l?user=bob&page=2"]),
        ("l?user=bob&page=", ["l?user=bob&page=2"]),
    ],
)
def test_a_prefix_with_a_query_covers_its_parameters_in_any_order(prefix, covered, tmp_path):
    paths = ["l", "l?user=bob", "l?user=bob&page=2", "l?page=3&User=Bobby", "l?user=ann", "l2?user=bob"]
    collection = build_collection(tmp_path, [Page(f"http://h.test/{path}", path) for path in paths])
    add_block(collection, BlockKind.PREFIX, f"h.test/{prefix}", "")
    captures = CaptureIndex(collection)
    shown = [capture.url.removeprefix("http://h.test/") for capture in captures.after(0)]
    assert shown == [path for path in paths if path not in covered]
    assert (captures.count(), len(captures.blocked_ids())) == (len(shown), len(covered))


def test_a_revisit_outside_the_blocked_period_still_has_its_payload(collection):
    add_block(collection, BlockKind.URL, "h.test/d/a", "", None, "2020")
    captures = CaptureIndex(collection)
    capture = captures.nearest("http://h.test/d/a", "2019")
    line = captures.timeline(capture)
    assert (line.first, line.last, load_content(captures, capture).read()) == (capture, capture, b"same")
    assert min(site.first for site in captures.sites()) == "20210101000000"


@pytest.mark.parametrize("between", [0, 10])
def test_a_site_whose_first_and_last_captures_are_blocked_is_dated_by_the_others(tmp_path, between):
    own = [Page(f"http://h.test/{year % 3}", "x", f"{year}0101000000") for year in range(2010, 2014)]
    others = [
        Page(f"http://o.test/{n}", "x", f"{year}0601000000") for year in (2010, 2012) for n in range(between)
    ]
    collection = build_collection(tmp_path, own + others)
    add_block(collection, BlockKind.URL, "h.test/0", "")
    (site,) = (site for site in CaptureIndex(collection).sites() if site.site == "h.test")
    assert (site.first, site.last) == ("20110101000000", "20120101000000")


def test_a_block_covers_what_is_indexed_later(collection):
    add_block(collection, BlockKind.SITE, "new.test", "")
    captures = CaptureIndex(collection)
    sites = captures.sites()
    add_pages(collection, [Page("http://new.test/", "new")])
    assert (captures.sites(), captures.nearest("http://new.test/")) == (sites, None)


def test_a_damaged_list_hides_everything(collection):
    add_block(collection, BlockKind.SITE, "h.test", "")
    blocks_path(collection).write_text("{")
    with pytest.raises(HeritrixError, match="damaged"):
        CaptureIndex(collection).nearest("http://h.test/d/")


def test_the_command_records_when_and_why_and_leaves_the_warcs_alone(cli, collection):
    def run(*arguments):
        return cli(*arguments, "-c", collection.root)

    before = [path.read_bytes() for path in collection.warcs_dir.iterdir()]
    assert "hide 3 captures" in run("block", "h.test/d/*", "--reason", "a request").stderr
    assert run("get", "http://h.test/d/").returncode == 1
    run("block", "--undo", "1", "--reason", "withdrawn")
    assert run("get", "http://h.test/d/").stdout == "folder"
    (block,) = json.loads(run("block", "--json").stdout)["blocks"]
    assert (block["reason"], block["lifted_reason"], block["added"] <= block["lifted"]) == (
        "a request",
        "withdrawn",
        True,
    )
    assert run("block", "--undo", "1").returncode == run("block", "--digest", "x").returncode == 2
    assert before == [path.read_bytes() for path in collection.warcs_dir.iterdir()]


SESSION = "0123456789abcdef0123456789abcdef"
SAME_PAGE = [
    *("d/e/", "d/e", "d/e/index.html", "d/e/Default.aspx", "d/e/?utm_source=x&fbclid=y"),
    *("d/e/index.php?gclid=1", f"d/e/;jsessionid={SESSION}", f"d/e/index.jsp;jsessionid={SESSION}?_ga=1"),
    *(f"d;jsessionid={SESSION}/e/", f"(S({SESSION[:24]}))/d/e/", "d/e/?zenid=12", "d/e?PHPSESSID=ab"),
]
OTHER_PAGES = ["d/", "d/e/f", "d/e/index2.html", "d/e/?page=2", "d/e/?sid=7", "d/ef", "", "index.html?id=7"]


@pytest.mark.parametrize(
    ("typed", "covered"),
    [
        *((path, SAME_PAGE) for path in SAME_PAGE),
        ("?id=7", ["index.html?id=7", "index.php?utm_term=a&id=7", f"?id=7&sid={SESSION}"]),
    ],
)
def test_a_block_covers_the_urls_that_are_the_same_after_normalising(tmp_path, typed, covered):
    paths = dict.fromkeys([*SAME_PAGE, *OTHER_PAGES, *covered])
    collection = build_collection(tmp_path, [Page(f"http://h.test/{path}", path) for path in paths])
    add_block(collection, BlockKind.URL, f"http://h.test/{typed}", "")
    captures = CaptureIndex(collection)
    shown = [capture.url.removeprefix("http://h.test/") for capture in captures.after(0)]
    assert shown == [path for path in paths if path not in covered]
    assert sorted(captures.blocked_urls().values()) == sorted(f"http://h.test/{path}" for path in covered)


@pytest.mark.parametrize(("kind", "hidden"), [(BlockKind.URL, 3), (BlockKind.SITE, 4)])
def test_a_block_covers_the_records_that_crawlers_keep_about_a_page(tmp_path, kind, hidden):
    names = ["urn:text:https://www.h.test/a", "urn:pageinfo:http://h.test/a", "screenshot:http://h.test/a"]
    names += ["dns:h.test", "dns:o.test", "urn:text:http://o.test/a"]
    records = [record("resource", name, b"text", fields=[("Content-Type", "text/plain")]) for name in names]
    collection = build_collection(tmp_path, records)
    add_block(collection, kind, "h.test/a", "")
    captures = CaptureIndex(collection)
    assert [capture.url for capture in captures.after(0)] == names[hidden:]
    assert len(captures.blocked_ids()) == hidden


def test_an_address_is_named_for_as_long_as_any_of_its_captures_is_shown(tmp_path):
    moved = Page("http://h.test/moved", "See /d/a", "2019", status=301, headers={"Location": "/d/a"})
    collection = build_collection(tmp_path, [*PAGES.values(), moved])
    captures = CaptureIndex(collection)
    add_block(collection, BlockKind.URL, "h.test/d/a", "", None, "2020")
    assert captures.nearest(moved.url).redirect == "http://h.test/d/a"
    add_block(collection, BlockKind.URL, "h.test/d/a", "")
    capture = captures.nearest(moved.url)
    assert (capture.redirect, load_content(captures, capture).read()) == ("[withheld]", b"")


def test_the_command_lists_the_copies_that_are_still_shown(cli, collection):
    add_pages(collection, [Page("http://h.test/d/a?print=1", "for printing")])
    told = cli("block", "h.test/d/a", "-c", collection.root).stderr
    assert f"http://hh.test/  (the same payload, {digest_of(b'same')})" in told
    assert "http://h.test/d/a?print=1  (the same path)" in told
    assert "2 URLs" in told
