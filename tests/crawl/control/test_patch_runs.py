"""Patch runs, and the frontier as CSV."""

import csv
import json

from tests.crawl.engine.crawling import links


def test_a_patch_fetches_only_what_was_lacking_by_its_old_path(crawler, site):
    site.add("/", links("/fine", "/down", "/long", "/skip") + '<img src="/skip.png">')
    site.add("/fine", "fine")
    site.add("/down", "busy", status=500)
    site.add("/long", "x" * 5000)
    site.add("/skip.png", b"image", "image/png")
    limits = ["--set", "fetch.max_size=2 kB", "--set", "scope.exclude=skip", "--set", "politeness.retries=0"]
    first = crawler.run(site.url(), "--job", "weekly", *limits)

    site.add("/down", links("/fine", "/behind"))
    site.add("/behind", "behind")
    site.log.clear()
    summary = crawler.run("--job", "weekly", "--patch", "--profile", "default")
    assert sorted(site.paths) == ["/behind", "/down", "/long", "/robots.txt", "/skip.png"]
    assert summary["totals"]["pages"] == 5
    paths = {line[3]: line[4:6] for line in crawler.log()}
    assert paths[site.url("/skip.png")] == ["E", site.url()]
    assert paths[site.url("/behind")] == ["LL", site.url("/down")]
    runs = json.loads(crawler.cli("status", "-c", crawler.folder, "--json").stdout)["jobs"][0]["runs"]
    assert [run["patch_of"] for run in runs] == [None, first["run"]]
    marks = [f"patchOf: {first['run']}".encode() in info.block for info in crawler.records("warcinfo")]
    assert marks == [False, True]

    site.log.clear()
    crawler.run("--job", "weekly", "--patch")
    assert site.paths == []
    crawler.run("--job", "weekly")
    assert "/fine" in site.paths
    assert "/skip.png" not in site.paths


def test_the_frontier_is_listed_without_formulas(crawler, site):
    site.add("/", links("/odd", "/out"))
    site.add("/odd", b"\0\1", "-2+3/x")
    crawler.run(site.url(), "--set", "scope.exclude=/out")
    listing = crawler.cli("frontier", "-c", crawler.folder).stdout
    rows = {row["url"]: row for row in csv.DictReader(listing.splitlines())}
    assert (rows[site.url()]["state"], rows[site.url()]["status"]) == ("captured", "200")
    assert (rows[site.url("/out")]["state"], rows[site.url("/out")]["via"]) == ("rejected", site.url())
    assert not rows[site.url("/odd")]["media_type"].startswith("-")
