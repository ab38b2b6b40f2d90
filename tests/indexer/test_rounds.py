"""Rounds overlap, and a build may stop between any two steps. Neither shows in the index."""

import random
import shutil
from contextlib import suppress
from itertools import count

import pytest

from indexer import InvertedIndex, Searcher, build_index
from indexer.building import rounds, staff
from indexer.store.catalog_writer import CatalogWriter
from tests.support.archives import Page, add_pages, build_collection

TEXTS = "ebb", "flood", "neap", "spring"


def history(seed):
    """Recrawls in which texts come back, markup changes, and some revisits come before any original."""
    rng = random.Random(seed)
    for day in range(1, 29):
        for page in rng.sample(range(12), 3):
            body = f"<p class=c{rng.randrange(2)}>tide {rng.choice(TEXTS)} <a href=/{rng.randrange(2)}>on</a>"
            yield Page(f"http://h.test/{page}", body, f"202601{day:02}000000", revisit=rng.random() < 0.3)


def holdings(path):
    with Searcher(path) as searcher, InvertedIndex(path) as index:
        versions, place = [], index.first("tide")
        while place:
            version = index.version_at(place)
            versions.append((version.url, version.timestamps))
            place = index.next("tide", place)
        hits = [(hit.url, hit.timestamp, hit.score) for text in TEXTS for hit in searcher.search(text).hits]
    return sorted(versions), hits


@pytest.fixture
def half_built(tmp_path):
    """A collection with waiting revisits and new captures, and what one round makes of it."""
    pages = list(history(1))
    collection = build_collection(tmp_path / "ours", pages[:30])
    assert build_index(collection.root).without_text
    add_pages(collection, pages[30:])
    shutil.copytree(collection.root, tmp_path / "whole")
    report = build_index(tmp_path / "whole")
    expected = holdings(tmp_path / "whole")
    assert len(expected[0]) == report.versions > 20
    return collection.root, report, expected


@pytest.mark.parametrize(("size", "in_workers"), [(1, False), (2, False), (5, False), (3, True)])
def test_small_rounds_give_what_one_round_gives(half_built, monkeypatch, size, in_workers):
    path, whole, expected = half_built
    monkeypatch.setattr(rounds, "_MOST_CAPTURES", size)
    if in_workers:
        monkeypatch.setattr(staff, "_FEW_BYTES_TO_READ", 0)
    report = build_index(path, workers=2)
    assert holdings(path) == expected
    assert (report.new_captures, report.extracted) == (whole.new_captures, whole.extracted)
    assert sorted(report.without_text) == sorted(whole.without_text)


def test_a_build_that_stops_after_every_commit_loses_and_repeats_nothing(half_built, monkeypatch):
    path, _, expected = half_built
    monkeypatch.setattr(rounds, "_MOST_CAPTURES", 4)
    commit = CatalogWriter.commit

    def build_until(last):
        commits = count(1)

        def commit_and_stop(catalog):
            commit(catalog)
            if next(commits) == last:
                raise KeyboardInterrupt

        monkeypatch.setattr(CatalogWriter, "commit", commit_and_stop)
        with suppress(KeyboardInterrupt):
            return build_index(path, workers=1)

    stops = next(number for number in count(1) if build_until(number))
    assert stops > 4
    assert holdings(path) == expected
