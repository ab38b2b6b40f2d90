import gzip

import pytest

from heritrix_py.extract.listings import may_be_listing, read_listing
from heritrix_py.web.timestamps import to_timestamp

SITEMAP = """<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<!-- <url><loc>http://h.test/commented</loc></url> -->
<url><loc> http://h.test/a?x=1&amp;y=2&copy=3 </loc><lastmod>2024-05-06</lastmod>
  <image:image><image:loc>http://h.test/a.png</image:loc></image:image></url>
<url><loc><![CDATA[http://h.test/é&amp;]]></loc></url></urlset>"""


def read(text):
    listing = read_listing("http://h.test/f/list", text.encode() if isinstance(text, str) else text)
    return [
        (e.url.removeprefix("http://h.test"), e.role, e.modified and to_timestamp(e.modified)[:8])
        for e in listing.entries
    ]


@pytest.mark.parametrize(
    "body",
    [
        SITEMAP,
        "Notice: x\n" + SITEMAP,
        SITEMAP.replace("?><", "?><!-- not for <html> pages --><"),
        SITEMAP[:-15],
        SITEMAP.encode("utf-16"),
        gzip.compress(SITEMAP.encode()) + b"junk",
    ],
    ids=["plain", "after a warning", "commented", "cut", "utf-16", "gzip and junk"],
)
def test_a_sitemap_however_it_is_served(body):
    assert read(body) == [
        ("/a?x=1&y=2&copy=3", "page", "20240506"),
        ("/a.png", "attachment", "20240506"),
        ("/%C3%A9&amp;", "page", None),
    ]


def test_an_index_and_a_list_of_lines():
    assert read("<s:sitemapindex><s:sitemap><s:loc>/1.xml.gz</s:loc></s:sitemap>") == [
        ("/1.xml.gz", "listing", None)
    ]
    assert read("http://h.test/a\r\n\r\nnot one\r\n") == [("/a", "page", None)]


def test_rss():
    assert read(
        """<rss><channel><link>http://h.test/</link><image><url>/logo</url></image>
        <item><link>/a</link><guid isPermaLink="false">http://h.test/id</guid>
        <pubDate>Mon, 06 May 2024 10:00:00 GMT</pubDate><enclosure url="/a.mp3"/></item>
        <item><guid>http://h.test/b</guid></item></channel></rss>"""
    ) == [
        ("/", "page", None),
        ("/a", "page", "20240506"),
        ("/a.mp3", "attachment", "20240506"),
        ("/b", "page", None),
    ]


def test_atom():
    assert read(
        """<feed xml:base="/news/"><link rel="self" href="me"/><link rel="next" href="2"/>
        <entry xml:base="x/"><link href="a"/><updated>2024-05-06T10:00:00Z</updated></entry>
        <entry><link href="b"/></entry></feed>"""
    ) == [("/news/2", "listing", None), ("/news/x/a", "page", "20240506"), ("/news/b", "page", None)]


def test_other_documents_are_not_listings():
    page = b"<?xml version='1.0'?><html><body><rss>"
    assert may_be_listing(SITEMAP.encode()) and not may_be_listing(page) and not may_be_listing(b"words")
    assert read_listing("http://h.test/", page) is read_listing("http://h.test/", b"<svg/>") is None


def test_entities_that_the_document_defines_stay_as_written():
    assert read('<!DOCTYPE u [<!ENTITY e "x">]><urlset><url><loc>/&e;</loc>') == [("/&e;", "page", None)]
