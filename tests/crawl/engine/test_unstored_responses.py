"""A response that a media-type filter keeps out of the WARC is still the server's answer."""

import signal
import sys
import threading
import time

import pytest

from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply

ONLY_PDF = ("--no-offsite", "--set", "scope.media_types=['application/pdf']")


def test_it_ends_a_row_of_failures(crawler, site):
    site.add("/", links(*(f"/{kind}/{number}" for number in range(25) for kind in ("busy", "fine"))))
    site.fallback = lambda visit: Reply("page", 500 if "busy" in visit.path else 200)
    # With a delay each lease holds one URL, so that no two failures are taken for one.
    summary = crawler.run(site.url(), *ONLY_PDF, "--delay", "0.001", "--set", "politeness.retries=0")
    assert (summary["totals"]["failed"], site.paths[-1]) == (0, "/fine/24")


def test_it_still_counts_against_the_page_budget_in_a_later_sitting(crawler, site):
    site.add("/", links(*range(9)))
    site.fallback = lambda visit: Reply("page")
    assert crawler.run(site.url(), *ONLY_PDF, "--job", "few", "--max-pages", "4")["totals"]["pages"] == 4
    site.log.clear()
    assert crawler.run("--job", "few", "--patch", "--max-pages", "5")["totals"]["pages"] == 5
    assert site.paths == ["/robots.txt", "/3"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_its_cookie_is_kept_for_a_resume(crawler, site):
    released = threading.Event()
    site.add("/", links("/login", "/paper"))
    site.add("/login", "welcome", headers={"Set-Cookie": "session=new"})
    site.handle("/paper", lambda visit: released.wait(60) and Reply(b"%PDF-1.4", 200, "application/pdf"))
    with crawler.start(site.url(), *ONLY_PDF, "--delay", "0.001") as process:
        wait_until(lambda: "/paper" in site.paths)
        for _ in range(2):
            process.send_signal(signal.SIGINT)
            time.sleep(0.1)
        process.communicate()
    released.set()
    site.log.clear()
    crawler.run(site.url(), *ONLY_PDF)
    assert [(visit.path, visit.headers.get("Cookie")) for visit in site.log] == [("/paper", "session=new")]
