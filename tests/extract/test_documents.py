"""Text extraction, held to a plain walk over the tree that a browser would build."""

import random
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.extract.document import Anchor, NoText
from heritrix_py.extract.documents import extract_document, has_text
from heritrix_py.extract.documents.elements import MAX_DEPTH
from heritrix_py.extract.documents.flow import tidy
from heritrix_py.extract.documents.markup import read_flow
from heritrix_py.web.urls import resolve

URL = "http://site.test/a/page.html"
UNSEEN = {"script", "style", "template", "title", "iframe", "noembed", "-comment"}
INLINE = {
    "a",
    "abbr",
    "acronym",
    "b",
    "big",
    "cite",
    "code",
    "em",
    "font",
    "i",
    "kbd",
    "label",
    "link",
    "meta",
    "noscript",
    "q",
    "s",
    "samp",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "tt",
    "u",
    "var",
    "wbr",
}


def extract(markup, media_type="text/html"):
    return extract_document(markup.encode(), media_type, "utf-8", URL)


def spanned(document, spans):
    return [document.text[start:end] for start, end in spans]


def plain_text(node):
    if node.tag == "-text":
        return node.text_content.replace("\xad", "")
    if node.tag in UNSEEN:
        return ""
    if node.tag == "img":
        return f" {node.attributes['alt']} " if node.attributes.get("alt") else ""
    inside = "".join(plain_text(child) for child in node.iter(include_text=True))
    return inside if node.tag in INLINE else f" {inside} "


def assert_matches_oracle(markup):
    tree, document = LexborHTMLParser(markup), extract(markup)
    assert document.text.split() == plain_text(tree.root).split(), markup[:2000]
    headings = [plain_text(node).split() for node in tree.css("h1, h2, h3, h4, h5, h6")]
    assert " ".join(spanned(document, document.headings)).split() == [w for words in headings for w in words]


def random_markup(chance, depth=0):
    leaves = [
        "ab",
        "é字",
        " ",
        "\n",
        "&amp;",
        "&",
        "copy",
        "1 < 2",
        "&nbsp;",
        "<br>",
        "<hr>",
        "<!-- <p>x -->",
    ]
    leaves += ["<img alt='a > b' src=x>", "<script>if (a<b) '</div>'</script>", "<style>p{}</style>"]
    leaves += [
        "<h2>head<i>ing</i></h2>",
        "<a href=x>link</a>",
        "<p>one<p>two</p>",
        "<template><p>no</template>",
    ]
    wrappers = ["<div title='<'>%s</div>", "<B>%s</B>", "<span>%s</span>", "<ul><li>%s<li>item</ul>"]
    wrappers += ["<table><tr><td>%s<td>cell<tr><th>row</table>", "<pre>%s</pre>", "<dl><dt>term<dd>%s</dl>"]
    return "".join(
        chance.choice(wrappers) % random_markup(chance, depth + 1)
        if depth < 4 and chance.random() < 0.35
        else chance.choice(leaves)
        for _ in range(chance.randrange(6))
    )


def test_random_pages_match_the_oracle():
    for seed in range(1000):
        assert_matches_oracle("start" + random_markup(random.Random(seed)))


def test_real_pages_match_the_oracle(postgres_docs):
    for path in sorted(Path(postgres_docs).glob("*.html"))[::12]:
        assert_matches_oracle(path.read_text(encoding="utf-8"))


def test_tag_soup_loses_no_characters_and_gives_sound_spans():
    names = [
        "a",
        "b",
        "div",
        "p",
        "li",
        "ul",
        "table",
        "td",
        "tr",
        "h1",
        "h2",
        "nav",
        "main",
        "pre",
        "form",
        "button",
        "font",
    ]
    pieces = [f"<{n}>" for n in names] + [f"</{n}>" for n in names] + ["<a href=x>", "x", "y ", "<", "'", "="]
    for seed in range(1000):
        markup = "z" + "".join(random.Random(seed).choices(pieces, k=60))
        document = extract(markup)
        assert sorted("".join(document.text.split())) == sorted(
            "".join(LexborHTMLParser(markup).text().split())
        )
        for spans in (document.headings, document.peripheral):
            edges = [edge for span in spans for edge in span]
            assert edges == sorted(set(edges)) and all(0 <= edge <= len(document.text) for edge in edges)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>un<b>believ</b>able</p><p>next</p>", "unbelievable\nnext"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        ("one<br>two", "one\ntwo"),
        ("<pre>one\n  two</pre>", "one\ntwo"),
        ("a<img alt='red fox'>b", "a red fox b"),
        ("hy&shy;phen&nbsp;\x1b[0m", "hyphen [0m"),
        ("<select><option>one<option>two</select>", "one\ntwo"),
        ("a<script><!-- write('<script>x</script>') //--></script>b", "ab"),
        ("<svg><title>icon</title><style/><text>label</text></svg>after", "label after"),
        ("<svg><desc>left open</svg>after<svg><desc>closed</desc></svg>end", "after end"),
        ("<svg><title>left open</SVG >after<math><annotation>x</math>end", "after end"),
        ("<svg><metadata><svg>a</svg>b</svgx></metadata><text>label</text></svg>", "label"),
        ("<frameset><frame src=a><noframes><body>Our <b>shop</b><p>sells</noframes>", "Our shop\nsells"),
        ("<xmp><b>&amp;</xmp><textarea><b>&amp;</textarea>", "<b>&amp;\n<b>&"),
        ("cut <a href='sho", "cut"),
    ],
)
def test_text_reads_as_it_is_shown(markup, text):
    assert extract(markup).text == text


def test_character_references_are_read_as_a_browser_reads_them():
    pieces = ["&", "&", "#", "x", ";", "=", "0", "65", "150", "d800", "fffe", "amp", "not", "in", "é", " "]
    for seed in range(1000):
        written = "".join(random.Random(seed).choices(pieces, k=12))
        markup = f"<title>{written}</title>a{written}<img alt='{written}'><textarea>{written}</textarea>"
        tree, page = LexborHTMLParser(markup), extract(markup)
        assert page.title == tidy(tree.css_first("title").text()), written
        assert page.text.split() == tidy(plain_text(tree.root)).split(), written


@pytest.mark.parametrize(
    ("markup", "text", "headings", "link"),
    [
        ("<p><a href=x>one<div>two</div>three</p>four", "one\ntwo\nthree\nfour", [], "one"),
        ("<p><a href=x>one<hr>two", "one\ntwo", [], "one"),
        ("<h1>one<h2>two</h2>three</h1><a href=x>four", "one\ntwo\nthreefour", ["one", "two"], "four"),
        ("<a href=x href=y>o\0ne<template><h1><a href=z>no</template>two", "onetwo", [], "onetwo"),
    ],
)
def test_elements_that_are_left_open_end_where_a_browser_ends_them(markup, text, headings, link):
    page = extract(markup)
    assert (page.text, spanned(page, page.headings)) == (text, headings)
    assert page.anchors == (Anchor("http://site.test/a/x", link),)


def test_title_language_and_links():
    page = extract(
        "<html lang=pt_BR><title> A &amp;\n B </title><base href=/b/><a href='c#x'>one <b>two</b></a>"
        "<a href=c>one two</a><a href=mailto:x@y.test>mail</a><a href=/a/page.html#top>top</a>"
        "<a href='?a=1&copy=2'><img alt=logo></a><map><area href=/m alt=north></map>"
    )
    assert (page.title, page.language) == ("A & B", "pt-br")
    assert page.anchors == (
        Anchor("http://site.test/b/c", "one two"),
        Anchor("http://site.test/b/?a=1&copy=2", "logo"),
        Anchor("http://site.test/m", "north"),
    )
    assert extract("<meta http-equiv=Content-Language content='de, en'>x").language == "de"
    assert extract("<html lang='{{ lang }}'>x").language is None


@pytest.mark.parametrize(
    "base", [URL, "http://site.test/?a=/b", "http://other.test/x/y/", "http://Site.test"]
)
def test_links_lead_where_the_url_standard_says(base):
    pieces = ["a", "B-1_", ".", "..", "/", "/", "#", "?", ":", " ", "%2e", "\\", "é", "http://h.test"]
    for seed in range(300):
        chance = random.Random(seed)
        hrefs = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(20)]
        links = "".join(f"<a href='{href}'>{number}</a>" for number, href in enumerate(hrefs))
        expected = [Anchor(resolve(href, base), str(number)) for number, href in enumerate(hrefs)]
        anchors = extract(f"<base href='{base}'>{links}").anchors
        assert list(anchors) == [anchor for anchor in expected if anchor.url not in (None, URL)], hrefs


def test_bytes_that_are_not_utf8_are_replaced():
    page = extract_document(b"\xef\xbb\xbfa\xc3<b>\xa9</b>\xf4\x90z", "text/html", "utf-8", URL)
    assert page.text == "a\ufffd\ufffd\ufffd\ufffdz"


def test_xhtml_may_close_a_script_in_its_start_tag():
    assert (
        extract("<html><title/><script src='x'/><p>text</p></html>", "application/xhtml+xml").text == "text"
    )


def test_legacy_encodings_are_decoded():
    page = extract_document("<meta charset=koi8-r><p>Привет".encode("koi8-r"), "text/html", None, URL)
    assert page.text == "Привет"
    assert extract_document("a  b\r\n\r\nç".encode("utf-16"), "text/plain", None, URL).text == "a b\nç"


STORY = "<p>" + "The story itself goes on. " * 10 + "</p>"
LINKS = "<a href=1>one</a> | <a href=2>two</a> | <a href=3>three</a>"


@pytest.mark.parametrize(
    ("markup", "peripheral"),
    [
        (f"<header>top</header><nav>go</nav>{STORY}<aside>by</aside><footer>end</footer>", "top go by end"),
        (f"<div role=navigation>go</div>{STORY}<div id=site-footer>end</div>", "go end"),
        (f"<div class='x sphinxsidebar'>{'<a href=x>link</a> ' * 99}</div><p>Short.", "link " * 99),
        (f"<article><header><h1>Own</h1></header>{STORY}<nav>go</nav></article>", "go"),
        (f"<div class=sidebar-wrapper><nav>go</nav>{STORY}</div>rest", "go"),
        (f"<main>{STORY}<aside>note</aside><aside><a href=x>Other news</a></aside></main>", "Other news"),
        (f"<div class=chapter>{STORY}<div class=sidebar>A boxed remark</div></div>", ""),
        (f"<div id=header><h1>Own title</h1></div>{STORY}", ""),
        (f"<nav>unclosed<main>Own</main></nav>{STORY}", ""),
        (f"<main>Short.</main><footer>{'legal ' * 50}</footer>", "legal " * 50),
        (f"<div class=has-sidebar>a</div><section id=navigation>b</section>{STORY}", ""),
        (f"<div class=toc><a href=x>part</a></div>{STORY}", "part"),
        ("<h1>Book</h1><div class=toc><a href=x>A long list of chapters</a></div>", ""),
        (f"<table><tr><td>{LINKS.replace('|', '<br>')}<tr><td>{STORY}</table>", "one two three"),
        (f"<h1>Shop</h1><p>[ {LINKS} ]</p>{STORY}<p>{LINKS}", "[ one | two | three ]"),
        (f"<p>Made with {LINKS}</p>{STORY}", ""),
        (f"<h1>Our friends</h1>{LINKS}", ""),
        (f"<main><p>{LINKS}</p>{STORY}</main>", ""),
        (f"<select><option>Home<option>News</select>{STORY}", "Home News"),
        ("<nav><a href=x>all</a></nav><nav><a href=y>there is</a></nav>", ""),
    ],
)
def test_periphery_is_never_the_content(markup, peripheral):
    page = extract(markup)
    assert " ".join(spanned(page, page.peripheral)).split() == peripheral.split()


# At this size a quadratic parse runs for minutes, and so into the test's time limit.
REPEATS = 150_000
COSTLY = {
    "nested blocks": lambda: "<div>" * REPEATS,
    "nested lists": lambda: "<ul><li>" * REPEATS,
    "nested tables": lambda: "<table><td>" * REPEATS,
    "end tags in comments": lambda: "<div><!--</div>-->" * REPEATS,
    "ignored end tags": lambda: "<li><div><li><section></div>" * REPEATS,
    "stray end tags": lambda: "<span>" * REPEATS + "</x>" * REPEATS,
    "unclosed formatting": lambda: "".join(f"<p><b id={n}>x" for n in range(REPEATS)),
    "unclosed long link": lambda: f"<p><a href={'x' * REPEATS}>" + "<p>x" * REPEATS,
    "attributes": lambda: "<p " + " ".join(f"a{n}=1" for n in range(REPEATS)) + ">",
    "merged attributes": lambda: "".join(f"<html a{n}>" for n in range(REPEATS)),
    "text between rows": lambda: "<table>" + "x<!---->&<tr>" * REPEATS,
    "text between ignored tags": lambda: "x<html lang=en><body id=x><td class=y>" * REPEATS,
    "options": lambda: "<select>" + "<option selected>x" * REPEATS + "</select>",
}


@pytest.mark.timeout(60)
@pytest.mark.parametrize("shape", COSTLY)
def test_costly_shapes_keep_their_text_and_links(shape):
    page = extract(f"first {COSTLY[shape]()}<h2>deep</h2><div>one</div>two <a href=/z>last</a>")
    assert page.text.split()[0] == "first"
    assert page.text.split()[-4:] == ["deep", "one", "two", "last"]
    assert spanned(page, page.headings) == ["deep"]
    assert page.anchors[-1] == Anchor("http://site.test/z", "last")


def test_no_repeated_markup_nests_without_bound():
    names = [
        "a",
        "div",
        "p",
        "li",
        "dd",
        "ul",
        "table",
        "td",
        "tr",
        "caption",
        "tbody",
        "h1",
        "h2",
        "pre",
        "section",
        "svg",
        "form",
    ]
    pieces = [f"<{name} href>" for name in names] + [f"</{name}>" for name in names]
    for seed in range(150):
        markup = "".join(random.Random(seed).choices(pieces, k=6)) * 1000
        flow = read_flow(f"{markup}x".encode(), lambda tag, attributes: 1)
        assert len(flow.regions) <= MAX_DEPTH + 8, markup[:100]
    assert len(read_flow(b"<div>" * 1000 + b"x", lambda tag, attributes: 1).regions) == MAX_DEPTH


def test_what_has_no_text_says_why():
    assert has_text("text/plain") and not has_text("image/png")
    assert extract("x", "image/png") == NoText("text is not extracted from image/png")
    assert extract("<script>x</script>") == extract("") == NoText("it has no visible text")
    assert "binary" in extract_document(bytes(range(256)) * 9, "text/plain", None, URL).reason
