"""URLs that are found outside HTML attributes, and responses that are left out for their type."""

import gzip
import threading
from datetime import UTC, datetime

from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply


def sitemap(site, *paths, root="urlset", entry="url"):
    items = "".join(
        f"<{entry}><loc>{site.url(path)}</loc><lastmod>2020-01-02</lastmod></{entry}>" for path in paths
    )
    return f'<?xml version="1.0"?><{root}>{items}</{root}>'.encode()


def test_sitemaps_in_every_dress_are_read_and_their_pages_judged_by_the_scope(crawler, site):
    maps = ["/a.xml.gz", "/twice.xml.gz", "/html", "/junk.gz", "/list.txt"]
    site.add("/robots.txt", "Sitemap: /index.xml", "text/plain")
    site.add("/index.xml", sitemap(site, *maps, root="sitemapindex", entry="sitemap"), "text/xml")
    site.add(maps[0], gzip.compress(sitemap(site, "/docs/0", "/shop/0")), "application/gzip")
    twice = gzip.compress(gzip.compress(sitemap(site, "/docs/1")))
    site.add(maps[1], twice, "application/x-gzip", headers={"Content-Encoding": "gzip"})
    site.add(maps[2], sitemap(site, "/docs/2"))
    site.add(
        maps[3], gzip.compress(sitemap(site, "/docs/3")) + b"<!-- cached -->", "application/octet-stream"
    )
    site.add(maps[4], site.url("/docs/4"), "text/plain")
    site.fallback = lambda visit: Reply(visit.path)
    assert crawler.run(site.url("/docs/"))["totals"]["pages"] == 6

    pages = [f"/docs/{number}" for number in range(5)]
    assert sorted(site.paths) == sorted(["/robots.txt", "/index.xml", "/docs/", *maps, *pages])
    row = crawler.frontier(site.url("/docs/0"))
    assert (row["hops"], row["modified"]) == ("PIIM", datetime(2020, 1, 2, tzinfo=UTC).timestamp())
    site.log.clear()
    crawler.run(site.url("/docs/"), "--set", "discovery.sitemaps=false")
    assert site.paths == ["/robots.txt", "/docs/"]


def test_a_sitemap_may_begin_with_a_byte_order_mark_or_a_servers_warning(crawler, site):
    starts = {"/marked": b"\xef\xbb\xbf", "/warned": b"Notice: undefined index\n"}
    bodies = {page: start + sitemap(site, page) for page, start in starts.items()}
    bodies["/wide"] = sitemap(site, "/wide").decode().encode("utf-16")
    site.add("/robots.txt", "".join(f"Sitemap: {page}.xml\n" for page in bodies), "text/plain")
    for page, body in bodies.items():
        site.add(f"{page}.xml", body, "application/xml")
    site.fallback = lambda visit: Reply(visit.path)
    crawler.run(site.url())
    assert set(bodies) <= set(site.paths)


def test_a_sitemap_is_read_though_robots_txt_disallows_all_else_that_was_queued(crawler, site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /$\nSitemap: /map.xml", "text/plain")
    site.add("/map.xml", sitemap(site, "/open"), "text/xml")
    site.add("/open", "page")
    crawler.run(site.url(), "--no-offsite", status=1)
    assert site.paths == ["/robots.txt", "/map.xml", "/open"]


def test_a_crawl_killed_among_its_sitemaps_resumes_and_finishes(crawler, site):
    released = threading.Event()
    site.add("/robots.txt", "Sitemap: /one.xml\nSitemap: /two.xml", "text/plain")
    site.add("/one.xml", sitemap(site, "/1"), "text/xml")
    site.handle("/two.xml", lambda visit: released.wait(60) and Reply(sitemap(site, "/2"), 200, "text/xml"))
    site.fallback = lambda visit: Reply(visit.path)
    with crawler.start(site.url()) as process:
        wait_until(lambda: "/two.xml" in site.paths)
        process.kill()
    released.set()
    assert crawler.run(site.url())["totals"]["pages"] == 3
    assert site.paths.count("/one.xml") == 1
    assert crawler.frontier(site.url("/1"))["modified"]


def test_feeds_are_read_as_seeds_and_when_linked(crawler, site):
    site.add(
        "/rss", f"<rss><channel><item><link>{site.url('/post')}</link></item></channel></rss>", "text/plain"
    )
    site.add("/post", '<link rel="alternate" href="/atom">')
    site.add("/atom", '<feed><entry><link href="/entry"/></entry></feed>', "application/atom+xml")
    crawler.run(site.url("/rss"))
    assert crawler.frontier(site.url("/entry"))["hops"] == "MLM"


def test_imports_are_followed_and_guesses_are_capped_and_end(crawler, site, make_site):
    other = make_site()
    site.add("/", '<script src="/js/app.js"></script><script type=module>import "./inline.js"</script>')
    guesses = f'"{other.url("/about.html")}", "{other.url("/logo.png")}", "deep/a.html", "over.json"'
    site.add("/js/app.js", f'import x from "./lib.js"; use({guesses})', "text/javascript")
    site.fallback = lambda visit: Reply('<script>"deep/a.html"</script>' if "deep" in visit.path else "")
    crawler.run(site.url(), "--set", "discovery.max_guesses=3")
    assert sorted(site.paths) == [
        "/",
        "/deep/a.html",
        "/inline.js",
        "/js/app.js",
        "/js/lib.js",
        "/robots.txt",
    ]
    assert other.paths == ["/robots.txt", "/logo.png"]
    assert crawler.frontier(site.url("/deep/a.html"))["hops"] == "EX"
    assert "discovery.max_guesses" in crawler.frontier(site.url("/js/app.js"))["problem"]


def test_a_linked_page_that_a_script_also_names_counts_as_a_page(crawler, site):
    site.add("/", '<script>next = "b.html"</script>' + links("b.html"))
    site.add("/b.html", "b")
    assert crawler.run(site.url())["totals"]["pages"] == 2


def test_link_and_refresh_headers_and_a_meta_tag_for_our_agent(crawler, site):
    link = '</a,b.css>; title="x, <y>"; rel=stylesheet, </hint>; rel="preconnect"'
    site.add(
        "/", '<meta name="otherbot" content="nofollow">', headers={"Link": link, "Refresh": "0; url=/next"}
    )
    site.add("/next", '<meta content="nofollow" name="Heritrix-Py">' + links("/unwanted"))
    crawler.run(site.url())
    assert sorted(site.paths) == ["/", "/a,b.css", "/next", "/robots.txt"]


def test_the_operators_extractor_adds_links_and_its_failure_is_logged(crawler, site, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        "import json\ndef ids(url, body, media_type):\n    return [f'/{n}' for n in json.loads(body)]"
    )
    site.add("/", "[1]", "application/json")
    site.add("/1", links("/2"))
    crawler.run(site.url(), "--set", f"discovery.extractors=['{code}:absent']", status=2)
    assert site.paths == []
    crawler.run(site.url(), "--set", f"discovery.extractors=['{code}:ids']")
    assert site.paths == ["/robots.txt", "/", "/1", "/2"]
    assert "custom:ids failed" in crawler.frontier(site.url("/1"))["problem"]


def test_a_filtered_type_is_not_downloaded_and_a_filtered_page_still_gives_its_links(crawler, site):
    site.add("/", links("page", "film"))
    site.add("/page", links("paper", "film", "page") + '<video src="film">')
    site.add("/paper", b"%PDF-1.4", "application/octet-stream")
    # The body never comes, so the crawl ends only if it is not waited for.
    site.handle(
        "/film", lambda visit: b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 9999\r\n\r\n"
    )
    crawler.run(
        site.url(),
        "--set",
        "scope.media_types=['application/pdf', 'video/*']",
        "--set",
        "scope.exclude_media_types=['video/*']",
    )
    assert set(crawler.responses()) == {site.url(path) for path in ("/robots.txt", "/", "/paper")}
    assert site.paths.count("/film") == 1
    notes = {line[3]: line[11] for line in crawler.log()}
    assert notes[site.url("/film")] == "rule=scope.exclude_media_types:video/*"
    assert notes[site.url("/page")] == "rule=scope.media_types"
