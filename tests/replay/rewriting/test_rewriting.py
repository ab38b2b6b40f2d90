"""Rewritten pages lead into the archive, and are otherwise the bytes that were captured."""

import random

import pytest

from heritrix_py.extract.links import find_links
from heritrix_py.web.urls import resolve
from replay.rewriting import Form, PathMapping, rewrite_css, rewrite_html, rewrite_svg

PAGE = "http://h/f/page"
PATHS = PathMapping("/web", "2020")
WEB = "/web/2020mp_/"
INSERT = b"<script src=/i></script>"


def rewritten(markup, mapping=PATHS, insert=b""):
    return rewrite_html(markup.encode(), PAGE, "utf-8", mapping, insert).decode().replace(WEB, "~")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<A  HREF = /a#é x>", "<A  HREF = ~http://h/a#%C3%A9 x>"),
        ("<a href='//o/it&#39;s?a&amp;b'>", "<a href='~http://o/it&#39;s?a&amp;b'>"),
        ("<a href=../../a><a href=b/%2E./../..>", "<a href=~http://h/a><a href=~http://h/>"),
        ('<a href=" \\a"><a href="ht\ntp://o">', '<a href="~http://h/a"><a href="~http://o/">'),
        ('<img srcset="/a,1 1x,b 2x, /c">', '<img srcset="~http://h/a,1 1x,b 2x, ~http://h/c">'),
        ("<p style='a:url(&quot;/(&quot;)'>", "<p style='a:url(&quot;~http://h/\\28&#32;&quot;)'>"),
        ("<style>@import '/a?b&c';</style>", "<style>@import '~http://h/a?b&c';</style>"),
        ("<style>a{b:url('/#<\\/style>')}</style>", "<style>a{b:url('~http://h/#\\3c /style>')}</style>"),
        (
            "<meta http-equiv=refresh content='0;url=/a'>",
            "<meta http-equiv=refresh content='0;url=~http://h/a'>",
        ),
        ("<base href=//o><a href=a><a href=../b>", "<base href=~http://o/><a href=a><a href=~http://o/b>"),
        ("<link integrity=sha256-x integrity=y href=a>", '<link integrity="" integrity=y href=a>'),
        ("<meta http-equiv='Content-Security-Policy' content=x>", '<meta http-equiv="" content=x>'),
        (
            '<iframe srcdoc="<img src=/a?b&amp;amp;c integrity=x>">',
            '<iframe srcdoc="<img src=~http://h/a?b&amp;amp;c integrity=&quot;&quot;>">',
        ),
        (
            '<script type=importmap>{"imports":{"//o/a":"//o/a"},"scopes":{"/s/":{"b":"/b/"}},'
            '"integrity":{"./c":"sha256-x"}}</script>',
            '<script type=importmap>{"imports":{"//o/a":"~http://o/a"},"scopes":{"~http://h/s/":'
            '{"b":"~http://h/b/"}},"integrity":{"./c":""}}</script>',
        ),
    ],
)
def test_only_the_reference_changes(markup, expected):
    assert rewritten(markup) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "<a href=a><a href=../a?/../..><a href=?p><a href=#x><a href=''><a href>",
        "<img src=data:,x><a href=javascript:go('/a')><a href=mailto:a@h><a href=http://[>",
        "<script>location = 'http://o/'; '<a href=/a>'</script><p onclick=\"go('/a')\">",
        "<textarea><a href=/a></textarea><!-- <a href=/a> --> http://o/ <p style='fill:url(#a)'>",
    ],
)
def test_what_needs_no_change_has_none(markup):
    assert rewritten(markup) == markup


@pytest.mark.parametrize(
    "marked",
    [
        "<!DOCTYPE html><!-- <head> --><html lang=en>\n<HEAD id='>'>^<script></script>",
        "\ufeff<?xml version='1.0'?><!DOCTYPE html>^<script></script><head>",
        "<!doctype html><html>^<header>",
        "only text^",
        "^",
    ],
)
def test_the_insert_follows_the_doctype_and_precedes_scripts(marked):
    assert rewritten(marked.replace("^", ""), insert=INSERT) == marked.replace("^", INSERT.decode())


def test_a_long_insert_does_not_hide_the_charset():
    page = rewrite_html("<head><meta charset=sjis>表".encode("cp932"), PAGE, None, PATHS, b" " * 2000)
    assert page.startswith(b'<head><meta charset="shift_jis">')


@pytest.mark.parametrize(
    ("label", "codec"),
    [
        ("utf-16le", "utf-16-le"),
        ("utf-16be", "utf-16-be"),
        ("shift_jis", "cp932"),
        ("euc-jp", "euc_jp"),
        ("iso-2022-jp", "iso2022_jp"),
        ("gbk", "gb18030"),
        ("big5", "big5"),
    ],
)
def test_a_page_stays_in_its_own_encoding(label, codec):
    page = "表{}<a title=功 href={}>功<style>a{{content:'表功';b:url({})}}</style>表"
    body = page.format("", "/表", "/b").encode(codec)
    expected = page.format(INSERT.decode(), f"{WEB}http://h/%E8%A1%A8", f"{WEB}http://h/b")
    assert rewrite_html(body, PAGE, label, PATHS, INSERT) == expected.encode(codec)


@pytest.mark.parametrize("label", ["utf-8", "windows-1252", "shift_jis", "euc-jp", "euc-kr", "gbk", "big5"])
def test_invalid_bytes_survive(label):
    rng = random.Random(2026)
    for _ in range(300):
        noise = bytes(rng.choices(b"\x81\x8e\x8f\xa4\xe3\xfd\xff\\a1", k=rng.randrange(8)))
        page = b"<p>" + noise + b"<a href='%s'>" + noise + b"<a href=%s>" + noise
        expected = page % ((WEB.encode() + b"http://h/a",) * 2)
        assert rewrite_html(page % (b"/a", b"/a"), PAGE, label, PATHS) == expected


def test_style_sheets_and_svg_files():
    assert rewrite_css(b"a{b:url( /a\\) )}", PAGE, None, PATHS) == b"a{b:url( /web/2020mp_/http://h/a\\29  )}"
    svg = b'<svg><style><![CDATA[a{b:url(%s)}]]></style><use href="%s#i"/></svg>'
    assert rewrite_svg(svg % (b"/a", b"/a"), PAGE, None, PATHS) == svg % ((WEB.encode() + b"http://h/a",) * 2)


def test_a_mapping_is_asked_only_about_forms_that_it_does_not_keep():
    class Origins:
        def keeps(self, form):
            return form is not Form.ABSOLUTE

        def replace(self, reference, url, kind):
            return None if "leave" in reference else f"//{kind}.test/"

    page = "<a href=/a><a href=../../b><a href=//leave><img src=%s>"
    assert rewritten(page % "https://o/", Origins()) == page % "//embed.test/"


@pytest.mark.parametrize(
    "template",
    ['<a href="%s">', "<img srcset='%s 2x'>", "<p style=\"a:url('%s')\">", '<iframe srcdoc="<a href=%s>">'],
)
def test_every_link_of_a_rewritten_page_leads_to_its_own_capture(template):
    pieces = [*"/\\.a?#&(é ", "../", "../", "//o/", "%2e", "&amp;", "&#39;", "&quot;", "http:", "https://o"]
    archive = f"http://archive{WEB}"
    rng = random.Random(2026)
    for _ in range(1500):
        body = (template % "".join(rng.choices(pieces, k=rng.randrange(7)))).encode()
        live = [link.url for link in find_links(PAGE, body, "text/html", "utf-8").links]
        replayed = find_links(archive + PAGE, rewrite_html(body, PAGE, "utf-8", PATHS), "text/html", "utf-8")
        assert [link.url for link in replayed.links] == [resolve(archive + url) for url in live], body
