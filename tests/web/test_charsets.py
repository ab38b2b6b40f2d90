import pytest
import webencodings

from heritrix_py.web.charsets import codec_for, decode_text, label_for, sniff_charset
from heritrix_py.web.media import parse_content_type, sniff_media_type

RUSSIAN = "Архив хранит страницы, которые больше нельзя увидеть в сети."


def read(body, label=None, media_type="text/html"):
    return decode_text(body, sniff_charset(body, label, media_type))


def test_the_mark_beats_the_header_which_beats_the_page():
    page = f'<meta charset="koi8-r">{RUSSIAN}'
    assert read(page.encode("utf-8-sig"), "cp1251") == page
    assert read(page.encode("cp1251"), "cp1251") == page
    assert read(page.encode("koi8-r")) == page


@pytest.mark.parametrize(
    ("start", "media_type"),
    [
        (
            '<!-- <meta charset=utf-8> --><META content="text/html; charset=cp866" http-equiv=content-type>',
            "text/html",
        ),
        ('<meta name=description content="use charset=big5"><meta charset=ibm866>', "text/html"),
        ('<?xml version="1.0" encoding="cp866"?>', "application/xml"),
        ('@charset "cp866";', "text/css"),
    ],
)
def test_declarations_inside(start, media_type):
    assert sniff_charset(start.encode(), None, media_type) == "cp866"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "utf-16-le"),
        ("Le café est fermé à Noël.", "cp1252"),
        ("ウェブアーカイブは過去のページを保存します。", "cp932"),
        ("ウェブアーカイブは過去のページを保存します。", "iso2022_jp"),
        ("웹 아카이브는 과거의 페이지를 보존합니다.", "euc-kr"),
        ("网络档案馆保存过去的网页，供研究人员使用。", "gbk"),
    ],
)
def test_a_misspelt_label_leaves_it_to_detection(text, codec):
    page = f"<html><head></head><body class='article'><div id='content'><p class='lead'>{text}"
    assert read(page.encode(codec), "uft-8") == page


def test_a_few_bad_bytes_leave_utf8_as_it_is():
    assert (
        read(RUSSIAN.encode() + b"\xff.", "utf-8") == read(RUSSIAN.encode() + b"\xff.") == RUSSIAN + "\ufffd."
    )


def test_every_codec_has_a_label_that_leads_back_to_it():
    assert all(
        map(codec_for, ["latin1", "sjis", "gb2312", "big5", "euc-kr", "euc-jp", "tis-620", "mac", "l2"])
    )
    known = set(filter(None, map(codec_for, webencodings.LABELS)))
    assert [codec for codec in known if codec_for(label_for(codec)) != codec] == []


def test_content_types():
    assert parse_content_type('Text/HTML ; Charset="UTF-8"') == ("text/html", "UTF-8")
    assert parse_content_type("nonsense") == parse_content_type(None) == ("", None)


@pytest.mark.parametrize(
    ("start", "declared", "sniffed"),
    [
        (b"%PDF-1.4", "text/html", "application/pdf"),
        (b"\n<!DOCTYPE html>", "application/pdf", "text/html"),
        (b"<html>", "text/plain", "text/plain"),
        (b"<html>", "", "text/html"),
        (b"PK\x03\x04", "application/epub+zip", "application/epub+zip"),
        (b"words", "application/octet-stream", "text/plain"),
        (b"\0\1", "", "application/octet-stream"),
    ],
)
def test_sniffing(start, declared, sniffed):
    assert sniff_media_type(start, declared) == sniffed
