import json
import subprocess
import sys

import pytest

from heritrix_py.extract.document import NoText
from heritrix_py.extract.documents import extract_document
from heritrix_py.extract.documents.main_text import extract_main
from heritrix_py.extract.documents.typesetting import restore_words
from heritrix_py.web.media import sniff_media_type
from tests.support.documents import WORD, docx, epub, odt, paragraph, pdf, pptx, xlsx, zipped

URL = "http://h.test/file"
WORDS = "Größe Привет 日本語 한국어"
ENCODED = [
    ("cp1252", "Größe"),
    ("cp1251", "Привет"),
    ("cp932", "日本語の表"),
    ("gbk", "中文"),
    ("cp949", "한국어"),
]


def read(body, served_as=""):
    body = body.encode() if isinstance(body, str) else body
    return extract_document(body, sniff_media_type(body, served_as), None, URL)


@pytest.mark.parametrize("make", [docx, xlsx, pptx, odt, epub])
@pytest.mark.parametrize(
    "served_as", ["", "application/zip", "text/html", "application/pdf", "application/msword"]
)
def test_a_package_is_read_whatever_it_is_served_as(make, served_as):
    document = read(make(WORDS), served_as)
    assert (document.title, document.text.splitlines()[-1]) == ("Birds & bees", WORDS)


def test_tables_headers_and_footers_of_a_word_file_are_read():
    table = f"<w:tbl><w:tr><w:tc>{paragraph('left')}</w:tc><w:tc>{paragraph('right')}</w:tc></w:tr></w:tbl>"
    parts = {f"word/footer{n}.xml": f"<w:ftr {WORD}>{paragraph('Ministry')}</w:ftr>" for n in (1, 2)}
    assert read(docx("body", table, parts=parts)).text == "body\nleft\nright\nMinistry"


@pytest.mark.parametrize(("codec", "text"), ENCODED)
def test_rtf_is_read_in_its_code_page(codec, text):
    escaped = "".join(f"\\'{byte:02x}" for byte in text.encode(codec))
    assert read(f"{{\\rtf1\\ansi\\ansicpg{codec.replace('gbk', 'cp936')[2:]} {escaped}\\par}}").text == text


@pytest.mark.parametrize(
    ("label", "text"), [("shift_jis", "日本語"), ("koi8-r", "Привет"), ("utf-16", WORDS)]
)
def test_xml_and_epub_are_read_in_their_declared_encoding(label, text):
    assert (
        read(f'<?xml version="1.0" encoding="{label}"?><a>{text}</a>'.encode(label), "text/xml").text == text
    )
    assert read(epub(text, encoding=label)).text == text


def test_a_book_is_whole_though_its_markup_is_sloppy():
    book = read(epub("one<br>two<h1>three</h1>", {"0-unlisted.html": "<p>four"}))
    assert (book.text, book.headings) == ("one\ntwo\nthree\nfour", ((8, 13),))


@pytest.mark.parametrize("rows", ["", '<row r="900000"><c r="ZZ900000"><v>1</v></c></row>'])
def test_a_workbook_gives_the_words_of_hidden_and_far_flung_cells(rows):
    shared = "<si><t>seen</t></si><si><r><t>hid</t></r><r><t>den</t></r></si>"
    document = read(xlsx("seen", shared, rows))
    assert (document.text, bool(document.omitted)) == ("seen\nhidden", bool(rows))


def test_a_pdf_has_pages_a_title_and_whole_words():
    document = read(pdf(["the \\256rst preser-", "vation"], [], ["last"], None))
    assert (document.title, document.text) == ("Birds & bees", "the first preservation\nlast")
    assert document.pages == (0, 23, 23, 27)
    assert document.omitted == "1 of its 4 pages is image-only"


def test_a_hyphen_that_belongs_to_a_word_survives_the_end_of_a_line():
    pages = [
        "e-mail, e\ufffemail, Anglo\ufffeSaxon, 1914-\r\n1918, in\ufffeter\ufffenal o\ufb03ce",
        "日本\r\n語",
    ]
    assert restore_words(pages) == ["e-mail, e-mail, Anglo-Saxon, 1914-1918, internal office", "日本語"]
    assert restore_words(["Tides . . . . . . . . 46 Well... so"]) == ["Tides … 46 Well... so"]


@pytest.mark.parametrize("junk", [b"", b"\xef\xbb\xbf\r\n", b"<br /><b>Warning</b>: headers already sent\n"])
@pytest.mark.parametrize("served_as", ["", "text/html", "application/pdf"])
def test_a_pdf_is_found_behind_junk(junk, served_as):
    assert read(junk + pdf(["puffin"]), served_as).text == "puffin"


@pytest.mark.parametrize(
    ("body", "served_as", "text"),
    [
        ("<html><p>Not found", "application/pdf", "Not found"),
        ('<?xml version="1.0"?><html><p>Not found', "application/pdf", "Not found"),
        ("<p>It starts %PDF-1.4\n1 0 obj", "text/html", "It starts %PDF-1.4 1 0 obj"),
        ("a,b", "application/vnd.ms-excel", "a,b"),
    ],
)
def test_what_only_claims_to_be_a_document_is_read_as_what_it_is(body, served_as, text):
    assert read(body, served_as).text == text


LOCKED_ODF = (
    '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
    '<m:file-entry m:full-path="content.xml"><m:encryption-data/></m:file-entry></m:manifest>'
)
REFUSED = {
    "encrypted PDF": lambda: pdf(["secret"], locked=True),
    "image-only PDF": lambda: pdf(None, None),
    "damaged PDF": lambda: pdf(["cut"])[:60],
    "directory is damaged": lambda: docx("cut")[:300],
    "encrypted document": lambda: odt("x", {"META-INF/manifest.xml": LOCKED_ODF}),
    "or a key": lambda: epub("x", {"META-INF/encryption.xml": '<CipherReference URI="a.xhtml"/>'}),
    "not a document": lambda: zipped({"a.txt": "x"}),
    "nesting": lambda: docx(markup="<w:sdt>" * 5000 + "</w:sdt>" * 5000),
    "unpacks to more": lambda: with_last_member_claiming(docx("x"), 1 << 30),
    "sitemap": lambda: '<?xml version="1.0"?><!-- c --><urlset><url><loc>http://h.test/</loc></url></urlset>',
}


def with_last_member_claiming(package, size):
    at = package.rindex(b"PK\x01\x02") + 24
    return package[:at] + size.to_bytes(4, "little") + package[at + 4 :]


@pytest.mark.parametrize("reason", REFUSED)
def test_a_document_without_text_says_why(reason):
    assert reason in read(REFUSED[reason]()).reason


def test_a_book_with_a_chapter_that_its_directory_misdescribes_gives_the_others():
    book = epub("ebb", {"b.xhtml": "<p>flood"})
    at = book.rindex(b"PK\x01\x02") + 10
    said_to_be_bzip2 = book[:at] + b"\x0c" + book[at + 1 :]
    assert read(said_to_be_bzip2).text == "ebb"


def test_text_past_the_limit_is_refused():
    assert "longer than the limit" in read(f"<a>{'x' * 50_000_001}</a>", "text/xml").reason


def test_a_feed_gives_its_words_without_markup():
    document = read(
        "<rss><channel><title>News</title><item><title>R&D</title><description>&lt;p>caf&amp;eacute;&lt;/p>"
        "</description><content:encoded><![CDATA[<p>un<b>cut</b></p>]]></content:encoded><a>last wor",
        "application/rss+xml",
    )
    assert (document.title, document.text, document.headings) == (
        "News",
        "R&D\ncafé\nuncut\nlast wor",
        ((0, 3),),
    )


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "own").write_text("fetched")
    prolog = f'<!DOCTYPE a [<!ENTITY x "expanded"><!ENTITY y SYSTEM "{(tmp_path / "own").as_uri()}">]>'
    assert read(f"{prolog}<a>&x; &y;</a>", "text/xml").text == "&x; &y;"
    word = read(docx("a &x; &y;", prolog=prolog))
    assert isinstance(word, NoText) or not ("expanded" in word.text or "fetched" in word.text)


def test_json_gives_its_keys_and_values():
    body = json.dumps({"name": "日本 \ud800", "items": [12, {"html": "<p>a</p>b"}, None]})
    assert read(body, "application/ld+json").text == "name: 日本 \ufffd\nitems: 12\nhtml: a\nb"


@pytest.mark.parametrize(
    "piece", ["<a>", "<a ", '<a "', "<!", '<!"', "<!--", "<![CDATA[", "[", '{"', "\\", "<"]
)
@pytest.mark.parametrize("served_as", ["text/xml", "application/json"])
def test_endless_nesting_and_unclosed_markup_are_survived(piece, served_as):
    assert "puffin" in read('"puffin"' + piece * 50_000, served_as).text


def test_large_libraries_wait_until_they_are_needed():
    code = (
        "import sys, indexer.building.segmenting, heritrix_py.extract.documents.main_text;"
        "sys.exit(bool({'pypdfium2', 'anydoc', 'trafilatura', 'lxml'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


ARTICLE = "Les macareux nichent dans des terriers creusés au sommet des falaises. " * 8


def test_main_text_leaves_out_menus_and_names_author_and_date():
    page = (
        '<title>Macareux</title><meta name="author" content="Marie Curie">'
        '<meta name="date" content="2019-03-04">'
        f"<nav><a href=/>Accueil</a></nav><article><p>{ARTICLE}</article><footer>Contact</footer>"
    )
    main = extract_main(page.encode("cp1252"), "latin1", URL)
    assert main == (ARTICLE.strip(), "Macareux", "Marie Curie", "2019-03-04")
    assert extract_main(b"", None, URL) is None


@pytest.mark.parametrize(
    "shape",
    ["<div>" * 5000, "<b>" * 100_000, f"<p {' '.join(f'a{n}' for n in range(100_000))}>"],
    ids=["deep", "many", "attributes"],
)
def test_main_text_of_a_costly_page_is_whole(shape):
    page = f"<nav><a href=/>Accueil</a></nav><p>{ARTICLE}</p>{shape}fin"
    assert extract_main(page.encode(), None, URL).text == f"{ARTICLE.strip()}\nfin"


def test_a_line_break_in_the_source_does_not_end_a_paragraph():
    paragraph = "<p>The keeper trimmed\nthe <code>wick</code>\nat dusk, and logged the passing ships.</p>"
    found = extract_main(
        f"<article>{paragraph * 9}<pre>one\ntwo</pre></article>".encode(), None, "http://h.test/"
    )
    assert "The keeper trimmed the wick at dusk, and logged the passing ships." in found.text.splitlines()
    assert "one\ntwo" in found.text
