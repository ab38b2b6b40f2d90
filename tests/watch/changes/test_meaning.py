"""Which differences between two captures are changes."""

import random
import re

import pytest
from lxml import html

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.watch.changes.comparing import compare_dates
from heritrix_py.watch.changes.rules import Rules
from heritrix_py.watch.changes.texts import Texts
from tests.support.archives import Page, build_collection
from tests.support.documents import docx, pdf

URL = "http://example.org/"


def compared(folder, pages, **settings):
    with Texts(CaptureIndex(build_collection(folder / "c", pages))) as texts:
        return compare_dates(texts, "2025", "2026", Rules().overridden(**settings))


def versions(*bodies, url=URL, **fields):
    """The last is of 2026, and the others of the years before."""
    years = range(2027 - len(bodies), 2027)
    return [Page(url, body, f"{year}0601000000", **fields) for year, body in zip(years, bodies, strict=True)]


def words(change, kind):
    return "".join(piece.text for piece in change.differences if piece.kind == kind).strip()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<p>It\'s "safe" - 5 mg', "<p>It&rsquo;s &ldquo;safe&rdquo; &ndash; 5&nbsp;mg"),
        ('<p class=a>Dose <img alt="one" src=1>', '<p id=b>Dose <img src="2>" ALT=two>'),
        ('<a href="/?t=1"><img alt=one>Go</a>', '<a href="/?t=2"><img alt=two>Go</a>'),
        ("<script>a=1</script>Dose<!-- 1 -->", "<style>p{}</style><script>a=2</script>Dose<!-- 2 -->"),
        ("Dose<input type=hidden value=1>", "Dose<input type=hidden value=2>"),
        ("<pre>one\n  two</pre>", "one<br>two"),
        ("<p>Dose five", "<div><b>Do</b>se\n<span>five</span></div>"),
    ],
)
def test_cosmetic_differences_are_no_change(tmp_path, old, new):
    report = compared(tmp_path, versions(old, new))
    assert (report.changes, report.findings, report.unchanged) == ((), (), 1)


@pytest.mark.parametrize(
    "layout", ["<p>Take {} mg", "<title>{}</title>x", "<nav>{}</nav>x", "<footer>${}</footer>"]
)
def test_one_digit_anywhere_is_a_change(tmp_path, layout):
    (change,) = compared(tmp_path, versions(layout.format("2.5"), layout.format("2.6"))).changes
    assert (change.kind, words(change, "removed"), words(change, "added")) == ("changed", "2.5", "2.6")


def test_a_new_page_is_quoted_without_its_menus(tmp_path):
    page = "<nav><a href=/>Home</a></nav><p>Lot 7 is recalled.<footer>Legal</footer>"
    [change] = compared(tmp_path, versions(page)).changes
    assert (change.kind, words(change, "added"), change.added) == ("new", "Lot 7 is recalled.", 6)


def test_a_page_that_goes_blank_has_changed(tmp_path):
    (change,) = compared(tmp_path, versions("<p>Dose", "<p>")).changes
    assert words(change, "removed") == "Dose"


@pytest.mark.parametrize(
    ("make", "kind"), [(lambda text: pdf([text]), "application/pdf"), (docx, "application/octet-stream")]
)
def test_documents_are_compared_by_their_text(tmp_path, make, kind):
    pages = versions(make("Take 5 mg daily"), make("Take 6 mg daily"), content_type=kind)
    (change,) = compared(tmp_path, pages).changes
    assert (words(change, "removed"), words(change, "added")) == ("5", "6")


def test_a_document_without_text_is_a_finding(tmp_path):
    report = compared(tmp_path, versions(pdf(["Take 5"]), b"%PDF-1.4 broken", content_type="application/pdf"))
    assert ([finding.kind for finding in report.findings], report.changes) == (["uncompared"], ())


def test_identical_payloads_are_not_read(tmp_path):
    collection = build_collection(tmp_path / "c", versions("<p>Same", "<p>Same"))
    for path in collection.warcs_dir.iterdir():
        path.write_bytes(b"")
    report = compare_dates(Texts(CaptureIndex(collection)), "2025", "2026", Rules())
    assert (report.findings, report.unchanged) == ((), 1)


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({}, 2),
        ({"selector": "td, td b"}, 1),
        ({"ignore": ["^Seen.*"]}, 1),
        ({"threshold": 2}, 2),
        ({"threshold": 3}, 0),
    ],
)
def test_rules_narrow_both_versions(tmp_path, settings, added):
    layout = "<p>Seen on day {} here</p><table><tr><td>The price is now <b>{}</b></table>"
    report = compared(tmp_path, versions(layout.format(1, 10), layout.format(2, 11)), **settings)
    assert sum(change.added for change in report.changes) == added


@pytest.mark.parametrize(
    ("bodies", "findings", "changes"),
    [
        (["<main>a</main>", "<p>a"], ["selector"], 0),
        (["<p>a", "<p>b"], ["unmatched"], 0),
        (["<main>a</main>", "<p>a", "<main>a</main>b"], [], 0),
        (["<main>a</main>", "<p>a", "<main>b</main>"], [], 1),
    ],
)
def test_a_selector_that_stops_matching(tmp_path, bodies, findings, changes):
    report = compared(tmp_path, versions(*bodies), selector="main")
    assert ([finding.kind for finding in report.findings], len(report.changes)) == (findings, changes)


@pytest.mark.parametrize(
    ("fields", "kinds"),
    [
        ({"status": 410}, ["gone"]),
        ({"status": 301, "headers": {"Location": "/elsewhere"}}, ["gone"]),
        ({"status": 301, "headers": {"Location": "https://www.example.org/"}}, []),
        ({"status": 503}, []),
        ({"status": 403}, []),
        ({"status": 206}, []),
        ({"fields": [("WARC-Truncated", "time")]}, []),
    ],
)
def test_only_the_site_says_gone(tmp_path, fields, kinds):
    report = compared(tmp_path, [Page(URL, "<p>All of it", "2025"), Page(URL, "<p>All", "2026", **fields)])
    assert [change.kind for change in report.changes] == kinds
    assert report.unreached == 1 - len(kinds)


def cosmetic(page, chance):
    tree = html.fromstring(page)
    for element in tree.body.iter("*"):
        element.set("class", f"c{chance.random()}")
        if text := element.text:
            text = text.replace("'", "\u2019").replace("\u201c", '"').replace("\u201d", '"')
            element.text = text.replace(" ", chance.choice(["\xa0", "  ", "\n"]))
    token = chance.random()
    markup = html.tostring(tree, encoding="unicode")
    markup = re.sub(
        r"(?s)<pre[^>]*>(.*?)</pre>", lambda m: "<div>" + m[1].replace("\n", "<br>") + "</div>", markup
    )
    return markup.replace("</body>", f"<script>t={token}</script><input type=hidden value={token}></body>")


def one_word_edited(page, chance):
    tree = html.fromstring(page)
    places = [(e, side) for e in tree.body.iter("*") for side in ("text", "tail")]
    element, side = chance.choice([p for p in places if re.search(r"\w", getattr(*p) or "")])
    text = getattr(element, side)
    word = chance.choice(list(re.finditer(r"\w+", text)))
    setattr(
        element,
        side,
        text[: word.start()] + chance.choice(["", "quokka", word[0] + "7"]) + text[word.end() :],
    )
    return html.tostring(tree, encoding="unicode")


def test_real_pages_give_no_false_and_no_missed_change(tmp_path, postgres_docs):
    chance, pages, edited = random.Random(7), [], set()
    for number, path in enumerate(chance.sample(sorted(postgres_docs.glob("*.html")), 400)):
        old = path.read_text("utf-8")
        new = (one_word_edited if number % 2 else cosmetic)(old[old.index("<html") :], chance)
        pages += versions(old, new, url=URL + path.name)
        edited |= {URL + path.name} if number % 2 else set()
    report = compared(tmp_path, pages)
    assert {change.url for change in report.changes} == edited
    assert (len(edited), report.unchanged, report.findings) == (200, 200, ())
    assert all(0 < change.added + change.removed <= 6 for change in report.changes)
