"""One crawl with a topic, in which only some pages get a browser, and what can be done with its WARCs."""

import gzip
import json
import re
from types import SimpleNamespace

import pytest

from tests.support.in_process import run_program
from tests.support.sites import Site

APP = """<!DOCTYPE html><body><script>
const views = {
  "/app": "<a class=route href=/one>a</a> <a class=route href=/two>b</a>",
  "/one": "<a class=route href=/deep>c</a>",
};
const words = {"/app": "revolp", "/one": "liar", "/two": "epins", "/deep": "nret"};
const show = () => {
  document.title = [...words[location.pathname]].reverse().join("");
  document.body.innerHTML = `<p>${document.title}</p>` + (views[location.pathname] ?? "");
};
onclick = (event) => { event.preventDefault(); history.pushState(null, "", event.target.href); show(); };
onpopstate = show;
show();
</script>"""


@pytest.fixture(scope="module")
def crawled(chromium, tmp_path_factory):
    """The server answers 404 for each of the application's routes."""
    site, collection = Site(), tmp_path_factory.mktemp("chosen") / "collection"
    site.add("/", "<a href=app>app</a><a href=plain>plain</a>")
    site.add("/app", APP)
    site.add("/plain", "<p>text</p><script>document.body.append('wag' + 'tail')</script>")
    settings = ["browser.urls=/app", "browser.click=a.route", "topic.keywords=plover"]
    options = ["--no-offsite", "--delay", "0", *(f"--set={each}" for each in settings)]
    try:
        done = run_program("crawl", site.url(), "-c", collection, *options)
    finally:
        site.stop()
    assert done.returncode == 0, done.stderr
    assert run_program("index", "-c", collection).returncode == 0
    log = next(collection.glob("crawls/*/*/crawl.log")).read_text()
    return SimpleNamespace(site=site, collection=collection, log=log)


def hits(collection, word):
    found = json.loads(run_program("search", word, "-c", collection, "--json").stdout)["hits"]
    return [(hit["url"], hit["title"]) for hit in found]


def test_only_pages_that_match_are_shown(crawled):
    assert hits(crawled.collection, "plover") == [(crawled.site.url("/app"), "plover")]
    assert "/plain" in crawled.site.paths
    assert hits(crawled.collection, "wagtail") == []


@pytest.mark.parametrize("word", ["rail", "snipe", "tern"])
def test_a_clicked_route_that_the_server_lacks_is_found_under_its_page(crawled, word):
    assert hits(crawled.collection, word) == [(crawled.site.url("/app"), "plover")]


def test_relevance_is_that_of_the_rendered_text(crawled):
    logged = dict(re.findall(r" 200 +\d+ (\S+) .*relevance=([\d.]+)", crawled.log))
    assert float(logged[crawled.site.url("/app")]) > 0.1
    assert float(logged[crawled.site.url("/plain")]) == 0


def test_an_export_keeps_the_response_and_its_rendering(crawled, tmp_path):
    path = tmp_path / "export.warc.gz"
    done = run_program("export", "warc", "-o", path, "-c", crawled.collection)
    assert done.returncode == 0, done.stderr
    records = gzip.decompress(path.read_bytes())
    assert APP.encode() in records
    assert records.count(b"WARC-Type: conversion") == 1


def test_a_repair_keeps_the_renderings(crawled, tmp_path):
    (source,) = crawled.collection.rglob("*.warc.gz")
    damaged, clean = tmp_path / "damaged.warc.gz", tmp_path / "clean.warc.gz"
    damaged.write_bytes(source.read_bytes() + b"not a record")
    run_program("verify", damaged, "--repair", "-o", clean)
    assert gzip.decompress(clean.read_bytes()).count(b"WARC-Type: conversion") == 1
    done = run_program("verify", clean)
    assert done.returncode == 0, done.stdout + done.stderr
