"""What a crawl fetches, and the account that it gives."""

import socket
import ssl
import time

import pytest
import trustme

from tests.crawl.engine.crawling import in_turn, links
from tests.support.sites import Reply


def test_links_and_requisites_are_captured_and_everything_is_accounted_for(crawler, site):
    site.add(
        "/docs/", links("a", "/elsewhere", "gone") + '<link rel=stylesheet href="/s.css"><form action="f">'
    )
    site.add("/docs/a", links("./", "#top"))
    site.add("/s.css", "p { background: url(i.png) }", "text/css")
    site.add("/i.png", b"\x89PNG\r\n\x1a\n", "image/png")
    summary = crawler.run(site.url("/docs/"))

    assert sorted(site.paths) == ["/docs/", "/docs/a", "/docs/gone", "/i.png", "/robots.txt", "/s.css"]
    assert (summary["ending"], summary["statuses"]) == ("finished", {"200": 4, "404": 2})
    assert (summary["totals"]["pages"], summary["totals"]["queued"]) == (2, 0)
    log = {line[3]: line for line in crawler.log()}
    assert {len(line) for line in log.values()} == {12}
    assert log[site.url("/i.png")][4:7] == ["EE", site.url("/s.css"), "image/png"]
    assert log[site.url("/elsewhere")][1] == "-5000"
    left_out = crawler.frontier(site.url("/elsewhere"))
    assert (left_out["rule"], left_out["via"], left_out["hops"]) == ("out-of-scope", site.url("/docs/"), "L")


def test_records_hold_the_wire_bytes_and_say_how_the_page_was_reached(crawler, site, cli):
    wire = b"HTTP/1.1 200 OK\r\nContent-type:  text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
    wire += b"b\r\n<img src=i>\r\n0\r\n\r\n"
    site.add("/", links("/a"))
    site.handle("/a", lambda visit: b"HTTP/1.1 103 Early Hints\r\n\r\n" + wire)
    crawler.run(site.url(), "--job", "sample")

    response = crawler.responses()[site.url("/a")]
    assert (response.block, response.headers["WARC-IP-Address"]) == (wire, "127.0.0.1")
    request, metadata = (
        next(record for record in crawler.records(type) if record.url == response.url)
        for type in ("request", "metadata")
    )
    assert request.block.startswith(b"GET /a HTTP/1.1\r\n")
    assert request.headers["WARC-Concurrent-To"] == response.headers["WARC-Record-ID"]
    assert set(metadata.block.decode().splitlines()) >= {
        f"via: {site.url()}",
        "hopsFromSeed: L",
        "robotsPolicy: standard",
        "robotsAgent: heritrix-py",
        "politenessDelayMs: 0",
        r"interimResponse: HTTP/1.1 103 Early Hints\r\n\r\n",
        f"outlink: {site.url('/i')} E img/@src",
    }
    assert f"job: sample\r\nrun: {crawler.runs[0].name}\r\n".encode() in crawler.records("warcinfo")[0].block
    assert cli("get", site.url("/a"), "-c", crawler.folder).stdout == "<img src=i>"


def test_a_url_first_rejected_is_fetched_when_an_acceptable_path_turns_up(crawler, site):
    site.add("/docs/", links("/logo.png", "a"))
    site.add("/docs/a", '<img src="/logo.png">')
    crawler.run(site.url("/docs/"))
    assert site.paths.count("/logo.png") == 1
    assert crawler.frontier(site.url("/logo.png"))["hops"] == "LE"


def test_the_hop_limit_counts_the_shortest_path_however_late_it_is_found(crawler, site):
    site.add("/", links("/late", "/1"))
    site.add("/1", links("/2"))
    site.add("/2", links("/3"))
    site.add("/3", links("/4"))
    site.add("/4", links("/5"))
    site.handle("/late", lambda visit: Reply(links("/3")) if "/3" in site.paths else Reply(status=500))
    crawler.run(site.url(), "--max-hops", "3", "--set", "politeness.retries=9")
    assert (site.paths.count("/3"), site.paths.count("/4"), site.paths.count("/5")) == (1, 1, 0)


def test_nofollow_stops_links_but_not_requisites(crawler, site):
    site.add("/", links("/a", "/b", "/c"))
    site.add("/a", "<meta name=robots content=nofollow><img src=/i>" + links("/from-a"))
    site.add("/b", links("/from-b"), headers={"X-Robots-Tag": "noindex, nofollow"})
    site.add("/c", links("/from-c"), headers={"X-Robots-Tag": "otherbot: nofollow"})
    crawler.run(site.url())
    assert set(site.paths) == {"/robots.txt", "/", "/a", "/b", "/c", "/i", "/from-c"}


def test_fresh_session_ids_do_not_make_new_pages(crawler, site):
    def page(visit):
        return Reply(links(*(f"/{name}?PHPSESSID={len(site.log):032}" for name in "ab")))

    site.add("/", status=302, headers={"Location": "/?PHPSESSID=1"})
    for path in ("/?PHPSESSID=1", "/a", "/b"):
        site.handle(path, page)
    crawler.run(site.url())
    assert [path.partition("?")[0] for path in site.paths] == ["/robots.txt", "/", "/", "/a", "/b"]


def test_a_cookie_bounce_is_followed_and_a_loop_is_not(crawler, site):
    site.add("/", links("/a", "/loop", "/greedy"))
    site.handle(
        "/a",
        lambda v: Reply("in") if v.headers["Cookie"] else Reply(status=302, headers={"Location": "/set"}),
    )
    site.add("/set", status=302, headers={"Location": "/a", "Set-Cookie": "k=v; Path=/a"})
    site.add("/loop", status=302, headers={"Location": "/loop"})
    site.add("/greedy", status=302, headers={"Location": "/greedy", "Set-Cookie": "g=1; Path=/greedy"})
    crawler.run(site.url())
    assert crawler.responses()[site.url("/a")].block.endswith(b"in")
    assert [site.paths.count(path) for path in ("/a", "/loop", "/greedy")] == [2, 1, 3]


def test_the_scope_follows_a_seed_that_redirects(crawler, site):
    site.add("/old/", status=301, headers={"Location": "/new/"})
    site.add("/new/", links("a"))
    crawler.run(site.url("/old/"))
    assert site.paths == ["/robots.txt", "/old/", "/new/", "/new/a"]


def test_passing_failures_are_retried_and_lasting_ones_are_not_for_ever(crawler, site):
    cut = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"
    site.add("/", links("/busy", "/cut", "/broken"))
    site.handle("/busy", in_turn(Reply(status=503), Reply("fine")))
    site.handle("/cut", lambda visit: Reply("whole") if site.paths.count("/cut") > 1 else visit.send(cut))
    site.add("/broken", status=500)
    summary = crawler.run(site.url())
    assert [site.paths.count(path) for path in ("/busy", "/cut", "/broken")] == [2, 2, 4]
    attempts = [record for record in crawler.records("response") if record.url.endswith("/cut")]
    assert [record.headers.get("WARC-Truncated") for record in attempts] == ["disconnect", None]
    assert summary["statuses"] == {"200": 3, "404": 1, "500": 1}


def test_the_page_limit_is_exact_and_its_pages_are_whole(crawler, site):
    for number in range(60):
        site.add(f"/{number}", links(*range(60)) + f"<img src=/{number}.png>")
    summary = crawler.run(site.url("/0"), "--max-pages", "17", "--connections", "4")
    pages = [path for path in site.paths if "." not in path]
    assert len(pages) == 17
    assert {f"{page}.png" for page in pages} <= set(site.paths)
    assert (summary["ending"], summary["totals"]["over_budget"]) == ("max_pages", 43)


@pytest.mark.parametrize("limit", ["max_bytes=30 kB", "max_time=0.5"])
def test_byte_and_time_limits_end_an_endless_site(crawler, site, limit):
    site.fallback = lambda visit: Reply(links(f"/{len(site.log)}a", f"/{len(site.log)}b") + " " * 5000)
    summary = crawler.run(site.url(), "--set", f"limits.{limit}")
    assert (summary["ending"], summary["totals"]["queued"]) == (limit.partition("=")[0], 0)
    assert summary["totals"]["over_budget"] > 0
    assert [path.suffix for path in crawler.warcs] == [".gz"]


def test_https_uses_one_connection(crawler, make_site, tmp_path):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = make_site(tls=context)
    site.add("/", links(*range(5)))

    crawler.run(site.url(), status=1)
    assert "verify_certificates" in crawler.stderr
    crawler.run(site.url(), "--set", f"fetch.ca_file={tmp_path / 'ca.pem'}")
    assert len(site.log) == 7
    assert len({visit.client_port for visit in site.log}) == 1


def test_a_login_is_answered_and_leaves_no_password_behind(crawler, site):
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    site.handle("/", lambda visit: Reply("members") if visit.headers["Authorization"] else challenge)
    login = ['hosts."127.0.0.1".fetch.username=ann', 'hosts."127.0.0.1".fetch.password=sesame']
    crawler.run(site.url(), "--set", login[0], "--set", login[1])
    assert crawler.responses()[site.url()].block.endswith(b"members")
    request = crawler.records("request")[-1]
    assert "WARC-Credentials-Masked" in request.headers
    assert site.log[-1].headers["Authorization"].encode() not in request.block
    assert not any(b"sesame" in path.read_bytes() for path in crawler.runs[0].iterdir())


def test_an_unreachable_seed_is_one_line(cli, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        seed = f"127.0.0.1:{unused.getsockname()[1]}"
        done = cli("crawl", seed, "-c", tmp_path, timeout=60)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert seed in done.stderr
    assert "refused" in done.stderr


def test_a_host_that_dies_keeps_its_queue_and_holds_up_no_other(crawler, make_site):
    dying, healthy = make_site(), make_site()
    dying.add("/", links(*range(200)))
    dying.handle("/0", lambda visit: dying.stop() or time.sleep(0.1))
    healthy.add("/", links(*range(20)))
    healthy.fallback = lambda visit: Reply(visit.path)
    summary = crawler.run(dying.url(), healthy.url(), "--set", "politeness.max_outage=0.5", status=1)
    assert len(healthy.log) == 22
    assert (summary["ending"], summary["totals"]["queued"]) == ("incomplete", 200)
    assert "does not answer" in summary["incomplete"]["cause"]


@pytest.mark.parametrize(
    "arguments", [[], ["ftp://127.0.0.1/"], ["127.0.0.1", "--job", "../up"], ["127.0.0.1", "--delay", "nan"]]
)
def test_bad_input_is_refused_before_anything_is_made(crawler, arguments):
    crawler.run(*arguments, status=2)
    assert crawler.stderr.count("\n") == 1
    assert not crawler.folder.exists()
