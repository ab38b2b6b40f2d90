"""What each release stored must open whole and carry on. What a later one stores must be left alone."""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version

import pytest

from tests.project.stored import CHARTS, HARVEST, ORIGIN, RELEASES, TABLE, ferry, fill, through, tides, watch

TIDES = f"{ORIGIN}/news/tides"
RESUME = ["crawl", f"{ORIGIN}/charts/", "--job", "charts"]
every_release = pytest.mark.parametrize("release", sorted(path.name[:-7] for path in RELEASES.iterdir()))


@pytest.fixture
def release():
    """Unless a test names others: the present one, which must have its file too."""
    return version("heritrix-py")


@pytest.fixture
def run(release, tmp_path, cli, site):
    """Unpack a release's collection, and run commands on it."""
    with tarfile.open(RELEASES / f"{release}.tar.xz") as packed:
        # Before Python 3.11.4 there are no filters. Later ones warn unless they are given one.
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(tmp_path)
    fill(site)

    def run(*arguments, status=0):
        done = cli(*arguments, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done

    return run


def found(run, query):
    return [hit["url"] for hit in run("search", query, "--json")["hits"]]


@every_release
def test_its_captures_index_and_blocks_open(run):
    (old,) = run("search", '"four metres"', "--json")["hits"]
    assert run("get", TIDES, "--at", old["timestamp"]).stdout == tides("four")
    assert run("get", TIDES).stdout == tides("five")
    assert "News of the harbour" in run("get", f"{ORIGIN}/news/").stdout  # a revisit
    assert TIDES in found(run, "almanac")  # an incoming anchor
    assert found(run, "confidential") == []
    changes = run("changes", "--job", "news", "--json")["changes"]
    assert [(change["url"], change["kind"]) for change in changes] == [(TIDES, "changed")]


@every_release
def test_its_counts_and_ranks_are_the_same_once_its_index_is_upgraded(run, tmp_path):
    def described():
        text_index = run("stats", "--json")["text_index"]
        tops = [run("links", "--top", what, "--json")[what] for what in ("pages", "hosts")]
        return [text_index[name] for name in ("urls", "versions", "captures", "without_text")], *tops

    for unread in tmp_path.glob("collection/warcs/**/*.open"):
        unread.unlink()
    before = described()
    assert all(before)
    assert run("index", "--json")["new_captures"] == 0
    assert described() == before


@every_release
def test_its_killed_crawl_resumes_and_its_index_grows(run, site, tmp_path):
    run(*RESUME, *through(site))
    pages = [visit for visit in site.log if not visit.path.endswith("/robots.txt")]
    assert [visit.path for visit in pages] == CHARTS[3:]
    assert {visit.headers["Cookie"] for visit in pages} == {"berth=7"}
    assert len(list((tmp_path / "collection/crawls/charts").iterdir())) == 1
    run("verify")
    run("audit")
    assert run("index", "--json")["new_versions"] == 1 + len(CHARTS)
    assert sorted(found(run, "soundings")) == CHARTS
    assert TIDES in found(run, "almanac")


@every_release
def test_its_watch_delivers_what_waited_and_remembers_its_pages(run, site, tmp_path):
    site.add("/hook", "Taken")
    site.add(f"{ORIGIN}/ferry/", ferry("noon"))
    run(*watch(site, tmp_path))
    notices = "".join(json.loads(visit.body)["message"] for visit in site.log if visit.path == "/hook")
    assert re.findall(r"\[-(\w+)-\] \{\+(\w+)\+\}", notices) == [("nine", "ten"), ("ten", "noon")]


@every_release
def test_its_harvest_knows_what_it_has_saved(run, site, tmp_path):
    run(*HARVEST, *through(site))
    assert json.loads((tmp_path / "documents/manifest.jsonl").read_text())["change"] == "unchanged"
    assert (tmp_path / "documents/heights.csv").read_bytes() == TABLE


def mark_as_newer(path):
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        text, count = re.subn(r'(format"? ?[:=] ?)\d+', r"\g<1>99", path.read_text(), count=1)
        assert count, f"{path} states no format"
        path.write_text(text)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("collection/collection.toml", "index"),
        ("collection/index/captures.sqlite", "index"),
        ("collection/index/text/editions.json", "index"),
        ("collection/state/blocks.json", "search"),
        ("collection/state/watch.sqlite", "watch"),
        ("collection/state/harvests/*.json", "harvest"),
        ("documents/manifest.jsonl", "harvest"),
        ("collection/state/cookies/charts-*.sqlite", "resume"),
        ("collection/crawls/charts/*/frontier.sqlite", "resume"),
        ("collection/crawls/charts/*/control.sqlite", "resume"),
        ("collection/crawls/charts/*/profile.toml", "resume as saved"),
    ],
)
def test_a_newer_format_is_refused_and_left_untouched(run, site, tmp_path, cli, file, command):
    (path,) = tmp_path.glob(file)
    mark_as_newer(path)
    before = path.read_bytes()
    arguments = {
        "index": ["index", "--rebuild"],
        "search": ["search", "tide"],
        "watch": watch(site, tmp_path),
        "harvest": [*HARVEST, *through(site)],
        "resume": [*RESUME, *through(site)],
        "resume as saved": ["crawl", "--job", "charts", *through(site)],
    }[command]
    done = cli(*arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert re.search(r"newer|Upgrade", done.stderr), done.stderr
    assert path.read_bytes() == before
    assert site.log == []
