"""The views about one URL or capture: timeline, calendar, reader, comparison, provenance and jobs."""

import html
import re
import shutil
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.archive.collection import Collection
from indexer import build_index
from replay import create_app
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection, record
from tests.support.documents import pdf
from tests.support.work import answers, counted_work

SITE = "http://town.test"
FARES = f"{SITE}/fares"
TEXTS = {
    2020: "The ferry's fare is 5 pounds",
    2021: "The <b>ferry\u2019s</b> fare is 5&nbsp;pounds",
    2022: "The ferry's fare is 6 pounds &lt;script&gt; for puffins",
    2024: "The ferry's fare is 7 pounds",
}
WRAPPED = (
    "<title>Manual</title><div role=main><section><h1>Knots<a class=headerlink href=#k>¶</a></h1>"
    + "".join(
        f"<h2>Knot {n}<a class=headerlink href=#k>¶</a></h2><p>Take the <a href=/r><code>rope{n}</code></a>"
        f" in one hand, and pass its\nfree end round the post {n} times, then\npull it tight, {n}.</p>"
        for n in range(8)
    )
)


def at(view, **parameters):
    return f"/{view}?{urlencode(parameters)}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pages = [
        Page(FARES, f"<title>Fares</title><p>{text}</p><a href=/a/b/c>On</a>", f"{year}0601000000")
        for year, text in TEXTS.items()
    ]
    pages += [
        Page(FARES, "Down", "20230601000000", status=503),
        Page(f"{SITE}/a/b/c", "<title>Deep</title><p>More puffins", "20220601000000"),
        Page(f"{SITE}/manual", WRAPPED),
        Page(f"{SITE}/a/gone", "<p>Here", "20200601000000"),
        Page(f"{SITE}/a/gone", "Not found", "20210601000000", status=404),
        Page(f"{SITE}/a/orphan", "<p>Lost", revisit=True, fields=(("WARC-Truncated", "length"),)),
        Page(f"{SITE}/a/half", "<p>Hal", fields=(("WARC-Truncated", "length"),)),
        Page(f"{SITE}/z/last", "<p>Last"),
        Page(f"{SITE}/plan.pdf", pdf(["First words"], ["Second quay"]), content_type="application/pdf"),
        *(Page(f"{SITE}/a/daily", "<p>Calm", f"{1500 + n}0101000000") for n in range(450)),
    ]
    collection = build_collection(tmp_path_factory.mktemp("captures"), pages)
    build_index(collection.root)
    with Server(collection) as server:
        yield server


@pytest.fixture
def crawled(site, cli, tmp_path):
    site.add("/robots.txt", "User-agent: *\nDisallow: /staff\nAllow: /news\n", content_type="text/plain")
    site.add("/", "<a href=/news>News</a> <a href=/staff>Staff</a> <img src=/staff.png>")
    secrets = {"Set-Cookie": "id=hunter2", "X-Auth-Token": "hunter3", "X-Note": "<b>"}
    site.add("/news", "<p>News <a href=/later>Later</a>", headers=secrets)
    site.add("/later", "<p>Later")
    root = tmp_path / "kept here"
    assert (
        cli("crawl", site.url(), "--delay", "0", "--no-offsite", "--job", "town", "-c", root).returncode == 0
    )
    with Server(Collection.open(root)) as server:
        yield server, root


def test_the_timeline_marks_changes_of_meaning_and_matches(server):
    bar = server.get(at("bar", url=FARES, timestamp="2020", q="puffins")).text
    assert re.findall(r"<title>1 Jun (\d+)[^<]*changed", bar) == ["2022", "2024"]
    assert re.findall(r"<title>1 Jun (\d+)[^<]*matches", bar) == ["2022"]
    assert server.get(at("bar", url=FARES, timestamp="2020", q="ferry AND")).status == 200


def test_a_page_that_went_away_is_not_called_unchanged_and_leads_to_its_last_copy(server):
    bar = LexborHTMLParser(server.get(f"/web/2021/{SITE}/a/gone").text)
    assert bar.css_first(".legend").text(strip=True) == "1 error"
    assert bar.css_first(".note a").attrs["href"] == f"/web/20200601000000/{SITE}/a/gone"
    assert "as it was on 1 Jun 2022" in server.get(f"/web/20230601/{FARES}").text


def test_a_revisit_is_not_called_incomplete_for_lacking_its_payload(server):
    assert "Only part of this" in server.get(f"/web/2026/{SITE}/a/half").text
    orphan = server.get(f"/web/2026/{SITE}/a/orphan")
    assert (orphan.status, "Only part of this" in orphan.text) == (200, False)


def test_a_date_with_dashes_is_corrected_and_not_taken_for_a_site(server):
    answer = server.get(f"/web/2022-06-01/{FARES}")
    assert (answer.status, "/web/20220601/" in answer.text) == (400, True)


def test_a_long_history_has_few_ticks_and_a_calendar_for_each_year(server):
    assert server.get(at("bar", url=f"{SITE}/a/daily", timestamp=1700)).text.count('class="reach"') == 61
    page = server.get(at("captures", url=f"{SITE}/a/daily", year=1510)).text
    assert "1 Jan 1510: 1 capture" in page and "Page 3 of 3" in page


def test_a_prefix_lists_its_folders_however_full_they_are(server):
    assert re.findall(r'\*">(\w+/)</a></li>', server.get(f"/web/*/{SITE}/*").text) == ["a/", "z/"]


def test_versions_are_compared_word_by_word(server):
    page = server.get(at("compare", url=FARES, to="20220601", **{"from": "2020"})).text
    assert re.findall(r"<(ins|del)>([^<]*?)\s*<", page) == [
        ("del", "5"),
        ("ins", "6"),
        ("ins", "&lt;script&gt; for puffins"),
    ]
    assert (
        "The text is the same" in server.get(at("compare", url=FARES, to="20210601", **{"from": "2020"})).text
    )
    assert "503" in server.get(at("compare", url=FARES, to="20230601000000", **{"from": "2020"})).text
    assert "only one capture" in server.get(at("compare", url=f"{SITE}/z/last")).text


@pytest.mark.parametrize("view", ["read", "compare", "provenance"])
def test_a_bad_request_for_a_view_is_explained(server, view):
    assert server.get(f"/{view}").status == 400
    assert server.get(at(view, url=FARES, timestamp="soon", to="soon")).status == 400
    assert server.get(at(view, url=f"{SITE}/nowhere")).status == 404


def test_provenance_shows_the_rule_and_the_path_but_no_secret(crawled, site):
    server, root = crawled
    page = server.get(at("provenance", url=site.url("/news"))).text
    assert "<mark>Allow: /news</mark>" in page and "The seed" in page and "A link" in page
    assert next((root / "warcs").iterdir()).name in page and "&lt;b&gt;" in page and "User-Agent" in page
    assert "hunter" not in page and "kept here/" not in page


def test_provenance_tells_apart_records_that_were_given_one_id(tmp_path):
    def answered(path, year, mark):
        block = f"HTTP/1.1 200 OK\r\nServer: {mark}\r\n\r\n".encode()
        return record("response", SITE + path, block, year, record_id="<urn:uuid:reused>")

    records = [
        answered("/a", "2020", "ash"),
        answered("/b", "2020", "beech"),
        answered("/b", "2021", "cedar"),
    ]
    app = create_app(build_collection(tmp_path / "c", records).root)
    calendar = LexborHTMLParser(answers(app, [f"/web/*/{SITE}/b"])[0])
    later, earlier = answers(app, [link.attrs["href"] for link in calendar.css(".history .optional a")])
    assert b"<dd>cedar</dd>" in later
    assert b"<dd>beech</dd>" in earlier


def test_a_missing_page_says_why_and_a_report_names_no_folder(crawled, site):
    server, root = crawled
    assert "Disallow: /staff" in server.get(f"/web/2026/{site.url('/staff')}").text
    report = server.get(html.unescape(re.search(r'href="(/jobs/report[^"]+)', server.get("/jobs").text)[1]))
    assert "kept here" in next(root.glob("crawls/town/*/report.html")).read_text("utf-8")
    assert "-c COLLECTION" in report.text and "kept here" not in report.text
    assert report.headers["content-security-policy"].startswith("sandbox;")
    assert server.get(at("jobs/report", job="..", run="..")).status == 404


def with_earlier_runs(root, folder, runs):
    root = shutil.copytree(root, folder / str(runs))
    run = next(root.glob("crawls/town/*"))
    for year in range(runs):
        shutil.copytree(run, run.with_name(f"{1900 + year}0101000000"))
    return root


def test_a_missing_page_costs_no_more_after_many_runs(crawled, site, tmp_path):
    def cost(runs):
        root = with_earlier_runs(crawled[1], tmp_path, runs)
        return counted_work(root, [f"/web/2026/{site.url('/zebra')}"], [404])[0]

    assert cost(30).lines < 1.1 * cost(3).lines


def test_the_list_of_jobs_looks_into_only_the_latest_runs(crawled, tmp_path):
    few, many = (with_earlier_runs(crawled[1], tmp_path, runs) for runs in (6, 120))
    assert counted_work(many, ["/jobs"])[0].lines < 1.02 * counted_work(few, ["/jobs"])[0].lines

    def years(page):
        return [int(re.search(r"\d{4}", run.text())[0]) for run in LexborHTMLParser(page).css(".run-head h3")]

    latest, last_page = answers(create_app(many), ["/jobs", "/jobs?job=town&page=3"])
    assert years(latest)[1:] == [2019, 2018, 2017, 2016] and b"All runs" in latest
    assert years(last_page) == list(range(1920, 1899, -1)) and b"121 runs" in last_page
    assert b"All runs" not in answers(create_app(with_earlier_runs(crawled[1], tmp_path, 4)), ["/jobs"])[0]


@pytest.mark.parametrize(("seed", "name"), [("private.test/", "town"), ("a.test/town-clerk", "withheld-")])
def test_a_job_with_a_blocked_seed_keeps_its_name_unless_that_tells(crawled, cli, tmp_path, seed, name):
    root = with_earlier_runs(crawled[1], tmp_path, 7)
    (root / "crawls/town/19000101000000/seeds.txt").write_text(f"http://{seed}\n")
    cli("block", f"http://{seed}", "-c", root)
    assert (
        LexborHTMLParser(answers(create_app(root), ["/jobs"])[0])
        .css_first("#jobs h2")
        .text()
        .startswith(name)
    )


def test_a_blocked_url_looks_like_one_never_seen(crawled, site, cli):
    server, root = crawled
    report = at("jobs/report", job="town", run=next(root.glob("crawls/town/*")).name)
    assert site.url("/staff<") in server.get(report).text
    for path in ("/staff", "/news"):
        assert cli("block", site.url(path), "--reason", "Asked", "-c", root).returncode == 0
    unseen = server.get(f"/web/2026/{site.url('/zebra')}").text
    for name in ("staff", "news"):
        assert server.get(f"/web/2026/{site.url('/' + name)}").text.replace(f"/{name}", "/zebra") == unseen
    assert site.url("/news") not in server.get(at("provenance", url=site.url("/later"))).text
    page = server.get(report).text
    assert ("/staff<" in page, site.url("/staff.png") in page) == (False, True)


def test_the_reader_keeps_a_paragraph_whole_however_its_source_is_wrapped(server):
    page = LexborHTMLParser(server.get(at("read", url=f"{SITE}/manual")).text)
    assert page.css_first("article h1").text() == "Knots"
    assert len(page.css(".prose h2")) == 8
    paragraphs = [paragraph.text() for paragraph in page.css(".prose p")]
    assert [(text[:8], text[-2]) for text in paragraphs] == [("Take the", str(n)) for n in range(8)]


def test_a_query_follows_the_reader_through_pages_and_versions(server, browser):
    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{server.origin}/web/20200601000000/{FARES}#q=puffins")
        tab.get_by_role("link", name="Later match").click()
        expect(tab).to_have_url(re.compile(r"/20220601000000/.*/fares#q=puffins$"))
        tab.frame_locator("#page").get_by_role("link", name="On").click()
        expect(tab).to_have_url(re.compile(r"/a/b/c#q=puffins$"))
        expect(tab.locator("#bar")).to_contain_text("in 1 of 1")
        tab.get_by_role("button", name="Stop highlighting").click()
        expect(tab).to_have_url(re.compile(r"/a/b/c$"))
        tab.get_by_role("button", name="Cite").click()
        expect(tab.locator("#citation")).to_contain_text(f"“Deep”. {SITE}/a/b/c. Archived 1 Jun 2022")
        expect(tab.locator("#cited-address")).to_have_text(tab.url)

        tab.goto(f"{server.origin}/web/2026/{SITE}/plan.pdf#q=quay&page=2")
        expect(tab.locator(":target")).to_have_text("Page 2")
        expect(tab.locator(":target + div mark")).to_have_text("quay")


def test_jobs_show_progress_without_a_reload(site, browser, tmp_path):
    site.add("/", "".join(f"<a href=/{n}>Page</a>" for n in range(500)))
    collection = build_collection(tmp_path)
    command = [sys.executable, "-m", "heritrix_py", "crawl", site.url(), "--delay", "0.2", "-c", tmp_path]
    with Server(collection) as server, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{server.origin}/jobs")
        expect(tab.locator("#jobs")).to_contain_text("no crawl jobs")
        with subprocess.Popen([*command, "--no-offsite"], stderr=subprocess.DEVNULL) as crawl:
            try:
                expect(tab.locator(".running progress")).to_be_visible(timeout=60_000)
            finally:
                crawl.kill()
        expect(tab.locator(".state")).to_have_text("Interrupted", timeout=30_000)
