"""Profiles, scopes, budgets and the cap for each address, through whole crawls."""

import threading
import time
from collections import Counter

import pytest

from heritrix_py.crawl.profile import shipped_profiles
from tests.crawl.engine.crawling import links
from tests.support.sites import Reply

REACH = {
    "page": ("/d/ /i.png", "/o.png"),
    "harvest": ("/d/ /i.png", "/o.png"),
    "default": ("/d/ /i.png /d/1 /d/2 /d/3 /d/4", "/o.png"),
    "browser": ("/d/ /i.png /d/1 /d/2 /d/3 /d/4", "/o.png"),
    "watch": ("/d/ /i.png /d/1 /d/2 /d/3 /d/4", "/o.png"),
    # No page is on the topic, so the crawl ends when its tunnel does.
    "topic": ("/d/ /i.png /d/1 /d/2 /d/3 /up", "/o.png /away"),
    "fast": ("/d/ /i.png /d/1 /d/2 /d/3 /d/4", ""),
    "domain": ("/d/ /i.png /d/1 /d/2 /d/3 /d/4 /up", "/o.png"),
    "news": ("/d/ /i.png /d/1 /up", "/o.png"),
    "broad": ("/d/ /i.png /d/1 /d/2 /d/3 /up", "/o.png /away"),
}


def fetched(site):
    return set(site.paths) - {"/robots.txt", "/favicon.ico"}


@pytest.mark.parametrize("profile", shipped_profiles())
def test_each_shipped_profile_reaches_as_far_as_it_says(crawler, make_site, profile, request):
    if profile == "browser":
        request.getfixturevalue("chromium")
    topic = ["--set", 'topic.keywords=["puffin"]'] if profile == "topic" else []
    site, other = make_site(), make_site()
    elsewhere = f"http://localhost:{other.port}"
    site.add(
        "/d/", links("1", "/up", f"{elsewhere}/away") + f'<img src="/i.png"><img src="{elsewhere}/o.png">'
    )
    for number in (1, 2, 3):
        site.add(f"/d/{number}", links(number + 1))
    crawler.run(site.url("/d/"), "--profile", profile, "--set", "fetch.allow_private_addresses=true", *topic)
    assert [fetched(site), fetched(other)] == [set(paths.split()) for paths in REACH[profile]]


def test_each_host_has_its_own_budget(crawler, make_site):
    paged, weighed, free = sites = [make_site() for _ in range(3)]
    for site in sites:
        site.fallback = lambda visit: Reply(links(*range(9)) + " " * 10_000)
        site.add("/robots.txt", status=404)
    crawler.run(
        *(site.url() for site in sites),
        *("--set", f'hosts."127.0.0.1:{paged.port}".limits.host_max_pages=4'),
        *("--set", f'hosts."127.0.0.1:{weighed.port}".limits.host_max_bytes=25kB'),
    )
    assert [len(fetched(site)) for site in (paged, weighed, free)] == [4, 3, 10]
    assert crawler.frontier(paged.url("/8"))["rule"] == "limits.host_max_pages"
    assert crawler.frontier(weighed.url("/8"))["rule"] == "limits.host_max_bytes"


def test_a_silent_host_holds_up_no_other_and_the_run_ends(crawler, make_site):
    silent, live, over = make_site(), make_site(), threading.Event()
    silent.fallback = lambda visit: over.wait(60) and None
    live.add("/", links(*range(5)))
    crawler.run(silent.url(), live.url(), "--set", "fetch.timeout=1.5", "--set", "politeness.retries=1")
    over.set()
    assert silent.paths == ["/robots.txt"] * 2
    assert len(fetched(live)) == 6
    assert live.log[0].time < silent.log[1].time
    assert live.log[-1].time < silent.log[1].time + 1.5
    assert crawler.frontier(silent.url())["status"] == -61


@pytest.mark.parametrize(("connections", "most"), [(1, 2), (5, 5)])
def test_names_on_one_address_share_its_cap(crawler, site, connections, most):
    inside, seen = [], []

    def answer(visit):
        inside.append(visit)
        seen.append(len(inside))
        time.sleep(0.06)
        inside.remove(visit)
        return Reply(links("a"))

    site.fallback = answer
    seeds = [f"http://name{number}.localhost:{site.port}/" for number in range(8)]
    summary = crawler.run(
        *seeds, "--set", "politeness.connections_per_ip=2", "--connections", str(connections)
    )
    assert (max(seen), summary["totals"]["pages"]) == (most, 16)


def test_a_seed_that_leaves_for_a_platform_brings_only_that_page(crawler, site, make_site):
    platform = make_site()
    site.add("/", status=302, headers={"Location": f"http://localhost:{platform.port}/name"})
    platform.add("/name", links("/others", "/name/posts"))
    crawler.run(site.url(), "--set", "fetch.allow_private_addresses=true")
    assert fetched(platform) == {"/name"}
    assert "not the site around it" in crawler.stderr


def test_a_seed_that_moves_to_www_is_followed(crawler, site):
    moved = Reply(status=301, headers={"Location": f"http://www.site.localhost:{site.port}/"})
    site.handle("/", lambda visit: Reply(links("a")) if visit.headers["Host"].startswith("www.") else moved)
    crawler.run(f"http://site.localhost:{site.port}/")
    assert f"http://www.site.localhost:{site.port}/a" in crawler.responses()


def test_traps_are_cut_off_and_named_in_the_log(crawler, site):
    def trap(visit):
        if visit.path.startswith("/calendar"):
            return Reply(links(f"/calendar?year={int(visit.path[-4:]) + 1}"))
        return Reply(links("a/" if visit.path.startswith("/a") else visit.path + "/"))

    site.fallback = trap
    site.add("/robots.txt", status=404)
    site.add("/", links("/a/", "/b/", "/calendar?year=2020"))
    assert crawler.run(site.url(), "--max-pages", "200")["ending"] == "finished"
    cut = Counter(line[-1] for line in crawler.log() if line[1] == "-5000")
    assert cut == {"rule=trap-looping-path": 2, "rule=trap-calendar": 1}


def test_robots_txt_as_owners_write_it_is_obeyed(crawler, site):
    rules = "\ufeffUser-agent: *\r\nAllow: /\r\nDisallow: /private\r\nDisallow: /*/output/\r\n"
    site.add("/robots.txt", rules, "text/plain")
    site.add("/", links("/private", "/a/output/b", "/output/"))
    crawler.run(site.url())
    assert fetched(site) == {"/", "/output/"}
