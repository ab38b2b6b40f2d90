"""The `changes` command and view, on real crawls."""

import json

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.jobs import job_names
from heritrix_py.errors import BadInput
from heritrix_py.watch.changes.comparing import find_changes
from heritrix_py.watch.changes.pages import MOST_VERSIONS_TRIED
from heritrix_py.watch.changes.rounds import rounds_of
from heritrix_py.watch.changes.texts import Texts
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
    printed = cli("changes", "-c", folder).stdout
    assert "Take [-5-] {+50+} mg" in printed and "· /fresh\n         {+Text+}" in printed
    with Server(Collection.open(folder)) as server:
        page = server.get("/changes").text
        assert "<ins>50 </ins>mg &lt;b&gt;" in page
        assert "<ins>" not in server.get("/changes?kind=gone").text
        refused = server.get("/changes?from=never")
        assert refused.status == 400 and "Compare dates" in refused.text
        assert "<ins>50 " in server.get(f"/changes?from={report['after']}&to={report['before']}").text
        assert cli("block", "-c", folder, site.url("/dose")).returncode == 0
        assert "/dose" not in server.get("/changes").text
    assert "dose" not in kinds(changes())

    site.add("/failing", "Other words")
    assert cli("crawl", "-c", folder, "--patch", "--job", report["job"]).returncode == 0
    patched = changes()
    assert (patched["before"], kinds(patched)["failing"]) == (report["before"], "changed")


def test_damage_that_the_command_is_the_first_to_meet_is_reported(cli, site, folder, crawl):
    site.add("/", "Text")
    crawl()
    (warc,) = (folder / "warcs").iterdir()
    warc.with_name("cut.warc.gz").write_bytes(warc.read_bytes()[:-20])
    assert "cut.warc.gz: damaged record at offset" in cli("changes", "-c", folder).stderr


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


@pytest.mark.usefixtures("chromium")
def test_pages_that_a_browser_showed_are_compared_as_it_showed_them(site, folder, crawl, changes):
    page = "<p><script>fetch('/dose').then(r => r.json()).then(n => document.body.append(`${n} mg`))</script>"
    tag = {"ETag": '"1"'}
    site.handle("/", lambda visit: Reply(page, 304 if visit.headers["If-None-Match"] else 200, headers=tag))

    def changed_words(dose, *options):
        site.add("/dose", dose, "application/json")
        crawl("--new", *options)
        report = changes()
        pieces = [piece for change in report["changes"] for piece in change["differences"]]
        return [piece["text"].strip() for piece in pieces if piece["kind"] != "same"], report

    changed_words("5", "--browser")
    words, report = changed_words("50", "--browser")
    assert words == ["5", "50"]
    with Server(Collection.open(folder)) as server:
        pair = f"from={report['changes'][0]['before']}&to={report['changes'][0]['after']}"
        assert "<ins>50" in server.get(f"/compare?url={site.url()}&{pair}").text
    words, report = changed_words("60")
    assert (words, [finding["kind"] for finding in report["findings"]]) == ([], ["uncompared"])
    assert changed_words("60", "--browser")[0] == ["50", "60"]


def test_a_comparison_leaves_a_long_job_s_old_runs_unread(site, folder, crawl, changes):
    site.add("/a", status=301, headers={"Location": "/a/"})
    site.add("/a/", "Text")
    for number in range(MOST_VERSIONS_TRIED + 3):
        site.add("/", f"Edition {number}" + links("a"))
        crawl("--new", "--job", "news")
    first = min(folder.glob("crawls/news/*/frontier.sqlite"))
    first.write_text("Reading this would be an error.")
    assert kinds(changes("--job", "news")) == {"": "changed"}


def test_dates_with_a_job_cover_only_what_that_job_captured(site, folder, crawl, changes):
    build_collection(folder, [Page(site.url(), "Older", "2024"), Page(site.url("/other"), "Text", "2025")])
    site.add("/", "Text")
    crawl("--job", "news")
    assert kinds(changes("--from", "2024")) == {"": "changed", "other": "new"}
    assert kinds(changes("--from", "2024", "--job", "news")) == {"": "new"}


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
        (["--from", "2026", "--to", "2025"], "an earlier date"),
        (["--from", "2020", "--selector", "p["], "--selector must be a CSS selector"),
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


def test_another_job_s_capture_of_a_page_opens_no_old_run(site, folder, crawl, changes):
    site.add("/", "Text")
    crawl("--job", "news")
    old = folder / "crawls/news/20200101000000"
    old.mkdir()
    (old / "seeds.txt").write_text(site.url())
    (old / "frontier.sqlite").write_text("Reading this would be an error.")
    site.add("/", "Seen by another job")
    crawl("--job", "other")
    site.add("/", "Text")
    crawl("--job", "news", "--set", "warc.prefix=own")
    assert changes("--job", "news")["unchanged"] == 1


def test_a_limit_on_captures_holds_for_a_jobs_runs_too(site, folder, crawl):
    site.add("/", links("a", "b"))
    site.fallback = lambda visit: Reply(visit.path)
    for _ in range(3):
        crawl()
    collection = Collection.open(folder)
    (job,) = job_names(collection)
    first = rounds_of(collection, job)[0]
    texts, size = Texts(CaptureIndex(collection)), len(first.urls())
    for start, runs_counted in [(None, 1), (first.name, 2), ("2020", 3)]:
        most = runs_counted * size
        assert find_changes(collection, texts, job, start, most_captures=most).job == job
        with pytest.raises(BadInput, match=f"over {most - 1} captures"):
            find_changes(collection, texts, job, start, most_captures=most - 1)
