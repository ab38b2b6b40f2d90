"""robots.txt and politeness, judged by the server's own log."""

import threading
import time

from tests.crawl.engine.crawling import gaps, in_turn, links
from tests.support.sites import Reply


def outcome(response):
    return response.headers["WARC-Robots-Outcome"]


def test_robots_txt_is_fetched_first_obeyed_and_cited(crawler, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private\n", "text/plain")
    site.add("/", links("/private/a", "/open", "/robots.txt"))
    crawler.run(site.url())
    assert site.paths == ["/robots.txt", "/", "/open"]
    responses = crawler.responses()
    robots = responses.pop(site.url("/robots.txt"))
    assert outcome(robots) == "exempt"
    assert "WARC-Robots-Offset" not in robots.headers
    assert [(outcome(r), crawler.cited_robots(r)) for r in responses.values()] == [("parsed", robots)] * 2
    refused = crawler.frontier(site.url("/private/a"))
    assert (refused["status"], refused["rule"]) == (-9998, "robots.txt line 2: Disallow: /private")


def test_a_missing_robots_txt_is_cited_as_unavailable(crawler, site):
    site.add("/")
    crawler.run(site.url())
    page = crawler.responses()[site.url()]
    assert outcome(page) == "unavailable"
    assert crawler.cited_robots(page).block.startswith(b"HTTP/1.1 404")


def test_redirects_of_robots_txt_govern_only_the_first_origin(crawler, make_site):
    site, other = make_site(), make_site()
    site.add("/robots.txt", status=301, headers={"Location": other.url("/hop")})
    other.add("/hop", status=302, headers={"Location": "/rules"})
    other.add("/rules", "User-agent: *\nDisallow: /x", "text/plain")
    site.add("/", links("/x") + f'<img src="{other.url("/x")}">')
    crawler.run(site.url())
    assert site.paths == ["/robots.txt", "/"]
    assert other.paths == ["/hop", "/rules", "/robots.txt", "/x"]
    responses = crawler.responses()
    assert crawler.cited_robots(responses[site.url()]).url == other.url("/rules")
    assert outcome(responses[other.url("/hop")]) == "exempt"


def test_a_host_waits_while_robots_txt_is_unreachable(crawler, make_site):
    recovering, broken, looping = make_site(), make_site(), make_site()
    recovering.handle("/robots.txt", in_turn(Reply(status=503), Reply(status=429), Reply("")))
    recovering.add("/")
    broken.add("/robots.txt", status=500)
    looping.add("/robots.txt", status=302, headers={"Location": "/robots.txt"})
    crawler.run(recovering.url(), broken.url(), looping.url())
    assert recovering.paths == ["/robots.txt"] * 3 + ["/"]
    assert broken.paths == ["/robots.txt"] * 4
    assert looping.paths == ["/robots.txt"] * 6
    assert crawler.frontier(broken.url())["status"] == -61
    assert f"{broken.url()}: robots.txt answers with status 500" in crawler.stderr


def test_robots_txt_is_renewed_and_a_failed_renewal_cites_the_earlier_copy(crawler, site):
    site.handle("/robots.txt", in_turn(Reply("User-agent: *\nDisallow: /x"), Reply(status=503)))
    site.handle("/", lambda visit: time.sleep(1.2) or Reply(links("/x", "/later")))
    crawler.run(site.url(), "--set", "robots.refresh=0.5")
    assert [path for path in site.paths if path != "/robots.txt"] == ["/", "/later"]
    later = crawler.responses()[site.url("/later")]
    assert outcome(later) == "stale"
    assert crawler.cited_robots(later).block.endswith(b"Disallow: /x")


def test_an_ignored_robots_txt_is_still_fetched_and_cited(crawler, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    site.add("/")
    crawler.run(site.url(), status=1)
    assert "Disallow: /" in crawler.stderr
    crawler.run(site.url(), "--set", "robots.policy=ignore")
    page = crawler.responses()[site.url()]
    assert (outcome(page), crawler.cited_robots(page).url) == ("ignored", site.url("/robots.txt"))


def test_the_delay_holds_for_each_host_and_a_longer_crawl_delay_wins(crawler, make_site):
    plain, slow = make_site(), make_site()
    slow.add("/robots.txt", "User-agent: *\nCrawl-delay: 0.3", "text/plain")
    for site in (plain, slow):
        site.add("/", links(*range(3)))
    crawler.run(plain.url(), slow.url(), "--delay", "0.1")
    assert len(plain.log) == len(slow.log) == 5
    assert min(gaps(plain)) >= 0.1
    assert min(gaps(slow)) >= 0.3


def test_a_slow_response_earns_a_longer_pause(crawler, site):
    site.handle("/", lambda visit: time.sleep(0.15) or Reply(links("/a")))
    crawler.run(site.url(), "--set", "politeness.min_delay=0.01", quick=False)
    assert gaps(site)[-1] >= 0.15 * 4


def test_retry_after_holds_the_whole_host(crawler, site):
    site.add("/", links("/a", "/b"))
    site.handle("/a", in_turn(Reply(status=429, headers={"Retry-After": "1"}), Reply()))
    crawler.run(site.url())
    assert site.paths[2] == "/a"
    assert gaps(site)[2] >= 1
    assert sorted(site.paths[3:]) == ["/a", "/b"]


def test_a_host_that_asks_for_too_long_a_pause_is_left_alone(crawler, site):
    site.add("/", links("/a", "/b"))
    site.add("/a", status=503, headers={"Retry-After": "86400"})
    summary = crawler.run(site.url(), status=1)
    assert site.paths == ["/robots.txt", "/", "/a"]
    assert summary["incomplete"]["examples"] == [site.url("/a"), site.url("/b")]


def test_connections_are_used_and_not_exceeded(crawler, site):
    together = threading.Barrier(3, timeout=30)

    def meet(visit):
        together.wait()
        return Reply()

    site.handle(
        "/", lambda visit: time.sleep(0.06) or Reply(links(*(f"/p?{n}" for n in range(3)), *range(30)))
    )
    site.handle("/p", meet)
    site.fallback = lambda visit: Reply(visit.path)
    crawler.run(site.url(), "--connections", "3")
    assert not together.broken
    assert len({visit.client_port for visit in site.log}) == 3
