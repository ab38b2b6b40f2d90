"""`export warc`, `wacz` and `cdxj`, judged by `verify`, `audit`, pywb and py-wacz."""

import gzip
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from heritrix_py.warc.reader import scan_records
from indexer.exporting.wacz_index import BLOCK_LINES
from tests.support.archives import Page, add_pages, build_collection, record

pytestmark = pytest.mark.in_process

POSTS = [
    ("application/x-www-form-urlencoded", "b=two+words&a=%C3%A9"),
    ("application/json", '{"a": [1, 2.0, true], "b": {"a": null, "c": "x y"}}'),
    ("text/plain", "not json"),
    (
        "multipart/form-data; boundary=x",
        '--x\r\nContent-Disposition: form-data; name="f"\r\n\r\nv\r\n--x--\r\n',
    ),
]
PYWB_CLIENT = """
from gevent import monkey; monkey.patch_all()
import json, sys
from pywb.apps.frontendapp import FrontEndApp
from werkzeug.test import Client
client = Client(FrontEndApp(custom_config={"collections": {"c": json.loads(sys.argv[1])}}))
print(json.dumps([client.open(path, **options).text for path, options in json.loads(sys.argv[2])]))
"""


def posted(content_type, body, answer):
    head = f"POST /api HTTP/1.1\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    response = Page("http://a.test/api?v=1", answer, content_type="text/plain").packed()
    link = [("WARC-Concurrent-To", response.id)]
    return [response, record("request", "http://a.test/api?v=1", (head + body).encode(), fields=link)]


@pytest.fixture
def recrawled(cli, site, tmp_path):
    site.add("/robots.txt", status=301, headers={"Location": "/rules"})
    site.add("/rules", "User-agent: *\nAllow: /tides\n", "text/plain")
    site.add("/", '<title>Home</title><a href="/tides">more</a>')
    site.add("/tides", "<title>Marées</title>The neap tide")
    for _ in range(2):
        done = cli("crawl", site.url(), "--delay", 0, "--no-offsite", "--new", "-c", tmp_path / "c")
        assert done.returncode == 0
    assert site.paths.count("/tides") == 2, done.stdout + done.stderr
    return tmp_path / "c"


def test_a_subset_stands_alone(cli, site, recrawled, tmp_path):
    path = tmp_path / "subset.warc.gz"
    assert (
        cli("export", "warc", "-o", path, "--query", "neap", "--by", "url", "-c", recrawled).returncode == 0
    )
    shutil.rmtree(recrawled)
    records = list(scan_records(path))
    kinds = [each.type for each in records if each.url == site.url("/tides")]
    assert kinds == ["response", "request", "metadata", "revisit", "request", "metadata"]
    assert site.url("/") not in {each.url for each in records}
    assert b"export-query: neap" in records[0].head
    assert json.loads(records[-1].head)["query"] == "neap"
    verdict = json.loads(cli("verify", path, "--json").stdout)
    assert (verdict["sound"], verdict["files"][0]["notes"]) == (True, {})
    done = cli("audit", path)
    assert done.returncode == 0
    assert "2 allowed    robots.txt line 2: Allow: /tides" in done.stdout


def test_a_revisit_without_its_original_is_listed_as_left_out(cli, tmp_path):
    build_collection(
        tmp_path / "c", [Page("http://a.test/", "A"), Page("http://a.test/b", "B", revisit=True)]
    )
    done = cli("export", "warc", "-o", tmp_path / "out.warc.gz", "-c", tmp_path / "c")
    assert done.returncode == 1
    note = json.loads(list(scan_records(tmp_path / "out.warc.gz"))[-1].head)
    assert [omission["url"] for omission in note["omissions"]] == ["http://a.test/b"]
    assert cli("verify", tmp_path / "out.warc.gz").returncode == 0


def test_a_repeated_record_is_written_once_but_a_reused_id_loses_nothing(cli, tmp_path):
    blocks = [b"HTTP/1.1 200 OK\r\n\r\n" + body for body in (b"one", b"two", b"one")]
    digest = [("WARC-Payload-Digest", "sha1:" + "A" * 32)]
    same_id = [record("response", "http://a.test/", b, fields=digest, record_id="<urn:x:1>") for b in blocks]
    build_collection(tmp_path / "c", same_id)
    cli("export", "warc", "-o", tmp_path / "out.warc.gz", "-c", tmp_path / "c")
    assert [each.head for each in scan_records(tmp_path / "out.warc.gz") if each.url] == blocks[:2]


def test_arc_becomes_warc_with_the_same_audit(cli, shared_data, tmp_path):
    arc = shared_data / "archives" / "heritrix1-blackbook.arc.gz"
    shutil.copy(arc, build_collection(tmp_path / "c").warcs_dir)
    path = tmp_path / "out.warc.gz"
    cli("export", "warc", "-o", path, "-c", tmp_path / "c")
    assert {each.version for each in scan_records(path)} == {"WARC/1.1"}
    assert cli("verify", path).returncode == 0
    before, after = (sorted(cli("audit", file).stdout.splitlines()) for file in (arc, path))
    assert before == after != []


def test_wacz_is_valid_and_lists_pages_by_title(cli, program, site, recrawled, tmp_path):
    path = tmp_path / "out.wacz"
    assert cli("export", "wacz", "-o", path, "-c", recrawled).returncode == 0
    done = subprocess.run([program("wacz"), "validate", "-f", path], capture_output=True, text=True)
    assert "the passed WACZ is valid" in done.stdout, done.stdout
    with zipfile.ZipFile(path) as package:
        assert {member.compress_type for member in package.infolist()} == {zipfile.ZIP_STORED}
        # Without an extra field in the directory, ReplayWeb.page looks for a member at the wrong offset.
        assert all(member.extra for member in package.infolist())
        pages = [json.loads(line) for line in package.read("pages/pages.jsonl").splitlines()[1:]]
    assert [page["title"] for page in pages if page["url"] == site.url("/tides")] == ["Marées"] * 2
    assert (cli("verify", path).returncode, cli("audit", path).returncode) == (0, 0)


def test_a_long_wacz_index_leads_through_its_blocks_to_the_records(cli, tmp_path):
    count = BLOCK_LINES + 5
    pages = [Page(f"http://a.test/{n}", str(n), content_type="text/plain") for n in range(count)]
    build_collection(tmp_path / "c", pages)
    cli("export", "wacz", "-o", tmp_path / "out.wacz", "-c", tmp_path / "c")
    with zipfile.ZipFile(tmp_path / "out.wacz") as package:
        summary, blocks, warc = map(
            package.read, ["indexes/index.idx", "indexes/index.cdx.gz", "archive/data.warc.gz"]
        )

    def follow(line, data):
        place = json.loads(line.split(b" ", 2)[2])
        return gzip.decompress(data[int(place["offset"]) :][: int(place["length"])])

    lines = []
    for entry in summary.splitlines()[1:]:
        block = follow(entry, blocks).splitlines()
        assert block[0].split()[:2] == entry.split()[:2]
        lines += block
    assert (lines, len(lines)) == (sorted(lines), count)
    assert follow(lines[-1], warc).endswith(b"\r\n\r\n999\r\n\r\n")


def test_pywb_replays_pages_revisits_and_posts_from_the_cdxj(cli, program, tmp_path):
    url = "http://www.a.test/Page/?b=2&a=1"
    pages = [Page(url, "Same", "20250101"), Page(url, "Same", "20260101", revisit=True)]
    pages += [each for n, post in enumerate(POSTS) for each in posted(*post, f"answer {n}")]
    collection = build_collection(tmp_path / "c", pages)
    path = tmp_path / "index.cdxj"
    assert cli("export", "cdxj", "-o", path, "-c", collection.root).returncode == 0

    indexer = Path(program("cdx-indexer"))
    theirs = subprocess.check_output([indexer, "-j", "-p", "-s", collection.warcs_dir], text=True)
    keys = [[line.split()[:2] for line in text.splitlines()] for text in (path.read_text(), theirs)]
    assert keys[0] == keys[1]

    places = {"index_paths": str(path), "archive_paths": f"{collection.warcs_dir}/"}
    requests = [(f"/c/20260101000000id_/{url}", {})] + [
        ("/c/2026id_/http://a.test/api?v=1", {"method": "POST", "content_type": kind, "data": body})
        for kind, body in POSTS
    ]
    command = [indexer.with_name("python"), "-c", PYWB_CLIENT, json.dumps(places), json.dumps(requests)]
    answers = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120).splitlines()
    assert json.loads(answers[-1]) == ["Same", *(f"answer {n}" for n in range(len(POSTS)))]


def test_a_page_is_exported_with_the_requisites_of_its_own_run_and_keeps_them(cli, tmp_path):
    collection = build_collection(tmp_path / "c")
    for run, word in enumerate(["neap", "spring", "neap again"]):
        start, end = f"202001010{run}0000", f"202001010{run}5959"
        parts = [Page("http://a.test/i.png", f"image {run}", start, "image/png")]
        # Only the first run has the style sheet, which the others then share.
        parts += [Page("http://a.test/s.css", "p {background: url(i.png)}", start, "text/css")] * (run == 0)
        page = Page(f"http://a.test/{run}", f"<link rel=stylesheet href=s.css><p>{word}", end)
        add_pages(collection, [*parts, page], job="a", run=start)
    path = tmp_path / "out.warc.gz"
    assert cli("export", "warc", "-o", path, "--query", "neap", "-c", collection.root).returncode == 0
    assert [each.head[-7:] for each in scan_records(path) if each.url.endswith("png")] == [
        b"image 0",
        b"image 2",
    ]
    cli("export", "warc", "-o", tmp_path / "all.warc.gz", "-c", collection.root)
    cli("index", tmp_path / "all.warc.gz", "-c", tmp_path / "copy")
    assert (
        cli("get", "http://a.test/i.png", "--at", "20200101005959", "-c", tmp_path / "copy").stdout
        == "image 0"
    )
