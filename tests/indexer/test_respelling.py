"""An index of format 1 has URLs as they were recorded. The next build brings them to their standard form."""

import sqlite3
from contextlib import closing

import pytest

from heritrix_py.archive.collection import Collection
from indexer import Searcher, build_index
from indexer.store.catalog import FILE, version_checksum
from indexer.store.packs import TextLocation
from tests.support.archives import Page, build_collection, write_warc

pytestmark = pytest.mark.in_process

HOME, TYPED = "http://isle.test/", "http://ISLE.test:80"
FERRY = "<p>The ferry sails from the old harbour every morning. <a href=/times>Times</a>"
BRIDGE = "<p>The bridge has opened, and nobody needs to wait at the old harbour."
OLD = [Page(TYPED, FERRY, "20190601000000"), Page(TYPED, FERRY, "20200601000000", revisit=True)]


def index_as_recorded(path):
    build_index(path)
    (catalog,) = path.rglob(FILE)
    with closing(sqlite3.connect(catalog)) as database, database:
        database.execute("UPDATE urls SET url = ?", [TYPED])
        for version, *text in database.execute("SELECT id, pack, offset FROM versions").fetchall():
            checksum = version_checksum(version, TYPED, TextLocation(*text))
            database.execute("UPDATE versions SET checksum = ? WHERE id = ?", [checksum, version])
        database.execute("PRAGMA user_version = 0")


def hits(path):
    with Searcher(path) as searcher:
        return [(hit.url, hit.versions) for hit in searcher.search("harbour").hits]


def test_a_new_capture_joins_the_history_of_an_oddly_spelt_url(tmp_path):
    build_collection(tmp_path, OLD)
    index_as_recorded(tmp_path)
    assert hits(tmp_path) == [(TYPED, 1)]
    write_warc(tmp_path / "warcs", [Page(TYPED, BRIDGE, "20210601000000")])
    assert build_index(tmp_path).without_text == []
    assert hits(tmp_path) == [(HOME, 2)]
    with Searcher(tmp_path) as searcher:
        assert [seen.version for seen in searcher.history(HOME)] == [1, 1, 2]
        assert [hit.url for hit in searcher.search("linksto:isle.test/times").hits] == [HOME]
    assert build_index(tmp_path).extracted == 0


def test_an_oddly_spelt_url_stays_searchable_while_its_disk_is_away(tmp_path):
    path, disk, away = tmp_path / "collection", tmp_path / "disk", tmp_path / "away"
    write_warc(disk, OLD)
    build_collection(path, [])
    Collection.open(path).changed(archives=[str(disk)])
    index_as_recorded(path)
    disk.rename(away)
    build_index(path)
    assert hits(path) == [(TYPED, 1)]
    away.rename(disk)
    build_index(path)
    assert hits(path) == [(HOME, 1)]
