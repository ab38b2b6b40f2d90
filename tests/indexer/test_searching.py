import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from heritrix_py.errors import BadInput
from heritrix_py.extract.document import Anchor, Document
from indexer import InvertedIndex, Searcher, build_index
from indexer.store.packs import BLOCK_CHARACTERS, PackReader, PackWriter
from tests.support.archives import Page, build_collection

pytestmark = pytest.mark.in_process

URL = "http://h.test/"
FILLER = "<p>Some boats wait for water and some water waits for boats.</p>"


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    path = tmp_path_factory.mktemp("searching")
    pages = [
        Page(URL, "<title>Harbour</title><p>The spring tide is high.", "20260101000000"),
        Page(URL, "<title>Harbour</title><p>The spring tide is very high.", "20260201000000"),
        Page(URL, "<title>Harbour</title><p>The neap tide is low.", "20260301000000"),
        Page(URL + "long", f"{FILLER * 4000}<p>Deep down, water boats are Moored here.</p>{FILLER * 1000}"),
        Page(
            URL + "menu", f"<nav>Home Ferry Contact</nav><main>{FILLER * 9}<p>The ferry sails at noon.</main>"
        ),
        Page(
            URL + "titled",
            "<title>Lighthouse</title><nav>Home Contact</nav><main>It stands on a rock.</main>",
        ),
        Page(URL + "cafe", "<p>Le Café du port, 東京都の港。 tide tide"),
        Page(URL + "wild", "<title>\x1b]0;x\x07wild\x9b2J</title><p>wild \x1b[31m red \u202e text"),
        Page(URL + "empty", "<p>"),
    ]
    build_collection(path, pages)
    build_index(path)
    return path


@pytest.fixture
def searcher(collection):
    with Searcher(collection) as searcher:
        yield searcher


def lit(hit):
    return [text for text, highlighted in hit.snippet_parts() if highlighted]


def test_a_url_is_one_hit_that_opens_a_matching_version(searcher):
    (hit,) = searcher.search("spring").hits
    assert (hit.matching_versions, hit.versions) == (2, 3)
    assert hit.timestamp < "20260301000000"
    assert searcher.search("spring neap").total == 0
    assert searcher.search("spring neap", any_word=True).total == 1


def test_pages_of_results_follow_each_other(searcher):
    everything = searcher.search("tide water", any_word=True, limit=10**30)
    assert [hit.score for hit in everything.hits] == sorted(
        (hit.score for hit in everything.hits), reverse=True
    )
    assert searcher.search("tide water", any_word=True, limit=2, offset=1).hits == everything.hits[1:3]
    assert searcher.search("tide water", any_word=True, limit=0).total == everything.total == 4


def test_the_snippet_is_the_best_passage_however_deep(searcher):
    assert lit(searcher.search('"water boats"').hits[0]) == ["water boats"]
    assert "Moored" in lit(searcher.search("boats moored").hits[0])


def test_snippets_prefer_the_main_content(searcher):
    assert searcher.search("ferry").hits[0].snippet == "The ferry sails at noon."
    assert searcher.search("lighthouse").hits[0].snippet == "It stands on a rock."
    assert lit(searcher.search("contact").hits[0]) == ["Contact"]


def test_highlights_show_words_as_the_page_wrote_them(searcher):
    assert lit(searcher.search("CAFE 東京 -ferry").hits[0]) == ["Café", "東京"]


def test_a_pasted_url_finds_its_page(searcher):
    assert [hit.url for hit in searcher.search("https://h.test/menu#top").hits] == [URL + "menu"]


def test_a_phrase_is_highlighted_across_a_block_boundary(tmp_path):
    lengths = range(BLOCK_CHARACTERS // 2 - 5, BLOCK_CHARACTERS // 2 + 1)
    build_collection(
        tmp_path, [Page(f"{URL}{n}", f"<p>{'x ' * n}one two three{' y' * 500}") for n in lengths]
    )
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        assert [lit(hit) for hit in searcher.search('"one two three"').hits] == [["one two three"]] * 6


def test_a_stored_document_comes_back_whole(tmp_path):
    document = Document("T", "é" * 40_000 + " b", ((0, 2),), ((3, 5),), (0, 9), (Anchor(URL, "home"),), "fr")
    with PackWriter(tmp_path) as pack:
        location = pack.add(document, "text/html")
    with closing(PackReader(tmp_path)) as packs:
        assert packs.open(location).document() == document


def test_positions_step_both_ways_and_lead_to_their_captures(collection):
    with InvertedIndex(collection) as index:
        first, last = index.first("Spring"), index.last("spring")
        assert (first.offset, index.next("spring", first), index.prev("spring", last)) == (1, last, first)
        assert index.next("spring", last) is index.prev("spring", first) is index.first("absent") is None
        assert index.next_phrase("spring tide", first) == (last, (last.version, 2))
        assert index.version_at(last) == (
            URL,
            ("20260201000000",),
            "Harbour",
            "The spring tide is very high.",
        )
        with pytest.raises(BadInput, match="next_phrase"):
            index.first("spring tide")


def test_the_examples_of_the_api_page_run(collection):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    code = code.replace('"collection"', repr(str(collection)))
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "The [spring tide] is" in printed
    assert f"{URL} 20260201000000 1" in printed


def test_the_command_prints_the_contract_s_json(cli, collection):
    results = json.loads(cli("search", "-cafe", "tide", "--limit", "1", "--json", "-c", collection).stdout)
    assert results["total"] == 1
    assert results["hits"][0].keys() >= {"url", "timestamp", "title", "snippet", "score"}
    assert results["hits"][0]["url"] == URL


def test_no_control_character_from_a_page_reaches_the_terminal(cli, collection):
    shown = cli("search", "wild OR spring", "-c", collection).stdout
    assert "2 of 3 versions match" in shown
    assert "wild" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown)


def test_captures_without_text_can_be_listed_later(cli, collection):
    assert f"{URL}empty: it has no visible text" in cli("index", "--without-text", "-c", collection).stdout


def test_each_mistake_gets_one_line_that_says_what_to_do(cli, collection, tmp_path):
    build_collection(tmp_path / "empty")
    build_collection(tmp_path / "fresh", [Page(URL, "<p>tide")])
    for query, path, status, advice in [
        ("tide", tmp_path / "missing", 1, "heritrix-py crawl"),
        ("tide", tmp_path / "empty", 1, "heritrix-py archive"),
        ("tide", tmp_path / "fresh", 1, "heritrix-py index -c"),
        ("tide AND", collection, 2, "character 6"),
    ]:
        done = cli("search", query, "-c", path)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1)
        assert advice in done.stderr


def test_words_that_are_everywhere_are_shown_where_they_meet(tmp_path):
    apart = f"<p>herring</p>{FILLER * 20}<p>gull</p>{FILLER * 20}" * 80
    build_collection(tmp_path, [Page(URL, f"{apart}<p>A gull stole the herring.</p>{apart}")])
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        assert lit(searcher.search("herring gulls").hits[0])[:2] == ["gull", "herring"]


@pytest.mark.parametrize("sidebar", ["<aside>{}</aside>", '<div class="sidebar">{}</div>', "<div>{}</div>"])
def test_a_headline_in_every_sidebar_ranks_its_own_article_first(tmp_path, sidebar):
    headlines = ["Council closes pier", "Puffins return early", "School wins regatta", "Council buys boats"]
    links = "".join(f'<li><a href="/{n}">{headline}</a>' for n, headline in enumerate(headlines))
    side = sidebar.format(f"<ul>{links}</ul>")
    pages = [
        Page(f"{URL}{n}", f"<title>News</title>{side}<div><h1>{headline}</h1>{FILLER * 40}</div>")
        for n, headline in enumerate(headlines)
    ]
    pages += [Page(f"{URL}{n}", f"<title>News</title>{side}<p>Brief note {n}.") for n in range(10, 40)]
    build_collection(tmp_path, pages)
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        for n, headline in enumerate(headlines):
            for query in (headline, f'"{headline}"'):
                results = searcher.search(query)
                assert (results.total, results.hits[0].url) == (34, f"{URL}{n}"), query


def test_the_page_that_a_query_names_beats_one_that_says_it_more_often(tmp_path):
    filler = " ".join(f"option{number}" for number in range(300))
    pages = [
        Page(URL + "1", f"<title>pg_dump</title><p>pg_dump writes a script. {filler}"),
        Page(URL + "2", "<title>Backups</title><p>" + "Run pg_dump tonight. " * 5),
        *(Page(f"{URL}other{number}", f"<title>Other pages</title><p>{filler}") for number in range(5)),
    ]
    build_collection(tmp_path, pages)
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        assert [hit.url for hit in searcher.search("pg_dump").hits] == [URL + "1", URL + "2"]


def test_a_snippet_goes_on_past_a_table_of_contents(tmp_path):
    body = (
        "<h1>Tide tables</h1><nav><a href=a>Spring</a> <a href=b>Neap</a></nav><p>Each tide is listed here."
    )
    build_collection(tmp_path, [Page(URL, body)])
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        (hit,) = searcher.search("tide tables").hits
    assert hit.snippet == "Tide tables … Each tide is listed here."
    assert [text for text, lit in hit.snippet_parts() if lit] == ["Tide", "tables", "tide"]


def test_a_word_is_as_rare_in_a_language_that_knows_none_of_its_forms(tmp_path):
    english = "<html lang=en><p>The keeper writes down the {} of the ships that pass the light on day {}."
    german = "<html lang=de><p>Der Wärter schreibt jeden Abend auf, welche Schiffe mit numbers am Turm waren."
    pages = [Page(f"http://isle.test/{day}", english.format("number", day)) for day in range(20)]
    pages += [Page("http://isle.test/en", english.format("numbers and numbers", 99))]
    pages += [Page("http://isle.test/de", german), Page("http://isle.test/other", "<p>Tides")]
    build_collection(tmp_path, pages)
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        first, second = searcher.search("numbers", limit=2).hits
    assert [(hit.url[-2:], hit.language) for hit in (first, second)] == [("en", "en"), ("de", "de")]
