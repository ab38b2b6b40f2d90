"""A blocked URL is named in no answer of the server and in no export, and the rest of its job stays."""

import gzip
import html
import json
import re
import zipfile
from urllib.parse import urlencode

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.jobs import job_names, runs_of
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.reader import read_record
from indexer.exporting.formats import FORMATS
from replay.routes import ROUTES
from tests.replay.serving import Server
from tests.support.in_process import run_program
from tests.support.sites import Site

MARKER = "zanzibar"
SECRET = f"/a-{MARKER}/"
SECRET_PAGE = (
    "<title>Ann</title><p>harbour <a href=/child>child</a> <a href=/broken>broken</a> <img src=/lost.png>"
)
SHOWN = ("/open/", "/moved", "/page", "/child", "/broken", "/lost.png", "/robots.txt")


def run(*arguments):
    done = run_program(*arguments)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A watch whose first seed, and so whose job and WARCs, have the marker. No page links to that seed."""
    root, site = tmp_path_factory.mktemp("takedown") / "harbour", Site()
    moved = {"body": f"Moved to {site.url(SECRET)}", "status": 302, "headers": {"Location": SECRET}}
    site.add("/robots.txt", "User-agent: *\nAllow: /\n", "text/plain")
    site.add(SECRET, SECRET_PAGE)
    site.add("/open/", "<p>harbour <a href=/moved>moved</a> <a href=/page>page</a>")
    site.add("/page", "<p>harbour page")
    site.add("/child", "<p>harbour child")
    site.add("/moved", **moved)
    options = [
        "--once",
        "--delay",
        "0",
        "--no-offsite",
        "--max-rest",
        "0",
        "--set",
        "scope.kind=host",
        "-c",
        root,
    ]
    try:
        run("watch", site.url(SECRET), site.url("/open/"), *options)
        site.add("/page", **moved)
        site.add("/child", "<p>harbour child, grown")
        run("watch", site.url(SECRET), site.url("/open/"), *options)
    finally:
        site.stop()
    run("index", "-c", root)
    return Collection.open(root), site


@pytest.fixture(params=[BlockKind.URL, BlockKind.DIGEST])
def block(request, watched):
    collection, site = watched
    value = (
        site.url(f"{SECRET}index.html") if request.param is BlockKind.URL else digest_of(SECRET_PAGE.encode())
    )
    yield lambda: add_block(collection, request.param, value, "asked for")
    (collection.state_dir / "blocks.json").unlink(missing_ok=True)


def requests_by_route(collection, site, job):
    urls, runs = (
        [site.url(path) for path in SHOWN],
        [r.name for r in runs_of(collection, job_names(collection)[0])],
    )
    moments = [
        (capture.url, capture.timestamp)
        for capture in CaptureIndex(collection).after(0)
        if capture.url in urls
    ]
    of_captures = [urlencode({"url": url, "timestamp": at, "at": at, "to": at}) for url, at in moments]
    searches = ["q=harbour", "q=harbour&format=jsonl", f"q=linksto:{site.url('/child')}"]
    listings = [f"url={site.url('/*')}", *(f"url={url}" for url in urls)]
    queries = {
        "": ["/", "/help", "/health", "/missing.txt", "/opensearch.xml"],
        tuple(searches): ["/search", "/trend", "/export", "/api/search", "/api/trend", "/search.rss"],
        tuple(of_captures): ["/bar", "/read", "/compare", "/provenance", "/screenshot"],
        tuple(listings): ["/captures", "/cdx", "/web/cdx"],
        ("", f"job={job}", f"job={job}&from=2000"): ["/jobs", "/changes", "/notices.atom"],
        tuple(f"job={job}&run={name}" for name in runs): ["/jobs/report"],
    }
    found = {
        path: [f"{path}?{each}" for each in some or [""]] for some, paths in queries.items() for path in paths
    }
    for form in ("link", "json", "cdxj"):
        found[f"/web/timemap/{form}/{{url:path}}"] = [f"/web/timemap/{form}/{url}" for url in urls]
    return found | {
        "/web/{url:undated}": [f"/web/{url}" for url in urls],
        "/web/{address:path}": [
            *(f"/web/{at}{mode}/{url}" for url, at in moments for mode in ("", "mp_", "id_")),
            *(f"/web/*/{url}" for url in (*urls, site.url("/*"))),
            f"/web/2026/{site.url('/a')}",
        ],
        "/static/{name}": ["/static/archive.css"],
    }


def routes_naming_it(server, requests):
    def names_it(path, **headers):
        answer = server.get(path, **headers)
        assert answer.status < 500, path
        return MARKER in f"{answer.headers}{answer.body}".lower()

    return {
        route
        for route, paths in requests.items()
        if [path for path in paths if names_it(path) or names_it(path, sec_fetch_dest="iframe")]
    }


def test_no_route_names_a_blocked_url_and_its_job_stays_listed(watched, block):
    collection, site = watched
    (job,) = job_names(collection)
    with Server(collection) as server:
        requests = requests_by_route(collection, site, job)
        assert set(requests) == {route.path for route in ROUTES}, "a new route needs requests here"
        leaky = {
            "/jobs",
            "/jobs/report",
            "/changes",
            "/provenance",
            "/read",
            "/cdx",
            "/notices.atom",
            "/captures",
        }
        assert routes_naming_it(server, requests) >= leaky

        block()
        listed = server.get("/jobs").text
        (alias,) = set(re.findall(r"withheld-\w{8}", listed))
        assert routes_naming_it(server, requests_by_route(collection, site, alias)) == set()
        reports = [html.unescape(path) for path in re.findall(r'href="(/jobs/report[^"]+)"', listed)]
        assert len(reports) == 2
        for report in map(server.get, reports):
            assert report.status == 200
            assert site.url("/open/") in report.text
            assert site.url("/broken") in report.text
        assert "now redirects to [withheld]" in server.get(f"/changes?job={alias}").text
        feed = server.get(f"/notices.atom?job={alias}").text
        assert "grown" in feed
        assert site.url("/page") in feed
        assert len(server.get(f"/cdx?url={site.url('/moved')}").text.splitlines()) == 2
        assert (
            "redirected to a page that is not available" in server.get(f"/web/2026/{site.url('/moved')}").text
        )


def unpacked(path):
    """All the bytes of an export and its note."""
    if path.suffix == ".wacz":
        with zipfile.ZipFile(path) as package:
            parts = [package.read(name) for name in package.namelist()]
    else:
        parts = [file.read_bytes() for file in (path.iterdir() if path.is_dir() else [path])]
    parts += [note.read_bytes() for note in path.parent.glob(f"{path.name}.note.json")]
    return b"".join(gzip.decompress(part) if part.startswith(b"\x1f\x8b") else part for part in parts)


@pytest.mark.parametrize("query", [(), ("--query", "harbour")])
def test_no_export_names_a_blocked_url_and_each_counts_it(watched, block, tmp_path, query):
    collection, site = watched

    def export(form, name):
        path = tmp_path / f"{name}-{form.name}{form.suffix}"
        done = run("export", form.name, "-o", path, "-c", collection.root, "--json", *query)
        return unpacked(path), json.loads(done.stdout), done.stderr

    assert all(MARKER.encode() in export(form, "before")[0] for form in FORMATS.values())
    block()
    for form in FORMATS.values():
        data, summary, told = export(form, "after")
        assert MARKER not in f"{data}{summary}{told}".lower(), form.name
        assert site.url("/child").encode() in data
        # Two captures of the page, and in a copy of all records, three redirects to it.
        withheld = 5 if form.holds == "records" and not query else 2
        assert (summary["withheld"], summary["complete"]) == (withheld, True)
        assert f"{withheld} captures" in told
        if form.name in ("wacz", "xml"):
            assert f"Withheld by access rules: {withheld}.".encode() in data
    run("verify", tmp_path / "after-warc.warc.gz")
    for line in (tmp_path / "after-cdxj.cdxj").read_text().splitlines():
        fields = json.loads(line.split(" ", 2)[2])
        assert (
            read_record(collection.warcs_dir / fields["filename"], int(fields["offset"])).url == fields["url"]
        )


def test_commands_do_not_name_it_either(watched, block):
    collection, site = watched
    commands = [
        ["changes"],
        ["changes", "--json"],
        ["get", site.url("/moved")],
        ["links", site.url("/child")],
        ["search", "harbour"],
    ]

    def naming_it():
        answers = (run(*command, "-c", collection.root) for command in commands)
        return [MARKER in done.stdout + done.stderr for done in answers]

    assert all(naming_it())
    block()
    assert not any(naming_it())


@pytest.mark.parametrize("path", [SECRET, "/robots.txt", "/*"])
def test_a_block_makes_no_check_or_export_fail(watched, tmp_path, path):
    collection, site = watched
    try:
        run("block", site.url(path), "-c", collection.root)
        for command in (
            ["verify"],
            ["audit"],
            ["index"],
            ["stats"],
            ["export", "warc", "-o", tmp_path / "a.warc.gz"],
        ):
            run(*command, "-c", collection.root)
        run("verify", tmp_path / "a.warc.gz")
    finally:
        (collection.state_dir / "blocks.json").unlink()
