"""Memento's three kinds of resource, and OpenSearch."""

import asyncio
import html
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from requests.utils import parse_header_links

from replay import create_app
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection
from tests.support.work import ask

URL = "http://a.test/p?x=1&y=%2F"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    body = "<title>Tides &amp; \x0e&lt;b></title><p>harbour &lt;script>alert(1)&lt;/script>"
    pages = [Page(URL, body, year) for year in ("2020", "2022", "2022", "2024")]
    pages += [
        Page(f"http://a.test/{name}", "", "2021", status=301, headers={"Location": target})
        for name, target in [("moved", URL), ("lost", "/none")]
    ]
    collection = build_collection(tmp_path_factory.mktemp("memento") / "c", pages)
    subprocess.run([sys.executable, "-m", "heritrix_py", "index", "-c", collection.root], check=True)
    with Server(collection) as running:
        yield running


def links(text):
    return {link["rel"]: link["url"] for link in parse_header_links(text.replace("\n", " "))}


def test_the_timegate_goes_by_accept_datetime(server):
    gate = server.get(f"/web/{URL}", Accept_Datetime="Tue, 01 Mar 2022 00:00:00 GMT")
    assert (gate.status, gate.headers["location"]) == (302, f"/web/20220101000000/{URL}")
    assert gate.headers["vary"] == "accept-datetime"
    assert "memento-datetime" not in gate.headers
    assert links(gate.headers["link"])["original"] == URL
    assert links(gate.headers["link"])["next last memento"] == f"{server.origin}/web/20240101000000/{URL}"
    assert server.get(f"/web/{URL}").headers["location"] == f"/web/20240101000000/{URL}"
    assert server.get(f"/web/{URL}", Accept_Datetime="yesterday").status == 400
    assert server.get("/web/http://a.test/none").status == 404


@pytest.mark.parametrize("mode", ["", "mp_", "id_"])
def test_a_memento_names_its_date_and_its_original(server, mode):
    headers = server.get(f"/web/20220101000000{mode}/{URL}").headers
    assert headers["memento-datetime"] == "Sat, 01 Jan 2022 00:00:00 GMT"
    found = links(headers["link"])
    assert (found["original"], found["timegate"]) == (URL, f"{server.origin}/web/{URL}")
    assert found["timemap"] == f"{server.origin}/web/timemap/link/{URL}"


@pytest.mark.parametrize("mode", ["", "mp_", "id_"])
@pytest.mark.parametrize(("name", "target"), [("moved", URL), ("lost", "http://a.test/none")])
def test_an_archived_redirect_is_a_memento_whether_or_not_its_target_was_captured(server, mode, name, target):
    url = f"http://a.test/{name}"
    assert server.get(f"/web/{url}").headers["location"] == f"/web/20210101000000/{url}"
    answer = server.get(f"/web/20210101000000{mode}/{url}")
    assert (answer.status, answer.headers["location"].endswith(f"/{target}")) == (301 if mode else 302, True)
    assert answer.headers["memento-datetime"] == "Fri, 01 Jan 2021 00:00:00 GMT"
    assert links(answer.headers["link"])["original"] == url


def test_a_reader_is_told_where_a_redirect_led(server):
    page = server.get("/web/2021/http://a.test/lost", Sec_Fetch_Dest="document")
    assert (page.status, "which redirected there" in page.text) == (404, True)


def test_the_timemap_lists_each_memento_once(server):
    timemap = server.get(f"/web/timemap/link/{URL}")
    assert timemap.headers["content-type"] == "application/link-format"
    found = links(timemap.text)
    assert list(found) == ["original", "timegate", "self", "first memento", "memento", "last memento"]
    assert len(timemap.text.splitlines()) == len(found)
    assert found["memento"] == f"{server.origin}/web/20220101000000/{URL}"
    assert server.get("/web/timemap/link/http://a.test/none").status == 404


def test_links_keep_the_scheme_of_an_asgi_server_that_has_tls(tmp_path):
    app = create_app(build_collection(tmp_path / "c", [Page(URL, "<p>")]).root)

    async def over_tls(scope, receive, send):
        await app({**scope, "scheme": "https"}, receive, send)

    found = links(asyncio.run(ask(over_tls, f"/web/timemap/link/{URL}"))[1].decode())
    assert found["timegate"] == f"https://127.0.0.1/web/{URL}"


def test_the_opensearch_description_leads_to_a_feed_of_plain_text(server):
    urls = ElementTree.fromstring(server.get("/opensearch.xml").body).findall("{*}Url")
    template = next(url.get("template") for url in urls if url.get("type") == "application/rss+xml")
    address = (
        template.replace("{searchTerms}", "harbour").replace("{startIndex?}", "").replace("{count?}", "")
    )
    channel = ElementTree.fromstring(server.get(address.removeprefix(server.origin)).body)[0]
    assert channel.findtext("{*}totalResults") == "1"
    assert channel.findtext("item/link").endswith(URL)
    description = channel.findtext("item/description")
    assert "<" not in description
    assert "<script>" in html.unescape(description)
    assert server.get("/search.rss?q=harbour&limit=x").status == 400
