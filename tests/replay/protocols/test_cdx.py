"""The CDX server API, beside pywb's."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from heritrix_py.archive.blocks import BlockKind, add_block
from replay import create_app
from replay.protocols import cdx
from tests.replay.serving import Answer, Server
from tests.support.archives import Page, build_collection
from tests.support.work import answers

PYWB_CLIENT = """
from gevent import monkey; monkey.patch_all()
import json, sys
from pywb.apps.frontendapp import FrontEndApp
from werkzeug.test import Client
places = {"index_paths": "index.cdxj", "archive_paths": "./"}
client = Client(FrontEndApp(custom_config={"collections": {"c": places}}))
print(json.dumps([client.get("/c/" + path).text for path in sys.argv[1:]]))
"""
QUERIES = [
    "url=a.test/",
    "url=http://www.a.test/docs/*",
    "url=a.test/doc&matchType=prefix",
    "url=a.test/x&matchType=host",
    "url=*.a.test",
    "url=a.test/&from=2021&to=2022",
    "url=a.test/&closest=20220301&limit=2",
    "url=a.test/&sort=reverse&limit=3",
    "url=a.test/*&filter=status:404",
    "url=a.test/*&filter=!=mime:text/html&filter=~url:.*\\.css$",
    "url=a.test/*&fl=url,status&limit=7",
]


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    pages = [Page("http://a.test/", f"<p>{year // 2}", str(year)) for year in range(2020, 2025)]
    urls = [
        "a.test/docs/b?z=1&a=2",
        "a.test/docs",
        "a.test/document",
        "sub.a.test/",
        "a.test.example/",
        "aa.test/",
    ]
    pages += [Page(f"http://{url}", "<p>x") for url in urls]
    pages += [
        Page("http://a.test/s.css", "p{}", content_type="text/css"),
        Page("http://a.test/no", "<p>", status=404),
    ]
    pages += [Page(f"http://many.test/{n // 3:04}", f"<p>{n}") for n in range(1200)]
    pages += [Page("http://slow.test/" + "a" * 60, "<p>"), Page("http://blocked.test/", "<p>")]
    collection = build_collection(tmp_path_factory.mktemp("cdx") / "c", pages)
    add_block(collection, BlockKind.SITE, "blocked.test", "asked")
    return collection


@pytest.fixture(scope="module")
def server(collection):
    with Server(collection) as running:
        yield running


def lines(server, query):
    answer = server.get(f"/cdx?{query}")
    assert answer.status == 200, answer.text
    return answer.text.splitlines()


def resumed(server, query):
    found, key = [], ""
    while (part := lines(server, f"{query}&showResumeKey=true&resumeKey={key}"))[-2:-1] == [""]:
        found, key = found + part[:-2], part[-1]
    return found + part


def test_answers_are_those_of_pywb(collection, server, program, tmp_path):
    indexer = Path(program("cdx-indexer"))
    subprocess.run([indexer, "-j", "-s", "-o", "index.cdxj", collection.warcs_dir], cwd=tmp_path, check=True)
    queries = [f"cdx?{query}&output=json" for query in QUERIES]
    queries += [f"timemap/json/http://a.test/{path}" for path in ("", "docs/b?z=1&a=2")]
    command = [indexer.with_name("python"), "-c", PYWB_CLIENT, *queries]
    answers = json.loads(subprocess.check_output(command, cwd=tmp_path, timeout=120).splitlines()[-1])
    its_own = ("source", "source-coll", "access")
    for query, answer in zip(queries, answers, strict=True):
        theirs = [
            {k: v for k, v in json.loads(line).items() if k not in its_own} for line in answer.splitlines()
        ]
        assert theirs, query
        assert list(map(json.loads, server.get(f"/web/{query}").body.splitlines())) == theirs, query


def test_a_timemap_in_cdxj_has_the_lines_of_a_query(server):
    timemap = server.get("/web/timemap/cdxj/http://a.test/")
    assert timemap.headers["content-type"].startswith("text/x-cdxj")
    assert timemap.text.splitlines() == lines(server, "url=a.test/")
    assert server.get("/web/timemap/cdxj/http://blocked.test/").status == 404


def test_collapse_keeps_the_first_of_each_run(server):
    assert lines(server, "url=a.test&collapse=digest&fl=timestamp") == [
        f"{y}0101000000" for y in (2020, 2022, 2024)
    ]
    assert lines(server, "url=a.test&collapse=timestamp:3&fl=original,statuscode") == ["http://a.test/ 200"]


@pytest.mark.parametrize("order", ["regular", "reverse"])
def test_pages_and_resume_keys_give_each_capture_once(server, order):
    query = f"url=many.test/*&sort={order}"
    everything = lines(server, query)
    assert len(set(everything)) == 1200
    assert json.loads(lines(server, f"{query}&showNumPages=true&pageSize=500")[0])["pages"] == 3
    assert [line for n in range(4) for line in lines(server, f"{query}&pageSize=500&page={n}")] == everything
    assert resumed(server, f"{query}&limit=250") == everything


@pytest.mark.parametrize("order", ["regular", "reverse"])
def test_a_collapsed_run_is_not_given_again_after_a_resume_key(server, order):
    query = f"url=many.test/*&sort={order}&collapse=urlkey"
    everything = lines(server, query)
    assert len(everything) == 400
    assert resumed(server, f"{query}&limit=150") == everything
    assert [line for n in range(3) for line in lines(server, f"{query}&pageSize=500&page={n}")] == everything
    assert resumed(server, f"url=a.test&sort={order}&collapse=urlkey&limit=1&fl=url") == ["http://a.test/"]


def test_nor_when_the_bound_falls_on_a_capture_that_a_filter_refuses(collection, monkeypatch):
    monkeypatch.setattr(cdx, "MOST_EXAMINED", 1)
    app = create_app(collection.root)
    server = SimpleNamespace(get=lambda path: Answer(200, None, *answers(app, [path])))
    query = "url=a.test/&collapse=urlkey&filter=!timestamp:2021&fl=timestamp"
    assert resumed(server, query) == ["20200101000000"]


def test_blocked_captures_are_neither_listed_nor_counted(server):
    assert lines(server, "url=*.blocked.test") == []
    assert json.loads(lines(server, "url=*.blocked.test&showNumPages=1")[0])["captures"] == 0


@pytest.mark.parametrize(
    "query",
    [
        "",
        "url=*",
        "url=a.test&matchType=all",
        "url=a.test&from=soon",
        "url=a.test&limit=-1",
        "url=a.test&fl=colour",
        "url=a.test&collapse=url:x",
        "url=a.test&sort=closest",
        "url=a.test&resumeKey=abc",
        "url=a.test&page=999999",
        "url=a.test&filter=~url:(",
        "url=a.test&filter=~url:(a{999}){999}",
        "url=a.test&filter=~url:(?R)",
        "url=slow.test/*&filter=~url:.*(a|aa)%2B(a|aa)%2B\\1[bc]",
    ],
)
def test_a_bad_query_is_refused_with_a_reason(server, query):
    answer = server.get(f"/cdx?{query}")
    assert answer.status == 400
    assert json.loads(answer.body)["error"]


def test_a_url_with_many_captures_is_listed_whole(tmp_path):
    pages = [Page("http://a.test/", "<p>", str(year)) for year in range(1400, 2000)]
    with Server(build_collection(tmp_path / "c", pages)) as server:
        found = lines(server, "url=http://a.test/&fl=timestamp")
    assert found == [f"{year}0101000000" for year in range(1400, 2000)]
