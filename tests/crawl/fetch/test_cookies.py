import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from heritrix_py.crawl.control.cookie_keeping import CookieKeeper
from heritrix_py.crawl.fetch.cookies import MAX_COOKIES_FOR_SITE, CookieStore
from heritrix_py.crawl.fetch.values import Request, SavedCookie
from heritrix_py.errors import BadInput
from heritrix_py.web.headers import Headers
from heritrix_py.web.urls import split

EXPORT = """# Netscape HTTP Cookie File

#HttpOnly_.example.org\tTRUE\t/\tFALSE\t0\tsid\ts3
example.org\tFALSE\t/\tFALSE\t4102444800.5\tempty\t
example.org\tFALSE\t/\tFALSE\t1000\texpired\tx
"""


def sent(store, url):
    return set(filter(None, store.header_for(split(url)).split("; ")))


def accept(store, url, *values):
    return store.accept(split(url), Headers(("Set-Cookie", value) for value in values))


def test_cookies_go_where_a_browser_would_send_them():
    store = CookieStore()
    headers = ["own=1; Path=/", "wide=1; Domain=a.co.uk; Path=/", "all=1; Domain=co.uk; Path=/", "deep=1"]
    accept(store, "https://a.co.uk/x/y", *headers, "safe=1; Secure; Path=/", "", "=", ";;")
    assert sent(store, "http://a.co.uk/x/z") == {"own=1", "wide=1", "deep=1"}
    assert sent(store, "https://a.co.uk/xx") == {"own=1", "wide=1", "safe=1"}
    assert "own=1" not in sent(store, "http://www.a.co.uk/")
    assert "wide=1" in sent(store, "http://www.a.co.uk/")
    assert sent(store, "http://b.co.uk/") == set()
    assert accept(store, "https://a.co.uk/", "own=; Max-Age=0", "unknown=; Max-Age=0") == ["own"]
    assert not any(pair.startswith("own") for pair in sent(store, "http://a.co.uk/"))


def test_a_site_cannot_set_cookies_without_end():
    store = CookieStore()
    for batch in range(3):
        accept(store, "http://a.test/", *(f"c{batch}_{number}=1" for number in range(100)))
    assert len(sent(store, "http://a.test/")) == MAX_COOKIES_FOR_SITE


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "a.localhost"])
def test_a_servers_cookie_returns_unchanged_after_a_restore(site, make_fetcher, host):
    site.add("/", headers={"Set-Cookie": 'a="\xe9 1"; HttpOnly'})
    request = Request(f"http://{host}:{site.port}/")
    first, second = make_fetcher(allow_private=True), make_fetcher(allow_private=True)
    first.fetch(request)
    assert not first.fetch(request).masked
    stored = json.dumps([asdict(cookie) for cookie in first.saved_cookies()])
    second.restore_cookies(SavedCookie(**fields) for fields in json.loads(stored))
    second.fetch(request)
    assert [visit.headers["Cookie"] for visit in site.log] == [None, 'a="\xe9 1"', 'a="\xe9 1"']


@pytest.mark.parametrize(
    "data",
    [
        EXPORT.encode(),
        EXPORT.replace("\n", "\r\n").encode("utf-8-sig"),
        EXPORT.encode("utf-16"),
        EXPORT.replace("\t", "    ").partition("\n")[2].encode(),
        b'[{"domain": ".example.org", "name": "sid", "value": "s3"},'
        b' {"domain": "example.org", "name": "empty", "value": "", "expires": -1}]',
    ],
    ids=["clean", "windows", "utf-16", "pasted", "json"],
)
def test_exports_are_read_as_people_save_them(tmp_path, data):
    (tmp_path / "cookies.txt").write_bytes(data)
    store = CookieStore()
    store.load(str(tmp_path / "cookies.txt"))
    assert sent(store, "http://example.org/") == {"sid=s3", "empty="}
    assert sent(store, "http://www.example.org/") == {"sid=s3"}


def test_the_operators_cookies_are_masked_and_never_saved(site, make_fetcher, tmp_path):
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\ts3cret\n")
    site.add("/", headers={"Set-Cookie": "theme=dark"})
    fetcher = make_fetcher(cookies_file=str(tmp_path / "cookies.txt"))
    fetcher.fetch(Request(site.url()))
    result = fetcher.fetch(Request(site.url()))
    assert site.log[1].headers["Cookie"] == "sid=s3cret; theme=dark"
    assert b"Cookie: sid=[masked]; theme=[masked]\r\n" in result.request
    assert [cookie.name for cookie in fetcher.saved_cookies()] == ["theme"]


def test_fresh_cookies_from_the_operator_replace_a_kept_session(tmp_path):
    def store_with(value, kept=()):
        (tmp_path / "cookies.txt").write_text(f"a.test\tFALSE\t/\tFALSE\t0\tsid\t{value}\n")
        store = CookieStore()
        store.load(str(tmp_path / "cookies.txt"))
        for cookie in kept:
            store.restore(cookie)
        return store

    first = store_with("old")
    accept(first, "https://a.test/", "sid=renewed")
    assert sent(store_with("old", first.saved(None)), "https://a.test/") == {"sid=renewed"}
    assert sent(store_with("fresh", first.saved(None)), "https://a.test/") == {"sid=fresh"}


def test_the_cookies_that_release_0_3_kept_are_read(tmp_path):
    rows = [["a.test", "/", "sid", "1", False, None], ["a.test", "/", "bare", None, False, None]]
    with closing(sqlite3.connect(tmp_path / "kept.sqlite")) as old, old:
        old.executescript("CREATE TABLE sites (site TEXT PRIMARY KEY, cookies TEXT); PRAGMA user_version = 1")
        old.execute("INSERT INTO sites VALUES ('a.test', ?)", [json.dumps(rows)])
    store = CookieStore()
    with closing(CookieKeeper(tmp_path / "kept.sqlite")) as keeper:
        for cookie in keeper.load():
            store.restore(cookie)
    assert store.header_for(split("http://a.test/")) == "sid=1; bare"


def test_a_wrong_file_is_refused_without_being_quoted(make_fetcher, tmp_path):
    (tmp_path / "cookies.txt").write_text("# cookies\nsid=s3cret\n")
    with pytest.raises(BadInput, match="line 2") as error:
        make_fetcher(cookies_file=str(tmp_path / "cookies.txt"))
    assert "s3cret" not in str(error.value)
