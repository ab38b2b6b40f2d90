"""The links that a crawler gets from a page."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.extract.links import LinkKind, find_links, has_links
from heritrix_py.web.urls import resolve

PAGE = "http://h/f/x/page?old"

BASES = [
    "http://h/",
    "https://h/a",
    "http://u:p@h:81/a//b/c/?x/",
    "https://[::1]/a/b/",
    "http://h/C:/%2F/x",
    PAGE,
]


def paths(body, charset="utf-8", media_type="text/html", url=PAGE):
    body = body.encode() if isinstance(body, str) else body
    return [link.url.removeprefix("http://h") for link in find_links(url, body, media_type, charset).links]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<img srcset="/f(1,1)/a.jpg 1x,/b.jpg 2x">', ["/f(1,1)/a.jpg", "/b.jpg"]),
        ('<img data-srcset="/a.jpg,, /b.jpg (x,y) 2x, /c?a&amp;b">', ["/a.jpg", "/b.jpg", "/c?a&b"]),
        ('<img srcset="data:image/gif;base64,AAAA 1x, /b 2x" data-src=a.png>', ["/b", "/f/x/a.png"]),
        ('<p data-src=true data-lazy=1.5 data-bg=#fff data-image="{{a.png}}" data-original=\'["/a"]\'>', []),
        ("<p data-bg=\"url('/a.png')\">", ["/a.png"]),
        ('<a href=p></a><base target=x><base href="/f/"><base href=/g/>', ["/f/p", "/f/"]),
        ("<template><base href=/t/></template><a href=p>", ["/f/x/p"]),
        ("<base href=ftp://h/><a href=p><a href=http://h/q>", ["/q"]),
        ('<meta property="og:site_name" content="Shop.com"><meta property=og:image content=/i>', ["/i"]),
        ('<a href=" http://h/a"><a href="/b\n/c\t "><a href="/d #e">', ["/a", "/b/c", "/d%20"]),
        ('<a href="?a=1&copy=2&amp;b">', ["/f/x/page?a=1&copy=2&b"]),
        ('<a href="/%7Euser/a[1].png"><a href=/a//b><a href=/p?>', ["/%7Euser/a[1].png", "/a//b", "/p?"]),
        ("<a href=/Page><a href=/page#1><a href=/page#2><a href=/page/>", ["/Page", "/page", "/page/"]),
        ("<a href=#x><img src=''><a href=mailto:a@h><a href=javascript:x()><a href=http://[>", []),
        ("<meta http-equiv=Refresh content=\"0; URL = '/a;b' x\">", ["/a;b"]),
        ("<meta http-equiv=refresh content=5><meta http-equiv=refresh content=1,/b>", ["/b"]),
        ('<p style="background:url(&quot;/a&quot;)"><style>@import "/b&amp;";</style>', ["/a", "/b&amp;"]),
        ("<!-- <a href=/a> --><!--[if IE]><script src=/b></script><![endif]-->", ["/b"]),
        ("<noscript><img src=/a><iframe src=/b></noscript><a href=/c>", ["/a", "/b", "/c"]),
        (
            "<iframe srcdoc='<base href=/b/><img src=&quot;a?x&amp;amp;y&quot;>'></iframe>",
            ["/b/a?x&y", "/b/"],
        ),
        (
            "<svg><use xlink:href=/a#i /><image href=/b /><style>a{b:url(/c&amp;)}</style>",
            ["/a", "/b", "/c&"],
        ),
        (
            "<applet codebase=/j code=A.class archive='a.jar,b.jar'>",
            ["/j", "/j/a.jar", "/j/b.jar", "/j/A.class"],
        ),
        ('<script type=importmap>{"imports": {"/key.js": "\\/a.js"}}</script>', ["/a.js"]),
    ],
)
def test_references_resolve_as_in_a_browser(markup, expected):
    assert paths(markup) == expected


@pytest.mark.parametrize(
    ("markup", "kind", "context"),
    [
        ("<A HREF=/u>", LinkKind.NAVIGATION, "a/@href"),
        ("<link rel=next href=/u>", LinkKind.NAVIGATION, "link/@href"),
        ("<link rel='Alternate Stylesheet' href=/u>", LinkKind.EMBED, "link/@href"),
        ("<link rel=preconnect href=/u>", LinkKind.HINT, "link/@href"),
        ("<object data=/u>", LinkKind.EMBED, "object/@data"),
        ("<param name=movie value=/u>", LinkKind.EMBED, "param/@value"),
        ("<source srcset=/u>", LinkKind.EMBED, "source/@srcset"),
        ("<source src=/u>", LinkKind.MEDIA, "source/@src"),
        ("<video data-src=/u>", LinkKind.MEDIA, "video/@data-src"),
        ("<form action=/u>", LinkKind.FORM, "form/@action"),
        ("<a ping=/u>", LinkKind.FORM, "a/@ping"),
        ("<x\x1b[2J data-src=/u>", LinkKind.EMBED, "*/@data-src"),
    ],
)
def test_links_say_why_and_where_they_were_written(markup, kind, context):
    assert find_links(PAGE, markup.encode(), "text/html").links == (("http://h/u", kind, context),)


@pytest.mark.parametrize(
    ("content", "nofollow"),
    [("NOINDEX,NOFOLLOW", True), ("none", True), ("noindex", False), ("max-image-preview: none", False)],
)
def test_meta_robots_nofollow_is_reported(content, nofollow):
    page = f'<meta name=ROBOTS content="{content}">'.encode()
    assert find_links(PAGE, page, "text/html").nofollow is nofollow


@pytest.mark.parametrize(
    ("body", "label", "expected"),
    [
        ('<a href="/ñ?q=ñ">'.encode("latin-1"), "latin1", "/%C3%B1?q=%F1"),
        ('\ufeff<a href="/ñ?q=ñ">'.encode(), "cp1251", "/%C3%B1?q=%C3%B1"),
        ('\ufeff<a href="/ñ?q=ñ">'.encode("utf-16-be"), None, "/%C3%B1?q=%C3%B1"),
        ('<meta charset=koi8-r><a href="/я">'.encode("koi8-r"), "utf-9", "/%D1%8F"),
        (b'\xff<a href="/\xff">', "utf-8", "/%EF%BF%BD"),
        ('<style>a{content:"表";b:url(/表)}</style>'.encode("cp932"), "shift_jis", "/%E8%A1%A8"),
        ('<a title="あ" href="/あ">'.encode("iso2022_jp"), "iso-2022-jp", "/%E3%81%82"),
    ],
)
def test_the_pages_encoding_is_honoured(body, label, expected):
    assert paths(body, label) == [expected]


def test_pages_of_one_folder_keep_their_own_names():
    for name in ("/f/one", "/f/two"):
        assert paths("<a href=?p><a href=http:?q>", url=f"http://h{name}") == [f"{name}?p", f"{name}?q"]


def test_other_formats():
    assert paths('@charset "windows-1251"; @import "/я";'.encode("cp1251"), None, "text/css") == ["/%D1%8F"]
    xhtml = '<?xml-stylesheet href="/s"?><html><script src="/a"/><title/><a href="/b"/></html>'
    assert paths(xhtml, media_type="application/xhtml+xml") == ["/s", "/a", "/b"]
    assert paths('<svg><image href="/a"/></svg>', media_type="image/svg+xml") == ["/a"]
    assert paths("<a href=/a>", media_type="image/png") == []
    assert has_links("text/css") and not has_links("image/png")


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("opening", "repeated", "closing"),
    [
        ("", "<div>", ""),
        ("", "<svg><style>", "<p>"),
        ("", "<noscript>", "</noscript>"),
        ("", "<!--[if ", "-->"),
        ("<script>", "<!--<script>", "--></script>"),
        ("<p ", "href ", ">"),
        ("<p srcset='data:x y", "(", "'>"),
        ("<p style='", "a(&a", "'>"),
        ("<p data-bg='", ".a   ", "{'>"),
        ("<meta http-equiv=refresh content='1", " ", "'>"),
        ("<script type=importmap>", '"\\', "</script>"),
    ],
)
def test_a_megabyte_of_repetition_does_not_stall(opening, repeated, closing):
    assert paths(opening + repeated * (1_000_000 // len(repeated)) + closing + "<a href=/end>") == ["/end"]


def test_links_equal_the_doms_on_a_real_site(postgres_docs):
    pages = sorted(postgres_docs.glob("*.html"))[::5]
    assert len(pages) > 200
    for page in pages:
        body, url = page.read_bytes(), f"http://h/docs/{page.name}"
        nodes = LexborHTMLParser(body).css("[href], [src], object[data]")
        written = [node.attributes.get(name) or "#" for node in nodes for name in ("href", "src", "data")]
        expected = {resolve(text, url) for text in written if not text.startswith("#")} - {None}
        assert {link.url for link in find_links(url, body, "text/html").links} == expected, page.name


def test_everything_that_wget_fetches_is_found(site, program, tmp_path):
    places = """
        a:href applet:code area:href bgsound:src body:background embed:href embed:src fig:src frame:src
        img:href img:lowsrc img:src img:srcset input:src layer:src link:href object:data overlay:src
        script:src table:background td:background th:background video:src video:poster audio:src
        audio:poster source:src source:srcset iframe:src
    """
    pairs = [place.split(":") for place in places.split()]
    page = "".join(f"<{tag} {name}=/{tag}-{name}></{tag}>" for tag, name in pairs)
    page += "<meta http-equiv=refresh content='1; url=/refresh'><link rel=prefetch href=/prefetch>"
    page += "<p style='a:url(/attribute)'><style>@import '/sheet';</style><noframes><a href=/in></noframes>"
    site.add("/", page)
    command = [program("wget"), "--no-config", "--no-proxy", "-q", "--mirror", "-p", site.url()]
    subprocess.run(command, cwd=tmp_path, timeout=60)

    fetched = {site.url(path) for path in site.paths if path not in ("/", "/robots.txt")}
    links = find_links(site.url(), page.encode(), "text/html").links
    assert len(fetched) > 25
    assert fetched <= {link.url for link in links if link.kind not in (LinkKind.HINT, LinkKind.FORM)}


@settings(max_examples=500, deadline=None)
@given(
    st.sampled_from(BASES),
    st.lists(
        st.sampled_from(["/", ".", "..", "../", "./", "a", "B~", "-_9", ".html"]), min_size=1, max_size=7
    ),
)
def test_plain_paths_lead_where_the_url_parser_says(base, pieces):
    written = "".join(pieces)
    found = find_links(base, f'<a href="{written}">'.encode(), "text/html").links
    assert [link.url for link in found] == list(filter(None, [resolve(written, base)]))
