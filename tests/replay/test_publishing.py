"""The nginx configuration in docs/publishing.md, run as it is written, and what others are not shown."""

import base64
import hashlib
import http.client
import re
import socket
import ssl
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import playwright
import pytest
import trustme
from playwright.sync_api import expect

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.archive.updating import update_captures
from indexer import build_index
from replay.server.exposure import warn_about_logins
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection, record

GUIDE = Path(__file__).parents[2] / "docs" / "publishing.md"
DOT = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SITE = "http://harbour.test"
LOGIN = {"username": "reader", "password": "sesame"}
expect.set_options(timeout=20_000)


@dataclass
class Proxy:
    port: int
    trust: ssl.SSLContext

    def get(self, path, password=None):
        login = base64.b64encode(f"reader:{password}".encode()).decode()
        connection = http.client.HTTPSConnection("localhost", self.port, context=self.trust, timeout=60)
        try:
            connection.request("GET", path, headers={"Authorization": f"Basic {login}"} if password else {})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    font = next(Path(playwright.__file__).parent.rglob("*.ttf")).read_bytes()
    page = '<!doctype html><title>Harbour</title><link rel=stylesheet href="/s.css"><h1>Lighthouse</h1>'
    style = "@font-face { font-family: Own; src: url(/f.ttf) } h1 { font-family: Own; color: rgb(1, 2, 3) }"
    pages = [
        Page(f"{SITE}/", f'{page}<img src="{SITE}/dot.gif">'),
        Page(f"{SITE}/s.css", style, content_type="text/css"),
        Page(f"{SITE}/f.ttf", font, content_type="font/ttf"),
        Page(f"{SITE}/dot.gif", DOT, content_type="image/gif"),
    ]
    collection = build_collection(tmp_path_factory.mktemp("published"), pages)
    build_index(collection.root)
    return collection


def configuration(folder, port, upstream):
    """The guide's own text, with only the addresses and the folder changed."""
    text = re.search(r"```nginx\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
    ours = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "example.org": "localhost",
        "/etc/nginx": str(folder),
        "http://127.0.0.1:8080": upstream,
    }
    for theirs, replacement in ours.items():
        assert theirs in text
        text = text.replace(theirs, replacement)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    process = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    return f"{process} http {{ access_log off; {scratch}\n{text} }}"


@pytest.fixture(scope="module")
def proxy(collection, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    certificate = authority.issue_cert("localhost")
    certificate.cert_chain_pems[0].write_to_path(folder / "archive.crt")
    certificate.private_key_pem.write_to_path(folder / "archive.key")
    hashed = base64.b64encode(hashlib.sha1(LOGIN["password"].encode()).digest()).decode()
    (folder / "archive.passwords").write_text(f"reader:{{SHA}}{hashed}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Server(collection, "--public-url", f"https://localhost:{port}/archive/") as server:
        (folder / "nginx.conf").write_text(configuration(folder, port, server.origin))
        with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]) as nginx:
            try:
                # nginx writes this file once it holds the port.
                while not (folder / "pid").exists():
                    assert nginx.poll() is None
                    time.sleep(0.05)
                yield Proxy(port, trust)
            finally:
                nginx.terminate()


def test_a_reader_with_the_password_searches_and_sees_a_whole_page(browser, proxy):
    with browser.new_context(http_credentials=LOGIN, ignore_https_errors=True) as context:
        tab, fonts = context.new_page(), []
        tab.on("request", lambda request: request.url.endswith("/f.ttf") and fonts.append(request.url))
        tab.goto(f"https://localhost:{proxy.port}/archive/")
        tab.locator("[name=q]").first.fill("lighthouse")
        tab.keyboard.press("Enter")
        tab.wait_for_url("**/archive/search?*")
        tab.get_by_role("link", name="Harbour", exact=True).click()
        frame = tab.frame_locator("#page")
        expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(frame.locator("img")).to_have_js_property("naturalWidth", 1)
        loaded = "async () => (await document.fonts.load('1em Own')).map((font) => font.status)"
        assert frame.locator("h1").evaluate(loaded) == ["loaded"]

    token_root = re.search(r"/archive/t/[^/]+", fonts[0])[0]
    assert proxy.get(f"{token_root}/web/2026id_/{SITE}/dot.gif") == (200, DOT)
    for path in ("/", "/search?q=lighthouse", "/api/search?q=lighthouse", f"/web/*/{SITE}/*"):
        assert proxy.get(token_root + path)[0] in (403, 404)


@pytest.mark.parametrize(
    "path", ["/", "/search?q=lighthouse", "/api/search?q=a", f"/web/2026/{SITE}/", "/static/archive.css"]
)
def test_the_password_is_needed(proxy, path):
    statuses = [proxy.get(f"/archive{path}", password)[0] for password in (None, "wrong", "sesame")]
    assert statuses[:2] == [401, 401]
    assert statuses[2] in (200, 302)


@pytest.mark.parametrize("path", [f"/web/2026id_/{SITE}/", f"/web/2026id_/{SITE}/../../../../t/", "/%74/"])
def test_only_a_path_that_starts_as_a_token_s_is_exempt(proxy, path):
    assert proxy.get(f"/archive{path}")[0] == 401


@pytest.mark.parametrize("path", [f"/t/wrong/web/2026id_/{SITE}/", "/t/../api/search?q=lighthouse"])
def test_a_wrong_token_opens_nothing(proxy, path):
    status, body = proxy.get(f"/archive{path}")
    assert status >= 300
    assert b"Lighthouse" not in body


def exchange(host, header, fields=()):
    url = f"http://{host}/"
    request = f"GET / HTTP/1.1\r\nHost: {host}\r\n{header}\r\n\r\n".encode()
    return [Page(url, host), record("request", url, request, fields=fields)]


def test_the_warning_names_the_sites_with_logins_that_readers_can_see(tmp_path, capsys):
    def warning():
        warn_about_logins(collection.root, are_published=True)
        return capsys.readouterr().err

    masked = [("WARC-Credentials-Masked", "true")]
    collection = build_collection(tmp_path / "collection")
    assert warning() == ""
    add_pages(collection, exchange("open.test", "Cookie: consent=yes"))
    add_pages(collection, exchange("proxied.test", "Proxy-Authorization: [masked]", masked))
    assert warning() == ""
    ours = add_pages(collection, exchange("ours.test", "Cookie: id=[masked]", masked))
    add_pages(collection, exchange("theirs.test", "authorization: Bearer abc")[::-1])
    assert re.search(
        r"2 captures made with a login, from (ours|theirs).test, (ours|theirs).test\.", warning()
    )
    add_block(collection, BlockKind.SITE, "theirs.test", "")
    assert "1 capture made with a login, from ours.test." in warning()
    ours.unlink()
    update_captures(collection)
    assert warning() == ""


PUBLIC = ("--public-url", "https://example.org/archive/")


@pytest.mark.parametrize(
    ("options", "is_shown"),
    [((), True), (PUBLIC, False), (("--allow-host", "a.test"), False), ((*PUBLIC, "--publish-logins"), True)],
)
def test_what_a_login_saw_is_shown_to_others_only_on_request(tmp_path, options, is_shown):
    collection = build_collection(tmp_path / "collection", exchange("club.test", "Authorization: Basic YTpi"))
    add_pages(collection, [Page("http://open.test/", "test")])
    build_index(collection.root)
    server = Server(collection, *options)
    try:
        add_pages(collection, exchange("later.test", "Authorization: Basic YTpi"))
        statuses = [
            server.get(f"/web/2026id_/http://{host}.test/").status for host in ("open", "club", "later")
        ]
        listings = [server.get(path).text for path in ("/", "/api/search?q=test", "/cdx?url=club.test")]
    finally:
        server.process.terminate()
    assert ("club.test" in server.process.communicate(timeout=30)[1]) == bool(options)
    assert statuses == ([200, 200, 200] if is_shown else [200, 404, 404])
    assert ["club.test" in listing for listing in listings] == [is_shown] * 3


def test_what_readers_asked_for_is_listed_only_on_the_servers_own_machine(tmp_path):
    with Server(build_collection(tmp_path, [Page("http://open.test/", "x")]), *PUBLIC) as server:
        assert "missing.txt" not in server.get("/web/2026/http://asked.test/", host="example.org").text
        assert "http://asked.test/" in server.get("/missing.txt").text
        for headers in ({"host": "example.org"}, {"x_forwarded_for": "192.0.2.1"}):
            answer = server.get("/missing.txt", **headers)
            assert (answer.status, "asked.test" in answer.text) == (404, False)
