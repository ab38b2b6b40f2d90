"""The `changes` command and view, on real crawls."""

import json

import pytest

from heritrix_py.archive.collection import Collection
from tests.crawl.engine.crawling import Crawler, links
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection
from tests.support.in_process import run_program
from tests.support.sites import Reply


@pytest.fixture
def cli():
    return run_program


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "collection"


@pytest.fixture
def crawl(cli, folder, site):
    def run(*options):
        done = cli(
            "crawl", "-c", folder, site.url(), "--delay", "0", "--set", "politeness.retries=0", *options
        )
        assert done.returncode in (0, 1), done.stderr

    return run


@pytest.fixture
def changes(cli, folder):
    def run(*options):
        done = cli("changes", "-c", folder, "--json", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def kinds(report):
    return {change["url"].rpartition("/")[2]: change["kind"] for change in report["changes"]}


def test_two_runs_in_json_the_terminal_and_the_browser(cli, site, folder, crawl, changes):
    site.add("/", links("dose", "old", "failing", "unlinked"))
    for path in ("/old", "/failing", "/unlinked", "/fresh"):
        site.add(path, f"<title>{path}</title>Text")
    site.add("/dose", "Take 5 mg &lt;b&gt;")
    crawl()
    assert changes()["changes"] == []
    site.add("/", links("dose", "old", "failing", "fresh"))
    site.add("/dose", "Take 50 mg &lt;b&gt;")
    site.add("/failing", "Sorry", status=500)
    site.remove("/old")
    crawl("--new")
    report = changes()
    assert (kinds(report), report["unreached"]) == ({"dose": "changed", "old": "gone", "fresh": "new"}, 2)
    assert "Take [-5-] {+50+} mg" in cli("changes", "-c", folder).stdout
    with Server(Collection.open(folder)) as server:
        page = server.get("/changes").text
        assert "<ins>50 </ins>mg &lt;b&gt;" in page
        assert "<ins>" not in server.get("/changes?kind=gone").text
        assert server.get("/changes?from=never").status == 400
        assert cli("block", "-c", folder, site.url("/dose")).returncode == 0
        assert "/dose" not in server.get("/changes").text
    assert "dose" not in kinds(changes())

    site.add("/failing", "Other words")
    assert cli("crawl", "-c", folder, "--patch", "--job", report["job"]).returncode == 0
    patched = changes()
    assert (patched["before"], kinds(patched)["failing"]) == (report["before"], "changed")


def test_an_outage_is_reported_once_and_makes_nothing_gone_or_new(cli, site, folder, crawl, changes):
    def findings():
        report = changes()
        assert report["changes"] == []
        return [(finding["kind"], finding["is_new"]) for finding in report["findings"]]

    pages = {"/": links("a"), "/a": "Text"}

    def up(visit):
        return Reply(pages.get(visit.path, ""), 200 if visit.path in pages else 404)

    site.fallback = up
    crawl()
    site.fallback = lambda visit: Reply("Sorry", 503)
    crawl("--new")
    assert findings() == [("down", True)]
    site.fallback = lambda visit: None
    crawl("--new")
    assert findings() == [("down", False)]
    site.fallback = up
    crawl("--new")
    assert findings() == [("recovered", True)]
    first, second, *_ = (run.name for run in Crawler(cli, folder).runs)
    assert changes("--from", first)["unchanged"] == 2
    assert changes("--to", second)["unreached"] == 2


def test_the_later_runs_rules_apply_to_both_and_options_replace_them(site, crawl, changes):
    site.add("/", "<p>Visitors: 1<p>Dose")
    crawl()
    site.add("/", "<p>Visitors: 2<p>Dose")
    crawl("--new", "--set", f"hosts.{site.host}.changes.ignore=Visitors.*")
    assert kinds(changes()) == {}
    assert kinds(changes("--ignore", "")) == {"": "changed"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "no crawl jobs"),
        (["--job", "absent"], "no job"),
        (["--from", "2026", "--to", "2025"], "earlier --from"),
        (["--from", "2020", "--selector", "p["], "CSS selector"),
        (["--from", "2020", "--ignore", "("], "regular expression"),
        (["--from", "2020", "--threshold", "0"], "whole number"),
    ],
)
def test_bad_input_names_its_cause(cli, folder, options, cause):
    build_collection(folder, [Page("http://example.org/", "Text")])
    done = cli("changes", "-c", folder, *options)
    assert done.returncode == 2
    assert cause in done.stderr


def test_the_compare_view_and_its_marks_agree_with_the_command(folder, changes):
    url = "http://example.org/"
    bodies = {"2024": "It's 5 <img alt=a>", "2025": "It&rsquo;s 5 <img alt=b>", "2026": "It's 6"}
    collection = build_collection(folder, [Page(url, body, year) for year, body in bodies.items()])
    assert kinds(changes("--from", "2024", "--to", "2025")) == {}
    assert kinds(changes("--from", "2025", "--to", "2026")) == {"": "changed"}
    with Server(collection) as server:
        assert "text is the same" in server.get(f"/compare?url={url}&from=2024&to=2025").text
        page = server.get(f"/compare?url={url}&from=2025&to=2026").text
    assert "<ins>6" in page
    assert page.count("· changed") == 2  # the last capture, in each of the two lists
