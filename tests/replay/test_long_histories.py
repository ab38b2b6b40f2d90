"""A long history's timeline is kept between requests, and must never be out of date."""

from heritrix_py.archive.blocks import BlockKind, add_block
from indexer import build_index
from replay.history.timelines import timeline_of
from replay.library import Library
from tests.support.archives import Page, add_pages, build_collection

URL = "http://town.test/"


def test_the_timeline_follows_new_captures_the_text_index_and_blocks(tmp_path):
    pages = [Page(URL, f"<p>{'ferry' if year < 1910 else 'bridge'}", f"{year}") for year in range(1900, 2020)]
    collection = build_collection(tmp_path, pages)
    library = Library(collection.root)

    def counts():
        entries = timeline_of(library, URL, "ferry")
        assert timeline_of(library, URL, "ferry") is entries
        return len(entries), sum(entry.matches for entry in entries)

    assert counts() == (120, 0)
    build_index(collection.root)
    assert counts() == (120, 10)
    add_pages(collection, [Page(URL, "<p>ferry again", "2021")])
    assert counts() == (121, 10)
    build_index(collection.root)
    assert counts() == (121, 11)
    add_block(collection, BlockKind.URL, URL, "asked")
    assert counts() == (0, 0)
