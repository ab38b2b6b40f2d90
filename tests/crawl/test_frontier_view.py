"""The one way to read a frontier from outside its engine."""

import sqlite3

import pytest

from heritrix_py.crawl.frontier.store import Frontier, FrontierView
from heritrix_py.errors import HeritrixError


def test_a_view_writes_only_temporary_tables_and_leaves_no_trace(tmp_path):
    path = tmp_path / "frontier.sqlite"
    Frontier(path).close()
    before = path.read_bytes()
    with FrontierView(path) as view:
        view.connection.executescript("CREATE TEMP TABLE notes (a); INSERT INTO notes VALUES (1)")
        with pytest.raises(sqlite3.DatabaseError, match="not authorized"):
            view.urls.release_leases()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_damage_past_the_first_page_is_one_line(tmp_path):
    path = tmp_path / "frontier.sqlite"
    Frontier(path).close()
    data = path.read_bytes()
    path.write_bytes(data[:4096].ljust(len(data), b"x"))
    with pytest.raises(HeritrixError, match="is damaged"), FrontierView(path) as view:
        view.fact("finished")
