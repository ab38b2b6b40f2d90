"""Revisits are joined by digest and never against it, in whatever order the files are indexed."""

from itertools import permutations

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.content import load_content
from heritrix_py.warc.digests import digest_of
from indexer import Searcher, build_index
from tests.support.archives import Page, add_pages, build_collection, record

URL = "http://h.test/a"


def not_modified(payload, timestamp="2012", *fields):
    """As Heritrix writes one: no headers, and nothing that names the original."""
    profile = ("WARC-Profile", "http://netpreserve.org/warc/1.0/revisit/server-not-modified")
    return record(
        "revisit", URL, b"", timestamp, [profile, ("WARC-Payload-Digest", digest_of(payload)), *fields]
    )


def revisited(collection):
    captures = CaptureIndex(collection)
    (revisit,) = [each for each in captures.of_url(URL) if each.kind == "revisit"]
    return load_content(captures, revisit).read() if revisit.original_id else None


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("stated", [b"newer", b""], ids=["its digest", "the digest of nothing"])
def test_a_304_gets_its_original_in_any_order_of_indexing(tmp_path, order, stated):
    collection = build_collection(tmp_path)
    files = [Page(URL, "older", "2010"), not_modified(stated), Page(URL, "newer", "2011")]
    for place in order:
        add_pages(collection, [files[place]])
    assert revisited(collection) == b"newer"
    assert CaptureIndex(collection).count_after(0) == 3


def test_the_text_index_follows_a_better_guess(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "<p>older", "2010"), not_modified(b"")])
    build_index(tmp_path, workers=1)
    add_pages(collection, [Page(URL, "<p>newer", "2011")])
    build_index(tmp_path, workers=1)
    with Searcher(tmp_path) as searcher:
        assert [seen.matches for seen in searcher.history(URL, "newer")] == [False, True, True]


@pytest.mark.parametrize("naming", ["nothing", "id", "date"])
def test_a_revisit_waits_rather_than_take_another_payload(tmp_path, naming):
    other = Page(URL, "other", "2011").packed()
    fields = {"nothing": [], "id": [("WARC-Refers-To", other.id)], "date": [("WARC-Refers-To-Date", "2011")]}
    collection = build_collection(tmp_path, [other, not_modified(b"right", "2012", *fields[naming])])
    assert revisited(collection) is None
    add_pages(collection, [Page(URL, "right", "2010")])
    assert revisited(collection) == b"right"


def test_a_guess_is_made_again_when_its_original_goes(tmp_path):
    collection = build_collection(tmp_path, [Page(URL, "older", "2010"), not_modified(b"")])
    add_pages(collection, [Page(URL, "newer", "2011")]).unlink()
    add_pages(collection, [Page(f"{URL}2", "")])
    assert revisited(collection) == b"older"
