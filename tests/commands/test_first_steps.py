"""The slips of a new user, and what the commands say to do next."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.commands.crawl_display import ProgressDisplay
from heritrix_py.crawl.explaining.wording import rejected
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.reports.causes import cause_of
from heritrix_py.crawl.seeds import Selection, load_seed_rows
from heritrix_py.crawl.summary import Progress
from heritrix_py.crawl.topic.focus import TUNNEL_RULE
from heritrix_py.errors import BadInput
from heritrix_py.watch.revisiting import RULE_NAME
from tests.crawl.engine.crawling import links
from tests.support.archives import Page, build_collection


@pytest.fixture
def here(cli, tmp_path):
    """Runs a command in a folder of its own, with the default collection."""
    return lambda *arguments: cli(*arguments, cwd=tmp_path)


def offered(text, lead):
    """The arguments of the command that a message offers."""
    return shlex.split(text.partition(f"{lead}: heritrix-py ")[2].splitlines()[0])


@pytest.mark.parametrize("name", ["seeds.txt", "My List.XLSX", "./lists/a.csv", "mine"])
def test_a_file_is_not_taken_for_a_host(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").touch()
    with pytest.raises(BadInput, match="--seeds"):
        load_seed_rows([name])


def test_a_host_may_share_a_name_with_a_folder_or_lead_to_a_text_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h.test").mkdir()
    assert load_seed_rows(["h.test", "h.test/a.txt"]).urls == ["https://h.test/", "https://h.test/a.txt"]


def test_where_warns_of_a_value_that_it_nearly_matches(tmp_path):
    rows = [
        "URL,Kind",
        "http://a.test/,Tools",
        "http://b.test/,Tools.",
        "http://c.test/,\uff34ools",
        "d.test,Toys",
    ]
    (tmp_path / "s.csv").write_text("\n".join(rows), "utf-8")
    seeds = load_seed_rows([], [tmp_path / "s.csv"], Selection(where=("kind=tools",)))
    assert seeds.urls == ["http://a.test/", "http://c.test/"]
    (warning,) = seeds.warnings()
    assert '"Tools."' in warning


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--set", "max_pages=3"], 2, "limits.max_pages"),
        (["--example", "none.pdf"], 2, "--example must be a URL"),
        (["--connections", "65"], 2, "whole number from 1 to 64"),
        (["--max-pages", "many"], 2, "whole number from 1 up"),
        (["--delay", "soon"], 2, "250ms"),
        (["--delay", "250ms", "--profile", "topic"], 0, "none is given"),
    ],
)
def test_a_dry_run_checks_more_than_the_seeds(here, site, tmp_path, arguments, status, words):
    done = here("crawl", site.url(), "--dry-run", *arguments)
    assert (done.returncode, words in done.stderr) == (status, True)
    assert (site.paths, list(tmp_path.iterdir())) == ([], [])


def test_the_offer_to_go_on_allows_for_a_download_far_past_the_byte_limit(here, site):
    site.add("/", links("/a") + "x" * 50_000)
    site.add("/a", "<p>one")
    first = here("crawl", site.url(), "--delay", "1ms", "--set", "limits.max_bytes=5 kB")
    assert "/a" not in site.paths
    here(*offered(first.stderr, "twice as far"))
    assert "/a" in site.paths


def test_no_index_is_offered_for_a_mistyped_seed(here, site):
    done = here("crawl", site.url("/dosc/"), "--delay=0")
    assert ("status 404" in done.stderr, "searchable" in done.stderr) == (True, False)


def test_a_crawl_from_within_a_collection_says_that_it_makes_another(here, site):
    site.add("/", "<p>one")
    assert "inside" not in here("crawl", site.url(), "--delay=0", "-c", ".").stderr
    assert "is a separate collection inside" in here("crawl", site.url(), "--delay=0").stderr


def test_a_resume_names_the_settings_that_changed(here, site):
    site.add("/", "<p>one")
    here("crawl", site.url(), "--delay=0", "--no-offsite", "--set", "limits.min_free_space=900 TB")
    resumed = here("crawl", site.url(), "--delay=0")
    assert "under changed settings (scope.offsite, limits.min_free_space)" in resumed.stderr


def test_the_commands_that_a_crawl_offers_work(here, site, tmp_path):
    site.add("/", links("/a", "/b"))
    site.add("/a", "<p>one")
    site.add("/b", "<p>two")
    first = here("crawl", site.url(), "--delay", "1ms", "--max-pages", "2")
    assert str(tmp_path) not in first.stdout
    assert "what changed" not in first.stderr
    assert "(3 pages" in here(*offered(first.stderr, "twice as far")).stdout
    site.add("/a", "<p>three")
    second = here("crawl", site.url(), "--delay", "0")
    assert site.url("/a") in here(*offered(second.stderr, "what changed")).stdout
    assert (tmp_path / here("status").stdout.partition("Report: ")[2].strip()).is_file()

    assert "holds CSV" in here("frontier", "-o", "urls.xlsx").stderr
    listed = json.loads(here("frontier", "--json", "-o", "-").stdout)["urls"]
    assert {row["url"]: row["status"] for row in listed}[site.url("/b")] == 200
    warc = next((tmp_path / "collection" / "warcs").iterdir())
    assert here("frontier", "-o", warc).returncode == 2
    assert here("frontier", "-o", warc, "--force").returncode == 2
    assert warc.read_bytes().startswith(b"\x1f\x8b")
    notes = tmp_path / "notes.csv"
    notes.write_text("mine")
    assert "--force" in here("frontier", "-o", notes).stderr and notes.read_text() == "mine"
    for options in (["--force"], ["--json"], []):
        assert here("frontier", "-o", notes, *options).returncode == 0
    assert notes.read_text("utf-8-sig").startswith("url,state,")


def test_block_and_get_say_when_they_did_not_do_what_was_meant(cli, tmp_path):
    root = build_collection(tmp_path, [Page("http://h.test/a", "text", "2024")]).root
    described = json.loads(cli("get", "h.test/a", "--json", "-c", root).stdout)
    assert (described["url"], described["timestamp"][:4], described["status"]) == (
        "http://h.test/a",
        "2024",
        200,
    )
    assert "Warning" not in cli("block", "h.test/a", "-c", root).stderr
    assert "is blocked" in cli("get", "h.test/a", "-c", root).stderr
    assert "--undo 1" in cli("block", "1", "-c", root).stderr
    again = cli("block", "h.test/a", "-c", root)
    assert "hides no further capture" in again.stderr
    assert "Block 1 covers the same" in cli(*offered(again.stderr, "To lift it")).stderr


def test_progress_says_that_a_crawl_is_paused_or_stopping(monkeypatch, capfd):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    display, progress = ProgressDisplay(lambda: True), Progress(2, 3, 4000, 5, 0, 0, 0, 0, 1.0)
    display.show(progress)
    assert "5 queued, paused" in capfd.readouterr().err
    display.show_stopping()
    display.show(progress)
    assert capfd.readouterr().err.strip().endswith("cancel the requests in flight.")


def test_the_rules_of_watches_and_topics_have_words():
    assert "--max-rest" in rejected(RULE_NAME).advice
    assert "off-topic" in rejected(TUNNEL_RULE).reason
    assert cause_of(State.REJECTED, None, RULE_NAME, None) == "resting"


@pytest.mark.timeout(60)
@pytest.mark.parametrize("has_warcs", [False, True], ids=["after-the-crawl", "before-it"])
def test_a_long_update_of_the_capture_index_is_shown(has_warcs, site, tmp_path):
    site.add("/", "Hello")
    collection = (
        build_collection(tmp_path, [Page("http://h.test/", "a")])
        if has_warcs
        else Collection.create(tmp_path)
    )
    screen, terminal = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "heritrix_py", "crawl", site.url(), "--delay=0", "-c", tmp_path]
    with ExitStack() as stack, collection.lock("captures"):
        stack.callback(os.close, screen)
        stack.callback(os.close, terminal)
        crawl = stack.enter_context(subprocess.Popen(command, stdout=terminal, stderr=terminal))
        shown = b""
        while b"Updating the capture index" not in shown:
            shown += os.read(screen, 4096)
        assert bool(site.log) != has_warcs
    assert crawl.returncode == 0
