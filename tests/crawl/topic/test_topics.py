import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.topic.description import describe
from heritrix_py.crawl.topic.pages import LinkWords, PageWords, published
from heritrix_py.crawl.topic.ranking import Ranker
from heritrix_py.crawl.topic.relevance import relevance
from heritrix_py.crawl.topic.store import TopicStore
from heritrix_py.errors import BadInput, HeritrixError


def topic(*settings):
    return describe(load_profile(None, [f"topic.{each}" for each in settings]).topic)


def ranker_on(connection):
    store = TopicStore(connection)
    return Ranker(topic("keywords=flood"), load_profile().topic, store), store


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_thesaurus_term_counts_for_more_than_its_relatives(tmp_path, encoding):
    (tmp_path / "t.txt").write_bytes("# football\r\nflood: crûe; storm surge\r\n".encode(encoding))
    floods = topic(f"thesaurus={tmp_path / 't.txt'}")
    assert relevance("Floods came", floods) > relevance("La crue", floods) > 0
    assert relevance("a storm surge", floods) > relevance("a football storm", floods) == 0


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.md", "no-extension"])
def test_a_file_is_an_example(tmp_path, name):
    (tmp_path / name).write_text("The river broke the levee, and the town was evacuated.")
    floods = topic(f"examples={tmp_path / name}")
    assert relevance("Levees along the river", floods) > 0.4
    assert relevance("The match was lost, and the coach left.", floods) == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["keywords=the"], "too short or too common"),
        (["examples=absent.html"], "a file that exists"),
        (["examples=http://"], "a whole URL"),
        (["examples=empty"], "cannot serve as an example"),
        (["examples=picture.png"], "cannot serve as an example"),
        (["thesaurus=empty"], "has no terms"),
        (["since=last week"], "a date"),
        (["since=2026-05", "until=2026-04"], "is after"),
        (["threshold=10"], "from 0 to 1"),
    ],
)
def test_a_bad_topic_is_refused(tmp_path, monkeypatch, settings, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(BadInput, match=message):
        topic(*settings)


@pytest.mark.parametrize(
    "markup",
    [
        '<meta content="2026-03-04" name="dc.date">',
        '<script>{"dateModified": "2027-01-01", "datePublished": "2026-03-04T10:00"}</script>',
        '<time class="x" datetime="2026-03-04">',
    ],
)
def test_finds_the_day_of_publication(markup):
    assert published(markup.encode()) == "20260304"


@pytest.fixture
def connection():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


def test_learns_which_anchors_pay_off_and_remembers_it(connection):
    ranker, store = ranker_on(connection)
    links = {f"http://a.test/{n}": LinkWords(("diary" if n % 2 else "advert",)) for n in range(20)}
    ranker.learn("http://a.test/", PageWords({}, links), 0.2, links, True)
    for n in range(10):
        ranker.learn(f"http://a.test/{n}", PageWords({}, {}), 0.8 if n % 2 else 0.0, [], False)
    store.save()
    resumed, _ = ranker_on(connection)
    resumed.rescore(links)
    assert set(resumed.leaders(5)) == {f"http://a.test/{n}" for n in range(11, 20, 2)}
    assert pickle.loads(pickle.dumps(resumed.yardstick)).of_phrase(("flood",)) > 0


def test_a_newer_format_is_refused(connection):
    ranker_on(connection)[1].save()
    connection.execute("UPDATE topic_notes SET value = '99' WHERE name = 'format'")
    with pytest.raises(HeritrixError, match="newer"):
        TopicStore(connection)


def test_a_crawl_without_a_topic_imports_none_of_this(site, tmp_path):
    site.add("/", "Hello")
    command = [sys.executable, "-X", "importtime", "-m", "heritrix_py", "crawl", site.url(), "--delay", "0"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "heritrix_py.crawl.engine" in imports
    assert "heritrix_py.crawl.topic" not in imports
