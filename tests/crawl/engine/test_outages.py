"""Sites that go down, ask us to wait, or shut us out in the middle of a crawl."""

import json
import shutil
import subprocess
import sys
import threading
import time
from itertools import count

import pytest

from tests.crawl.engine.crawling import QUICK, gaps, in_turn, links, wait_until
from tests.support.sites import Reply

CHECK = "<title>Just a moment...</title><p>Checking your browser."


class Pages:
    """A home page that links to `size` others. While `trouble` gives a reply, that is the answer."""

    def __init__(self, site, size=30):
        self.site, self.size, self.served = site, size, set()
        self.trouble = lambda visit: False
        site.fallback = self.answer

    def answer(self, visit):
        if (reply := self.trouble(visit)) is not False:
            return reply
        if visit.path == "/robots.txt":
            return Reply(status=404)
        self.served.add(visit.path)
        return Reply(links(*range(self.size)) if visit.path == "/" else f"<h1>Page {visit.path}</h1>")

    def fail_after(self, requests, reply, seconds=1e9):
        began = []

        def trouble(visit):
            if len(self.site.log) <= requests:
                return False
            began[:] = began or [visit.time]
            if visit.time - began[0] >= seconds:
                return False
            return reply(visit) if callable(reply) else reply

        self.trouble = trouble

    def mend(self):
        self.trouble = lambda visit: False

    @property
    def is_whole(self):
        return len(self.served) == self.size + 1


@pytest.fixture
def pages(site):
    return Pages(site)


def crawl(crawler, *arguments):
    return crawler.cli("crawl", "-c", crawler.folder, *QUICK, *arguments)


def last_run(crawler):
    return json.loads(crawler.cli("status", "-c", crawler.folder, "--json").stdout)["jobs"][0]["runs"][-1]


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=500), Reply(status=429), None])
@pytest.mark.parametrize("requests", [5, 31], ids=["early", "at the last page"])
def test_an_outage_longer_than_all_retries_loses_nothing(crawler, site, pages, reply, requests):
    pages.fail_after(requests, reply, seconds=0.6)
    summary = crawler.run(site.url())
    assert (summary["ending"], summary["statuses"]) == ("finished", {"200": 31, "404": 1})
    assert len(site.log) < 32 + 20


def test_a_site_that_refuses_connections_is_awaited_while_others_go_on(crawler, make_site):
    site, other = make_site(), make_site()
    pages, others, back = Pages(site), Pages(other), []

    def go_down():
        site.stop()
        wait_until(lambda: others.is_whole)
        time.sleep(0.5)
        back.append(Pages(make_site(port=site.port)))

    outage = threading.Thread(target=go_down)
    pages.fail_after(5, lambda visit: outage.ident or outage.start())
    pages.trouble = lambda visit, trouble=pages.trouble: False if trouble(visit) is False else None
    summary = crawler.run(site.url(), other.url(), "--set", "politeness.retries=0")
    assert len(pages.served | back[0].served) == 31
    assert (summary["ending"], summary["totals"]["failed"]) == ("finished", 0)


def test_pauses_grow_and_a_host_that_stays_down_leaves_the_run_to_be_continued(crawler, site, pages):
    pages.fail_after(12, Reply(status=503))
    done = crawl(crawler, site.url(), "--set", "politeness.max_outage=1.5")
    assert done.returncode == 1
    assert done.stdout.startswith(f"Incomplete: 127.0.0.1:{site.port} answers with status 503.")
    assert "20 URLs" in done.stdout and site.url("/10") in done.stdout
    assert max(gaps(site)) > 0.25 and len(site.log) < 35
    assert last_run(crawler)["state"] == "incomplete"

    pages.mend()
    assert crawler.run(site.url())["statuses"] == {"200": 31, "404": 1}
    assert (len(crawler.runs), last_run(crawler)["state"]) == (1, "finished")


def test_progress_and_status_say_what_is_awaited_and_until_when(crawler, site, pages):
    pages.fail_after(5, Reply(status=503, headers={"Retry-After": "600"}))
    with crawler.start(site.url()) as process:
        announcement = process.stderr.readline()
        (parked,) = last_run(crawler)["parked"]
        status = crawler.cli("status", "-c", crawler.folder).stdout
        process.terminate()
        process.communicate()
    assert parked["next_try"] == pytest.approx(time.time() + 600, abs=30)
    for text in (announcement, status):
        assert f"Waiting for 127.0.0.1:{site.port}, which answers with status 503 and asks us to wait" in text
    assert len(site.log) == 6


def test_a_pause_longer_than_we_wait_is_kept_across_sittings(crawler, site, pages):
    pages.fail_after(5, Reply(status=503, headers={"Retry-After": "86400"}))
    for _ in range(4):
        incomplete = crawler.run(site.url(), status=1)["incomplete"]
        assert "asks us to wait until" in incomplete["cause"] and incomplete["is_resumable"]
    assert len(site.log) == 6


def test_a_time_limit_spent_on_waiting_leaves_the_run_to_be_continued(crawler, site, pages):
    pages.fail_after(5, Reply(status=503, headers={"Retry-After": "2"}), seconds=1)
    limit = ("--set", "limits.max_time=1.5")
    assert crawler.run(site.url(), *limit, status=1)["incomplete"]["is_resumable"]
    assert crawler.run(site.url())["ending"] == "finished" and pages.is_whole


def unknown_check(visit, numbers=count(10**9)):  # noqa: B008
    return Reply(f"<p>Een ogenblik geduld. Kenmerk a{next(numbers)}<script>go('{visit.path}')</script>")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(status=403), "status 403"),
        (Reply(status=406), "status 406"),
        (Reply("<h1>Back soon</h1>"), "the same page for every URL"),
        (Reply(CHECK), "a bot check"),
        (Reply(CHECK, 503), "a bot check"),
        (unknown_check, "the same page for every URL"),
        (lambda visit: Reply(status=302, headers={"Location": f"/gate?to={visit.path}"}), "the same page"),
    ],
)
def test_a_site_that_shuts_us_out_is_left_alone_until_the_run_is_continued(
    crawler, site, pages, reply, words
):
    pages.fail_after(12, reply)
    for _ in range(2):
        before = max(len(site.log), 12)
        done = crawl(crawler, site.url(), "--set", "scope.exclude=['gate']")
        first_line = done.stdout.splitlines()[0]
        assert done.returncode == 1 and "is refusing us" in first_line, done.stdout
        assert words in first_line or "a bot check" in first_line
        assert len(site.log) - before <= 8
    pages.mend()
    assert crawler.run(site.url())["totals"]["pages"] >= 31 and pages.is_whole
    assert len(crawler.runs) == 1


@pytest.mark.parametrize("reply", [Reply(status=500), Reply(status=508), Reply(status=403), unknown_check])
def test_files_that_are_still_served_hide_no_trouble_with_the_pages(crawler, site, pages, reply):
    site.add("/", links(*(f"{number}{ending}" for number in range(30) for ending in ("", ".pdf"))))
    for number in range(30):
        site.add(f"/{number}.pdf", f"%PDF-1.4 {number}", "application/pdf")
    pages.fail_after(12, reply)
    crawler.run(site.url(), "--set", "politeness.max_outage=0.5", status=1)
    assert len(site.log) < 40
    pages.mend()
    assert crawler.run(site.url())["totals"]["pages"] == len(pages.served) + 1 == 31


def test_a_site_that_loses_all_its_pages_is_not_archived_as_gone(crawler, site, pages):
    pages.fail_after(12, Reply(status=404))
    assert "status 404 even for a page" in crawler.run(site.url(), status=1)["incomplete"]["cause"]
    pages.mend()
    assert crawler.run(site.url())["ending"] == "finished" and pages.is_whole


@pytest.mark.parametrize("reply", [Reply(CHECK), unknown_check])
def test_every_captured_bot_check_is_marked(crawler, site, pages, reply):
    pages.fail_after(12, reply)
    crawler.run(site.url(), status=1)
    checks = {r.headers["WARC-Record-ID"] for r in crawler.records("response") if b"<p>" in r.block}
    marks = [r.headers for r in crawler.records("metadata") if "WARC-Interstitial" in r.headers]
    assert checks and {mark["WARC-Concurrent-To"] for mark in marks} == checks


def test_worker_processes_ride_out_an_outage_and_stop_at_a_refusal(crawler, site, pages):
    def trouble(visit):
        if len(site.log) <= 20:
            return Reply(status=503) if 5 < len(site.log) < 13 else False
        return unknown_check(visit)

    pages.trouble = trouble
    assert "refusing us" in crawler.run(site.url(), "--workers", "2", status=1)["incomplete"]["cause"]
    pages.mend()
    assert crawler.run(site.url(), "--workers", "2")["totals"]["pages"] == 31 and pages.is_whole
    assert crawler.cli("verify", "-c", crawler.folder).returncode == 0


def test_a_bot_check_in_place_of_the_seed_is_no_capture(crawler, site):
    site.fallback = lambda visit: Reply(CHECK)
    summary = crawler.run(site.url(), status=1)
    assert "a bot check" in summary["incomplete"]["cause"] and summary["totals"]["pages"] == 0


@pytest.mark.parametrize(
    "reply", [*(Reply(status=status) for status in (401, 403, 404, 500)), Reply("<script>app()</script>")]
)
def test_a_forbidden_broken_or_uniform_corner_is_no_outage(crawler, site, pages, reply):
    pages.trouble = lambda visit: reply if visit.path[1:].isdigit() and int(visit.path[1:]) < 25 else False
    assert crawler.run(site.url())["ending"] == "finished"
    assert {"/25", "/29"} <= pages.served
    assert sum(line[-1] == "probe" for line in crawler.log()) <= 5


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(status=429), Reply(CHECK), None])
def test_a_page_that_stays_unavailable_is_named_and_a_patch_fetches_it(crawler, site, pages, reply):
    pages.trouble = lambda visit: reply if visit.path == "/3" else False
    done = crawl(crawler, site.url())
    assert done.returncode == 1 and done.stdout.startswith(f"Incomplete: {site.url('/3')} could not be")
    assert "--patch" in done.stderr and len(pages.served) == 30
    pages.mend()
    assert crawler.run(site.url(), "--patch")["ending"] == "finished" and pages.is_whole


def test_a_site_that_is_gone_for_good_does_not_pin_its_job(crawler, make_site):
    site, other = make_site(), make_site()
    Pages(site).fail_after(12, Reply(status=403))
    Pages(other, 2)
    seeds = (site.url(), other.url())
    resumable = [crawler.run(*seeds, status=1)["incomplete"]["is_resumable"] for _ in range(3)]
    assert (resumable, len(crawler.runs)) == ([True, True, False], 1)
    assert "refusing us" in crawler.frontier(site.url("/20"))["rule"]
    crawler.run(*seeds, status=1)
    assert (len(crawler.runs), other.paths.count("/")) == (2, 2)


def test_a_patch_of_a_site_that_is_down_is_incomplete_in_seconds(crawler, site, pages):
    pages.trouble = lambda visit: Reply(status=503) if visit.path == "/3" else False
    crawler.run(site.url(), status=1)
    site.stop()
    assert "does not answer" in crawler.run(site.url(), "--patch", status=1)["incomplete"]["cause"]


def test_a_seed_that_the_last_run_captured_is_missed(crawler, make_site):
    site, other = make_site(), make_site()
    site.add("/"), other.add("/")
    crawler.run(site.url(), other.url())
    site.stop()
    assert crawler.run(site.url(), other.url(), status=1)["incomplete"]["examples"] == [site.url()]
    assert crawler.run(site.url(), other.url())["ending"] == "finished"


def test_a_host_that_dies_does_not_hold_up_a_broad_crawl(crawler, site, make_site):
    dying, slow = make_site(), make_site()
    Pages(dying).fail_after(4, None)
    Pages(slow).fail_after(4, Reply(status=429, headers={"Retry-After": "900"}))
    site.add("/", links(dying.url(), slow.url()))
    summary = crawler.run(site.url(), "--set", "scope.kind=any")
    assert (summary["ending"], summary["totals"]["queued"]) == ("finished", 0)
    assert crawler.frontier(dying.url("/20"))["status"] == crawler.frontier(slow.url("/20"))["status"] == -8


def test_a_host_of_requisites_is_awaited_too(crawler, site, make_site):
    images = Pages(make_site(), 10)
    images.fail_after(3, Reply(status=502), seconds=1)
    site.add("/", "".join(f'<img src="{images.site.url(f"/{n}")}">' for n in range(10)))
    crawler.run(site.url())
    assert len(images.served) == 10


def test_robots_txt_that_asks_us_to_wait_uses_no_retries(crawler, site):
    site.handle("/robots.txt", in_turn(*[Reply(status=429)] * 6, Reply()))
    site.add("/")
    assert crawler.run(site.url())["totals"]["pages"] == 1


@pytest.mark.parametrize("loss", ["deleted", "short"])
def test_a_resume_fetches_again_what_the_warcs_lack(crawler, site, pages, loss):
    pages.fail_after(22, Reply(status=403))
    crawler.run(site.url(), status=1)
    (warc,) = crawler.warcs
    warc.unlink() if loss == "deleted" else warc.write_bytes(warc.read_bytes()[: warc.stat().st_size // 3])
    pages.mend()
    crawler.run(site.url())
    assert "could no longer be read" in crawler.stderr
    for path in ("/", *(f"/{n}" for n in range(1, 30, 2))):
        assert crawler.cli("get", "-c", crawler.folder, site.url(path)).stdout.startswith("<"), path


def test_a_patch_fetches_again_damaged_records_and_revisits_without_an_original(crawler, site, pages):
    crawler.run(site.url())
    (first,) = crawler.warcs
    site.add("/7", "<p>changed")
    crawler.run(site.url())
    shutil.move(first, crawler.folder / "elsewhere")
    (second,) = crawler.warcs
    with second.open("r+b") as file:
        file.seek(crawler.frontier(site.url("/7"))["offset"] + 100)
        file.write(b"damage")
    site.log.clear()
    crawler.run(site.url(), "--patch")
    assert len(set(site.paths)) == 32
    assert crawler.cli("get", "-c", crawler.folder, site.url("/7")).stdout == "<p>changed"


def test_harvest_saves_what_it_has_and_is_continued(crawler, site, tmp_path):
    site.add("/", links(*(f"{n}.pdf" for n in range(20))))
    is_refusing = [True]
    site.fallback = lambda visit: (
        Reply(status=403)
        if is_refusing and len(site.log) > 6
        else Reply(f"%PDF-1.4 {visit.path}", content_type="application/pdf")
    )
    site.handle(
        "/", lambda visit, page=site._routes["/"]: site.fallback(visit) if len(site.log) > 6 else page(visit)
    )
    command = ("harvest", "-c", crawler.folder, site.url(), "--keep", "pdf", "-o", tmp_path / "out", *QUICK)
    done = crawler.cli(*command)
    assert done.returncode == 1 and done.stdout.startswith("Incomplete:") and "refusing us" in done.stdout
    assert len(list(tmp_path.glob("out/**/*.pdf"))) == 4
    is_refusing.clear()
    assert crawler.cli(*command).returncode == 0
    assert len(list(tmp_path.glob("out/**/*.pdf"))) == 20


def test_archive_indexes_what_it_has_and_fails(crawler, site, pages):
    pages.fail_after(12, Reply(status=403))
    done = crawler.cli("archive", "-c", crawler.folder, site.url(), "--no-serve", *QUICK)
    assert done.returncode == 1 and done.stdout.startswith("Incomplete:")
    assert site.url("/3") in crawler.cli("search", "-c", crawler.folder, "page 3").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs many loopback addresses")
def test_many_hosts_fit_a_low_limit_on_open_files(crawler, make_site, tmp_path):
    import socket

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    sites = [make_site(f"127.0.1.{n}", port) for n in range(1, 81)]
    for site in sites:
        site.handle("/", lambda visit: time.sleep(0.1) or Reply())
    program = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_NOFILE, (80, 80));"
        "runpy.run_module('heritrix_py', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, "crawl", "-c", crawler.folder, "--json", *QUICK]
    done = subprocess.run([*command, *(s.url() for s in sites)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["totals"]["pages"] == 80


def test_the_log_gives_the_length_of_the_body_and_a_revisit_is_marked_as_truncated(crawler, site):
    site.add("/", "twelve bytes")
    for _ in range(2):
        crawler.run(site.url())
        assert crawler.log()[-1][2] == "12"
    assert [record.headers["WARC-Truncated"] for record in crawler.records("revisit")] == ["length"]


def test_watch_tells_of_a_bot_check_and_reports_no_change(crawler, site, pages):
    def visit(status):
        done = crawler.cli("watch", "-c", crawler.folder, site.url(), "--once", "--json", *QUICK)
        assert done.returncode == status, done.stderr
        return [(notice["kind"], notice["text"]) for notice in json.loads(done.stdout)["notices"]]

    visit(0)
    pages.trouble = lambda visit: Reply(CHECK)
    ((kind, text),) = visit(1)
    assert kind == "alert" and "a bot check" in text
    assert {kind for kind, _ in visit(1)} == {"alert"}
    assert visit(1) == []
    pages.mend()
    assert {kind for kind, _ in visit(0)} == {"alert"}
