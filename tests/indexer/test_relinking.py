"""A recrawl that finds the same text with other link targets."""

import json
import sqlite3
from contextlib import closing

import pytest

from indexer import Searcher, build_index
from tests.support.archives import Page, add_pages, build_collection

URL = "http://h.test/"
TARGETS = "east", "west", "north"


def pointing(target, month):
    return Page(URL, f'<p>The <a href="/{target}">zanzibar</a> ferry', f"2026{month:02}01000000")


def harbour(path):
    return build_collection(path, [Page(URL + name, f"<p>{name} quay") for name in TARGETS])


def linked(path):
    """The pages that the anchor's word finds, once `linksto:` has agreed."""
    assert build_index(path).versions == len(TARGETS) + 1
    with Searcher(path) as searcher:
        found = [hit.url.removeprefix(URL) for hit in searcher.search("zanzibar quay").hits]
        assert found == [name for name in TARGETS if searcher.search(f"linksto:{URL}{name}").total]
    return found


@pytest.mark.parametrize("builds_between", [True, False])
@pytest.mark.parametrize(
    ("crawls", "latest"),
    [
        ([("east", 1), ("west", 2)], "west"),
        ([("east", 1), ("west", 2), ("north", 3)], "north"),
        ([("east", 1), ("west", 2), ("east", 3)], "east"),
        ([("east", 1), ("west", 2), ("east", 3), ("west", 4)], "west"),
        ([("east", 2), ("west", 1)], "east"),
    ],
)
def test_a_version_has_the_links_of_its_latest_capture(tmp_path, crawls, latest, builds_between):
    collection = harbour(tmp_path)
    for target, month in crawls:
        add_pages(collection, [pointing(target, month)])
        if builds_between:
            build_index(tmp_path)
    assert linked(tmp_path) == [latest]


def test_links_follow_the_captures_that_are_left(tmp_path):
    collection = harbour(tmp_path)
    other = add_pages(collection, [Page(URL + "other", "<p>gone soon")])
    files = []
    for month, target in enumerate(TARGETS, 1):
        files.append(add_pages(collection, [pointing(target, month)]))
        build_index(tmp_path)
    # Dropping a version also drops the packs that nothing needs.
    other.unlink()
    assert linked(tmp_path) == ["north"]
    files.pop().unlink()
    assert linked(tmp_path) == ["west"]
    files.pop().unlink()
    assert linked(tmp_path) == ["east"]


def test_an_index_of_format_1_is_searched_and_continued(tmp_path):
    collection = harbour(tmp_path)
    add_pages(collection, [pointing("east", 1)])
    build_index(tmp_path)
    editions = tmp_path / "index/text/editions.json"
    editions.write_text(json.dumps(json.loads(editions.read_text()) | {"format": 1}))
    with closing(sqlite3.connect(next(tmp_path.glob("index/text/*/catalog.sqlite")))) as catalog:
        catalog.executescript("DROP TABLE other_links; DROP TABLE relinked_captures; DROP TABLE chosen_links")
    with Searcher(tmp_path) as searcher:
        assert searcher.search("ferry").total == 1
    add_pages(collection, [pointing("west", 2)])
    assert linked(tmp_path) == ["west"]
    assert json.loads(editions.read_text())["format"] > 1
