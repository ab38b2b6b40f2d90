"""Awkward servers, met by the whole program."""

import gzip
import ssl
import subprocess
import sys
import threading

import pytest
import trustme

from tests.crawl.engine.crawling import QUICK, in_turn, links
from tests.support.sites import Reply


def crawl_after(prelude, crawler, *arguments):
    """Crawl in a process that runs some Python first, and return what it wrote to stderr."""
    program = f"{prelude}\nimport runpy; runpy.run_module('heritrix_py', run_name='__main__')"
    command = [sys.executable, "-c", program, "crawl", "-c", crawler.folder, *QUICK, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_a_seed_that_moves_to_https_is_followed_under_that_sites_robots(crawler, site, make_site, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = make_site(tls=context)
    site.fallback = lambda visit: Reply(status=301, headers={"Location": secure.url(visit.path)})
    secure.add("/robots.txt", "User-agent: *\nDisallow: /docs/private", "text/plain")
    secure.add("/docs/", links("a", "private", "/blog/"))
    secure.add("/docs/a", "a")
    summary = crawler.run(site.url("/docs/"), "--no-offsite", "--set", f"fetch.ca_file={tmp_path / 'ca.pem'}")
    assert set(secure.paths) == {"/robots.txt", "/docs/", "/docs/a"}
    assert (summary["seeds"][0]["final_url"], crawler.stderr) == (secure.url("/docs/"), "")
    assert crawler.cited_robots(crawler.responses()[secure.url("/docs/a")]).url == secure.url("/robots.txt")


def test_a_look_up_is_recorded_once_and_before_what_it_led_to(crawler, site, cli):
    site.add("/", links("a", "b"))
    every_name_is_loopback = (
        "import socket; ask = socket.getaddrinfo\n"
        "socket.getaddrinfo = lambda host, *more, **named: ask('127.0.0.1', *more, **named)"
    )
    crawl_after(every_name_is_loopback, crawler, f"http://site.test:{site.port}/", "--no-offsite")
    lookup, *others = crawler.records("response")
    assert (lookup.url, lookup.headers["Content-Type"]) == ("dns:site.test", "text/dns")
    assert lookup.block.split()[-2:] == [b"A", b"127.0.0.1"]
    assert [record.headers.get("WARC-IP-Address") for record in others] == ["127.0.0.1"] * 4
    assert cli("verify", "-c", crawler.folder).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_huge_pages_that_arrive_together_are_read_in_bounded_memory(crawler, make_site):
    huge = gzip.compress((links("found") + "<p>" + "words " * 12_000_000).encode(), 1)
    together = threading.Barrier(4)

    def answer(visit):
        together.wait(20)
        return Reply(huge, headers={"Content-Encoding": "gzip"})

    sites = [make_site() for _ in range(together.parties)]
    for site in sites:
        site.handle("/", answer)
    report_memory = (
        "import atexit, sys; atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read()))"
    )
    status = crawl_after(report_memory, crawler, *(site.url() for site in sites))
    assert int(status.partition("VmHWM:")[2].split()[0]) < 280_000
    assert all("/found" in site.paths for site in sites)


def test_links_are_requested_as_a_browser_would(crawler, site):
    site.add("/", links("f/x/y/", "latin", "bom", "broken", "deep", "to", "Page", "page", "a", "a/"))
    site.add(
        "/f/x/y/",
        '<base href="/f/"><meta property="og:site_name" content="Shop.com">'
        '<img srcset="/f(1,1)/a.jpg 1x,/b.jpg 2x" data-srcset="/c,1.jpg 1x" data-src="/d.jpg">'
        + links("p", " /trim\nmed", "q?a=1&copy=2", "/%7Euser/a[1].png", "/a//b", "/p?"),
    )
    site.add("/latin", links("ñ?q=ñ").encode("latin-1"), "text/html; charset=iso-8859-1")
    site.add("/bom", "\ufeff" + links("я"), "text/html; charset=cp1251")
    site.add("/broken", b"\xff\xc0" + links("é").encode())
    site.add("/deep", "<div>" * 40_000 + links("bottom"))
    site.add("/to", status=302, headers={"Location": "/ü".encode().decode("latin-1")})
    crawler.run(site.url())
    assert set(site.paths) == {
        *("/robots.txt", "/", "/f/x/y/", "/latin", "/bom", "/broken", "/deep", "/to", "/Page", "/page"),
        *("/a", "/a/", "/f(1,1)/a.jpg", "/b.jpg", "/c,1.jpg", "/d.jpg", "/f/p", "/trimmed"),
        *("/f/q?a=1&copy=2", "/%7Euser/a[1].png", "/a//b", "/p?", "/%C3%B1?q=%F1", "/%D1%8F"),
        *("/%C3%A9", "/bottom", "/%C3%BC"),
    }


def test_a_page_that_breaks_off_is_kept_and_fetched_again(crawler, site, cli):
    start = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: Chunked\r\n\r\n"
    site.handle("/", in_turn(start + b"4\r\nhalf\r\nnot a size\r\n", Reply(links("a"))))
    crawler.run(site.url())
    attempts = [record for record in crawler.records("response") if record.url == site.url()]
    assert [record.headers.get("WARC-Truncated") for record in attempts] == ["disconnect", None]
    assert "/a" in site.paths
    assert cli("get", "-c", crawler.folder, site.url()).stdout == links("a")
