"""The closing summary and report.html, from whole crawls."""

import json
import shlex
import ssl
import sys
from pathlib import Path

import trustme

from heritrix_py.commands.crawl_display import ProgressDisplay
from heritrix_py.crawl.summary import Progress
from tests.crawl.engine.crawling import QUICK, links


def causes(shortfall):
    return {cause["cause"]: cause["pages"] for cause in shortfall["causes"]}


def add_pages(site, **pages):
    site.add("/", links(*pages))
    for name, body in pages.items():
        site.add(f"/{name}", body)


def test_every_page_that_needs_a_missing_thing_is_counted(crawler, site):
    styled = '<link rel="stylesheet" href="old.css">'
    add_pages(site, a=styled, b=styled + '<img src="gone.png">', c='<iframe src="frame"></iframe>', d="whole")
    site.add("/old.css", status=301, headers={"Location": "/one.css"})
    site.add("/one.css", '@import "two.css";', "text/css")
    site.add("/two.css", '@import "one.css"; p { background: url(gone.png) }', "text/css")
    site.add("/frame", '<img src="gone.png">')
    summary = crawler.run(site.url())
    assert summary["missing_requisites"]["pages"] == 3
    assert causes(summary["missing_requisites"]) == {"not_found": 3}
    assert summary["missing_requisites"]["causes"][0]["example"] == site.url("/gone.png")
    assert summary["uncaptured_video"]["pages"] == 0


def test_each_cause_is_named_with_its_setting(crawler, site):
    images = ["private/a.png", "http://cdn.invalid/a.png", "big.png", "loop.png", "busy.png", "ad.png"]
    add_pages(site, **{f"p{n}": f'<img src="{url}">' for n, url in enumerate(images)})
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    site.add("/big.png", b"x" * 50_000, "image/png")
    site.add("/loop.png", status=302, headers={"Location": "/loop.png"})
    site.add("/busy.png", status=500)
    settings = ["--set", "fetch.max_size=10 kB", "--set", "scope.exclude=['/ad']"]
    missing = crawler.run(site.url(), "--no-offsite", *settings)["missing_requisites"]
    assert causes(missing) == {"robots": 1, "offsite": 1, "size_limit": 1, "failed": 2, "excluded": 1}
    remedies = {cause["cause"]: cause["remedy"] for cause in missing["causes"]}
    assert "fetch.max_size" in remedies["size_limit"]
    assert "--patch" in remedies["failed"]


def test_an_image_that_was_first_found_as_a_link_counts(crawler, site):
    site.add("/", links("http://cdn.invalid/a.jpg", "page"))
    site.add("/page", '<img src="http://cdn.invalid/a.jpg">')
    assert crawler.run(site.url(), "--no-offsite")["missing_requisites"]["pages"] == 1


def test_video_is_counted_apart(crawler, site, cli):
    add_pages(
        site,
        whole='<video src="here.mp4"></video>',
        gone='<audio><source src="tune"></audio>',
        stream='<video src="live.m3u8"></video>',
        player='<iframe src="http://tube.invalid/videos/embed/1"></iframe>',
    )
    site.add("/here.mp4", b"film", "video/mp4")
    site.add("/live.m3u8", "#EXTM3U\n1.ts\n", "application/vnd.apple.mpegurl")
    summary = crawler.run(site.url(), "--no-offsite")
    assert causes(summary["uncaptured_video"]) == {"stream": 2, "not_found": 1}
    assert summary["missing_requisites"]["pages"] == 0
    shown = cli("crawl", "-c", crawler.folder, *QUICK, "--no-offsite", site.url()).stdout
    assert "3 pages with uncaptured video" in shown
    assert "report.html" in shown


def test_wrong_guesses_are_not_faults(crawler, site):
    site.add("/", '<script>load("/img/guess.png")</script>')
    summary = crawler.run(site.url())
    assert "/img/guess.png" in site.paths
    assert summary["missing_requisites"]["pages"] == 0
    assert "guess.png" not in Path(summary["report"]).read_text("utf-8")


def test_a_recrawl_says_what_was_unchanged_and_still_finds_gaps(crawler, site):
    add_pages(site, a='<img src="gone.png">' + "text " * 500)
    assert crawler.run(site.url())["unchanged"] == 0
    summary = crawler.run(site.url())
    assert summary["unchanged"] == len(crawler.records("revisit")) > 0
    assert summary["missing_requisites"]["pages"] == 1


def test_the_report_shows_faults_as_text_and_fits_a_phone(crawler, site, browser):
    many = [f"gone{n}" for n in range(120)]
    add_pages(site, a=links("moved"), b=links("moved", "x<b>", "/r/r/r/r/r/r/r/r/r/"), c=links(*many))
    site.add("/moved", status=301, headers={"Location": "/gone0"})
    site.add("/robots.txt", "User-agent: *\nDisallow: /x<b>", "text/plain")
    summary = crawler.run(
        site.url(),
        "--set",
        'hosts."127.0.0.1".fetch.username=me',
        "--set",
        'hosts."127.0.0.1".fetch.password=hunter2',
    )
    report = Path(summary["report"])
    assert "hunter2" not in report.read_text("utf-8")
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page = context.new_page()
        page.set_content(report.read_text("utf-8"))
        assert "/x<b>" in page.inner_text("#left-out-by-robots\\.txt")
        assert "trap-looping-path" in page.inner_text("#left-out-by-scope")
        assert "Only 100 of 120" in page.inner_text("#broken-links")
        page.click("#broken-links summary")
        assert site.url("/c") in page.inner_text("#broken-links")
        assert page.locator("script, [src]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_broken_link_lists_its_referrers(crawler, site):
    add_pages(site, one=links("moved"), two=links("moved"), three=links("moved"))
    site.add("/moved", status=301, headers={"Location": "/gone"})
    report = Path(crawler.run(site.url())["report"]).read_text("utf-8")
    broken = report.partition('id="broken-links"')[2]
    assert all(site.url(path) in broken for path in ("/gone", "/one", "/two", "/three"))
    assert "a guess from a script: 1." in report  # The site has no robots.txt.


def test_progress_is_redrawn_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    ProgressDisplay().show(Progress(2, 3, 4000, 5, 0, 0, 0, 0, 1.0))
    assert "3 captured (2 pages, 4.0 kB), 5 queued" in capsys.readouterr().err


def test_each_remedy_mends_its_own_cause(crawler, site):
    add_pages(site, a='<img src="private.png">', b='<img src="big.png">')
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    site.add("/private.png", b"x", "image/png")
    site.add("/big.png", b"x" * 50_000, "image/png")
    first = crawler.run(site.url(), "--job", "j", "--set", "fetch.max_size=10 kB")["missing_requisites"]
    remedy = next(cause["remedy"] for cause in first["causes"] if cause["cause"] == "robots")
    pasted = crawler.cli(*shlex.split(remedy.partition("heritrix-py ")[2]), "--json")
    second = json.loads(pasted.stdout)
    assert causes(second["missing_requisites"]) == {"size_limit": 1}
    third = crawler.run("--job", "j", "--patch", "--set", "fetch.max_size=1 MB")
    assert third["missing_requisites"]["pages"] == 0


def test_the_command_that_tries_failures_again_is_offered(crawler, site):
    site.add("/", links("busy"))
    site.add("/busy", status=503)
    done = crawler.cli("crawl", site.url(), "-c", crawler.folder, *QUICK, "--set", "politeness.retries=0")
    site.add("/busy", "back")
    offer = done.stderr.partition("To try again what failed: heritrix-py ")[2].partition("\n")[0]
    patched = crawler.cli(*shlex.split(offer))
    assert crawler.frontier(site.url("/busy"))["status"] == 200
    assert "To try again" not in patched.stderr


def test_a_host_that_a_setting_rules_out_gets_that_setting_as_its_remedy(crawler, site, make_site):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    images = [other.url("/i.png") for other in (make_site(host="127.0.0.2"), make_site(tls=context))]
    site.add("/", "".join(f'<img src="{image}">' for image in images))
    missing = crawler.run(site.url())["missing_requisites"]
    assert causes(missing) == {"private": 1, "certificate": 1}
    for cause in missing["causes"]:
        crawler.cli(*shlex.split(cause["remedy"].partition("heritrix-py ")[2]))
    assert set(images) <= set(crawler.responses())


def test_a_document_that_was_cut_short_is_in_the_summary(crawler, site):
    site.add("/", '<a href="big.pdf">report</a>')
    site.add("/big.pdf", b"%PDF-1.4" + bytes(50_000), "application/pdf")
    done = crawler.cli(
        "crawl", site.url(), "-c", crawler.folder, "--delay=0", "--set", "fetch.max_size=10 kB"
    )
    assert "1 URL stored only in part" in done.stdout
    assert f"For example {site.url('/big.pdf')}" in done.stdout
    assert "Raise fetch.max_size" in done.stdout
    report = (crawler.runs[0] / "report.html").read_text()
    assert "big.pdf" in report.partition('id="cut-short"')[2].partition("</section>")[0]


def test_a_report_that_a_kill_prevented_is_written_by_the_next_crawl(crawler, site):
    site.add("/", '<a href="gone.html">gone</a>')
    command = ("crawl", site.url(), "-c", crawler.folder, "--delay=0")
    crawler.cli(*command)
    report = crawler.runs[0] / "report.html"
    report.unlink()
    site.add("/", "No links now")

    crawler.cli(*command)

    assert "gone.html" in report.read_text()
