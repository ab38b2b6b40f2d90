"""The same `Set-Cookie` headers go to Chromium and to the cookie store, which must send back the same."""

import time
from email.utils import formatdate

import pytest

from heritrix_py.crawl.fetch.cookies import CookieStore
from heritrix_py.web.headers import parse_fields
from heritrix_py.web.urls import split
from tests.support.sites import Reply

FUTURE, PAST = "Wed, 09 Oct 2080 10:00:00 GMT", "Tue, 09 Oct 2001 10:00:00 GMT"
DATES = [
    *(FUTURE, PAST, f'"{PAST}"', "", "0", "-1", "never", "Mi, 09 Okt 2030 10:00:00 GMT"),
    *("Di, 09 Okt 2001 10:00:00 GMT", "Tuesday, 09-Oct-01 10:00:00 GMT", "Tue Oct  9 10:00:00 2001"),
    *("09 October 2001 1:2:3", "2001-10-09T10:00:00Z", "09 Oct 2001", "31 Feb 2001 10:00:00"),
    *("09 Oct 69 10:00:00", "09 Oct 70 10:00:00", "09 Oct 2001 25:00:00", "09 Oct 99999 10:00:00"),
    *("Thu, 01 Jan 1970 00:00:00 GMT", "01 Jan 1601 00:00:01", "01 Jan 0001 00:00:00", "9 Oct 2001 10:00"),
    *("Tue, 09 Oct 2001 10:00:00 +0200", "Fri, 31 Dec 9999 23:59:59 GMT", "Oct 9 2001 10:00:00.000"),
]
ATTRIBUTES = [
    *(f"Expires={date}" for date in DATES),
    *(f"Max-Age={age}" for age in ["", "0", "-5", "+500", "500", "5x", "1.5", '"0"', " 0 ", "9" * 30]),
    *(f"Max-Age=500; Expires={PAST}", f"Expires={FUTURE}; Max-Age=0", f"Max-Age=x; Expires={PAST}"),
    *("Max-Age=0; Max-Age=500", "Max-Age=0; Max-Age=x", "Max-Age"),
    *(f"Domain={name}" for name in ["", ".", "shop.test", ".SHOP.test", "www.shop.test", "test", "hop.test"]),
    *(f"Domain={name}" for name in ['"shop.test"', "shop.test.", "..shop.test", "shop.test:80", "a.test"]),
    *("Domain=a.www.shop.test", "Domain=shop.test; Domain=", "Domain=a.test; Domain=shop.test", "Domain"),
    *(f"Path={path}" for path in ["", "/", '"/"', "app", "/app", "/app/", "/ap", "/APP", "/app/page", "/ "]),
    *("Path=/; Path=x", "Path=/a b", "Path=/caf%C3%A9", "Path=/caf\xc3\xa9", "Path=/x/../app", "Path=/app?x"),
    *("Path=/" + "x" * 1100, "pAtH = /", "Path=/, b=2", "Version=1; Port=1; Discard; Comment=x", ";;; "),
    *("Secure", "secure=false", "HttpOnly", "SameSite=None", "SameSite=None; Secure", "SameSite=Strict"),
    *("SameSite=odd", "Partitioned", "Partitioned; Secure"),
]
OTHERS = [
    *('quote=a\\"b', 'quoted="a b"', 'cut="a;b"', 'open="a', "comma=a,b", "spaced = a  b ", "equals=a=b=="),
    *("empty=", "high=\xc3\xa9", 'json={"a":[1]}', "a[b]=1", "$Version=1", "Path=named", "two words=1"),
    *("tab=a\tb", "bell=a\x07b", "big=" + "x" * 4094, "nameless", "=hidden=1", "=", "twice=1", "twice=2"),
    *("gone=1", "gone=; Max-Age=0", "both=host", "both=domain; Domain=www.shop.test"),
    *("__Secure-a=1", "__Secure-b=1; Secure", "__secure-c=1", "__Host-a=1; Secure", "__Host-b=1; Path=/"),
    *("__Host-c=1; Secure; Path=/", "__Host-d=1; Secure; Path=/; Domain=shop.test"),
    *("__Http-a=1; Secure", "__Http-b=1; Secure; HttpOnly"),
]
COOKIES = [f"c{number}=1; {attributes}" for number, attributes in enumerate(ATTRIBUTES)] + OTHERS
PATHS = ["/", "/app", "/app/page", "/apple", "/a%20b", "/caf%C3%A9"]


@pytest.fixture(scope="module")
def shop_browser(chromium):
    """It finds `shop.test` on loopback. `localhost` would not do: browsers trust it like https."""
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP *shop.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=flags) as it,
    ):
        yield it


@pytest.fixture
def compare(shop_browser, make_site, server_tls):
    sites = {"http": make_site(), "https": make_site(tls=server_tls())}
    store = CookieStore()
    with shop_browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()

        def visit(scheme, host, path, headers=()):
            """Returns the pairs that both sent."""
            site = sites[scheme]
            site.fallback = lambda visit: Reply('<link rel="icon" href="data:,">', headers=headers)
            url = f"{scheme}://{host}:{site.port}{path}"
            page.goto(url)
            theirs = site.log[-1].headers["Cookie"] or ""
            ours = store.header_for(split(url))
            differences = set(ours.split("; ")) ^ set(theirs.split("; "))
            assert not differences, url
            assert ours == theirs
            store.accept(split(url), parse_fields("".join(f"{name}: {value}\r\n" for name, value in headers)))
            return theirs.split("; ")

        yield visit


def setting(*cookies):
    return [("Set-Cookie", cookie) for cookie in cookies]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_odd_cookies_return_as_from_chromium(compare, scheme):
    compare(scheme, "www.shop.test", "/app/set", setting(*COOKIES))
    assert len(max((compare(scheme, "www.shop.test", path) for path in PATHS), key=len)) > 60
    for host in ("shop.test", "a.www.shop.test"):
        assert compare(scheme, host, "/app/page") != [""]
    compare("http" if scheme == "https" else "https", "www.shop.test", "/app/page")


def test_cookies_are_replaced_and_cleared_as_in_chromium(compare):
    compare(
        "https", "shop.test", "/", setting("safe=1; Secure", "a=1", "b=1", "c=1", "d=1; Domain=shop.test")
    )
    compare("http", "shop.test", "/", setting("safe=2", "safe=3; Path=/x", "a=2", "b=1", "d=; Max-Age=0"))
    assert compare("https", "shop.test", "/x") == ["safe=1", "b=1", "c=1", "d=1", "a=2"]


def test_an_address_has_no_domain(compare):
    compare("http", "127.0.0.1", "/", setting("a=1; Domain=127.0.0.1", "b=1; Domain=0.0.1", "c=1; Domain="))
    assert compare("http", "127.0.0.1", "/") == ["a=1", "c=1"]


def test_expiry_is_read_by_the_servers_clock(compare):
    slow = time.time() - 86400
    cookies = [
        f"{name}=1; Expires={formatdate(slow + gap, usegmt=True)}" for name, gap in [("a", 600), ("b", -9)]
    ]
    compare("http", "shop.test", "/", [("Date", formatdate(slow, usegmt=True)), *setting(*cookies)])
    assert compare("http", "shop.test", "/") == ["a=1"]
