"""The compiled tokenizer against a plain one, and against a real HTML parser."""

import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.extract.scanner.entities import Unescaped, unescape
from heritrix_py.extract.scanner.html_tokenizer import Tokenizer

SPACE = " \t\n\r\f"
RAW_TEXT = ("style", "title", "textarea", "xmp")
NAMES = ("href", "src")
TOKENIZER = Tokenizer({}, [], NAMES, [])
WORDS = """
    <a <a <A <img </a href= href= HREF src= href <!-- --> --!> <! <? </ <![CDATA[ ]]>
    <script> </script> <script </SCRIPT <style> </style> <title> </title <xmp> </xmp>
    <textarea> </textarea> &amp; &copy &#x41 &#0; &notit; &lt
"""
NESTING = "<svg> </svg> <noscript> </noscript> <iframe> <!--[if <desc> <?xml-stylesheet"
PIECES = [
    *"<>/=\"'-!? \n\tx;\0é",
    *WORDS.split(),
    *["<img src=", "<img src='a'>", " href=", '<area href="b">'] * 3,
]


def soups(count, pieces=PIECES):
    rng = random.Random(2026)
    for _ in range(count):
        yield "".join(rng.choices(pieces, k=rng.randrange(40)))


def skip(text, at, while_in=None, until=""):
    while at < len(text) and (text[at] in while_in if while_in else text[at] not in until):
        at += 1
    return at


def plain_tag(text, at):
    """The name, the attributes' spans and the end of a tag; no end if the text stops first."""
    start, at = at, skip(text, at, until=SPACE + "/>")
    name, spans = text[start:at].lower(), {}
    while (at := skip(text, at, SPACE + "/")) < len(text) and text[at] != ">":
        start, at = at, skip(text, at + 1, until=SPACE + "/>=")
        attribute, span = text[start:at].lower(), (at, at)
        at = skip(text, at, SPACE)
        if text.startswith("=", at):
            at = skip(text, at + 1, SPACE)
            if text.startswith(("'", '"'), at):
                span = (at + 1, skip(text, at + 1, until=text[at]))
                at = span[1] + 1
            else:
                span = (at, skip(text, at, until=SPACE + ">"))
                at = span[1]
        spans.setdefault(attribute, span)
    return name, spans, at + 1 if at < len(text) else None


def plain_text_end(text, at, name):
    state = "data"
    for index in range(at, len(text)):
        rest = text[index:].lower()
        if re.match(rf"</{name}[{SPACE}/>]", rest):
            if state != "double escaped":
                return index
            state = "escaped"
        elif name == "script" and state == "data" and rest.startswith("<!--"):
            state = "escaped"
        elif rest.startswith("-->"):
            state = "data"
        elif state == "escaped" and re.match(rf"<script[{SPACE}/>]", rest):
            state = "double escaped"
    return len(text)


def plain_spans(text):
    at = 0
    while at < len(text):
        if opening := re.match(r"<(/?)[a-zA-Z]", text[at:]):
            name, spans, at = plain_tag(text, at + opening.end() - 1)
            if at is None:
                return
            if not opening[1]:
                yield from ((attribute, *span) for attribute, span in spans.items() if attribute in NAMES)
                if name in (*RAW_TEXT, "script"):
                    at = plain_text_end(text, at, name)
        else:
            at += re.match(r"(?s)<!--(-?>|.*?(--!?>|\Z))|<[!?/][^>]*>?|.", text[at:]).end()


def attributes(data, xml=False):
    tags = TOKENIZER.scan(data, xml)[1]
    return [(name, *found) for tag in tags for name, found in tag.attributes.items() if name in NAMES]


def test_spans_equal_the_plain_tokenizers():
    found = 0
    for soup in soups(5000):
        data = soup.encode()
        expected = list(plain_spans(data.decode("latin-1")))
        assert [attribute[:3] for attribute in attributes(data)] == expected, soup
        found += len(expected)
    assert found > 3000


def assert_values_equal_the_doms(soup):
    nodes = LexborHTMLParser(soup).css("*")
    expected = {
        (name, node.attributes[name] or "") for node in nodes for name in NAMES if name in node.attributes
    }
    assert {(name, value) for name, _, _, value in attributes(soup.encode())} == expected, soup


def test_values_equal_a_real_parsers():
    for soup in soups(5000):
        assert_values_equal_the_doms(soup)


@pytest.mark.parametrize(
    "markup",
    [
        "<svg><title/><a href=1></a><style/><a href=2>",
        "<svg><title><a href=1></a></title></svg><title><a href=2></title>",
        "<svg><![CDATA[ > <a href=1> ]]></svg><![CDATA[ > <a href=2> ]]>",
        "<svg><foreignObject><textarea><a href=1></textarea></foreignObject><textarea><a href=2>",
        "<div><svg></div><textarea><a href=1></textarea><svg><p><xmp><a href=2>",
        "<svg/><title><a href=1></title><math><mtext><style><a href=2></style>",
        "<plaintext></plaintext><a href=1>",
    ],
)
def test_raw_text_depends_on_being_inside_svg(markup):
    assert_values_equal_the_doms(markup)


def test_spans_stay_inside_any_input():
    nested = PIECES + NESTING.split()
    for number, soup in enumerate(soups(3000, nested)):
        data = soup.encode()
        offsets = [offset for found in attributes(data, xml=number % 2 == 0) for offset in found[1:3]]
        assert [0, *offsets, len(data)] == sorted([0, *offsets, len(data)]), soup


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("?a=1&copy=2&copyx&amp=3", "?a=1&copy=2&copyx&amp=3"),
        ("&copy;&copy &amp;lt;&unknown;", "©© &lt;&unknown;"),
        ("&#65&#x42;&#150;&#129;&#xD800;", "AB–\x81\ufffd"),
        ("&#" + "9" * 5000 + ";&#" + "0" * 5000 + "65;", "\ufffdA"),
    ],
)
def test_character_references_follow_the_attribute_rules(written, value):
    assert unescape(written) == value
    decoded = Unescaped(f"<{written}>".encode(), 1, len(written) + 1)
    assert decoded.data == value.encode()
    assert (decoded.locate(0), decoded.locate(len(decoded.data))) == (1, len(written) + 1)
