import pytest
from ada_url import normalize_url
from hypothesis import given, settings
from hypothesis import strategies as st

from heritrix_py.errors import BadInput
from heritrix_py.web.surt import surt_key, surt_prefix
from heritrix_py.web.urls import from_user, host_of, resolve, resolve_header, split

BASE = "http://h.test/f/x"


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        (" http://o.test/a\n/b#c", "http://o.test/a/b"),
        ("/%7Euser/a[1].png", "http://h.test/%7Euser/a[1].png"),
        ("/a//b", "http://h.test/a//b"),
        ("/p?", "http://h.test/p?"),
        ("..\\y", "http://h.test/y"),
        ("//BÜCHER.test:80", "http://xn--bcher-kva.test/"),
        ("a\ud800", "http://h.test/f/a%EF%BF%BD"),
        ("mailto:a@h.test", None),
        ("http://[", None),
    ],
)
def test_references_resolve_as_in_a_browser(reference, url):
    assert resolve(reference, BASE) == url


def spelt_from(*pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


@settings(derandomize=True, deadline=None, max_examples=2000)
@given(
    st.sampled_from(["http://", "https://"]),
    st.sampled_from(["h.test", "127.0.0.1", "127.0.00.1", "1.2.3.256", "1.2.3", "h.0x1", "xn--a.test"])
    | spelt_from("h", "H", ".", "-", "1", "xn--", "u@", most=4),
    st.sampled_from(["", "", "", ":", ":80", ":443", ":0080", ":8000", ":59999", ":65536"]),
    spelt_from(*"///..aZ_~%+,:;=@&-?#' ^|\\", "%2e", "%2E", most=6),
)
def test_a_url_that_is_spared_the_parser_is_one_that_it_would_not_change(scheme, host, port, rest):
    for url in (f"{scheme}{host}{port}/{rest}", f"{scheme}{host}{port}{rest}"):
        try:
            expected = normalize_url(url).partition("#")[0]
        except ValueError:
            expected = None
        assert resolve(url) == expected
        if host and expected:
            assert resolve(url, BASE) == expected


def test_a_query_is_encoded_in_the_pages_charset_and_a_path_in_utf8():
    assert resolve("ñ?q=ñ&r=☃#ñ", BASE, "cp1252") == "http://h.test/f/%C3%B1?q=%F1&r=%26%239731%3B"


def test_a_headers_bytes_are_percent_encoded_once():
    assert resolve_header("/\xc3\xb1/\xf1/%C3%B1", BASE) == "http://h.test/%C3%B1/%F1/%C3%B1"
    assert resolve_header("//b\xc3\xbccher.test/", BASE) == "http://xn--bcher-kva.test/"


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "https://example.org/"),
        ("example.org/a?b=http://c", "https://example.org/a?b=http://c"),
        (" <HTTP://Example.org/a#b> ", "http://example.org/a"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:81", "http://[::1]:81/"),
        ("example.org:443", "https://example.org/"),
    ],
)
def test_typed_addresses(typed, url):
    assert from_user(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "htp://a.test",
        "http//a.test",
        "http://",
        "http://http://a.test",
        "a b.test",
        "a,test",
        "/etc",
        "a..b",
    ],
)
def test_a_mistyped_address_is_refused(typed):
    with pytest.raises(BadInput, match="not a web address"):
        from_user(typed)


def test_parts():
    parts = split("https://u:p@[::1]:8443/a@b?c?d")
    assert (parts.origin, parts.path, parts.query) == ("https://[::1]:8443", "/a@b", "c?d")
    assert split("http://[::1]/").port == 80
    assert (host_of("HTTP://u@A.test:1/x"), host_of("dns:a.test")) == ("a.test", "")


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://WWW2.Example.org:443/A/?b=2&a=1#x", "org,example)/a?a=1&b=2"),
        ("http://example.org:8080", "org,example:8080)/"),
        ("http://example.org/%7Ea b/%2520//c?", "org,example)/~a%20b/%20/c"),
        ("http://example.org/–", "org,example)/%e2%80%93"),
        (f"http://example.org/?PHPSESSID={'a' * 32}&x=1", "org,example)/?x=1"),
        ("dns:Example.org", "dns:example.org"),
    ],
)
def test_surt_keys(url, key):
    assert surt_key(url) == key


def test_a_folders_prefix_does_not_cover_its_neighbours():
    assert not surt_key("http://h.test/docs2").startswith(surt_prefix("http://h.test/docs/"))
    assert surt_key("http://h.test/docs/a").startswith(surt_prefix("http://h.test/docs/"))
