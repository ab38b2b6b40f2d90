"""Queries that name a page, and text pasted from elsewhere."""

import pytest

from indexer import Searcher, build_index
from tests.support.archives import Page, build_collection

HOME = "http://isle.test/"
STORY = "The island's only ferry was built in a yard on the mainland, and has sailed for forty years."


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    path = tmp_path_factory.mktemp("named")
    pages = {
        "": "<title>Isle</title><p>Welcome to the island.",
        "about": f"<title>About</title><p>Write to us at {HOME} or at {HOME}news today.",
        "news": f"<title>Latest</title><p>Small. Green.</p><nav><a href=/>Home</a></nav><p>{STORY}",
        "boat": "<title>2.1. ferry_boat - The Isle</title><p>A ferry_boat carries cars over the water.",
        "deck": "<title>ferry_boat_deck - The Isle</title><p>The ferry_boat_deck of a ferry_boat is open.",
        "uses": "<title>Uses of ferry_boat</title><p>A ferry_boat is a ferry_boat.",
        "zh": "<title>说明</title><p>先下载软件，然后安装。",
        "zh2": "<title>天气</title><p>今天下雨。",
    }
    ours = [Page(HOME + name, f"<meta charset=utf-8>{html}") for name, html in pages.items()]
    build_collection(path, [*ours, Page("http://xn--bcher-kva.test/stra%C3%9Fe", "<p>Books")])
    build_index(path)
    with Searcher(path) as searcher:
        yield searcher


def names(results):
    return [hit.url.removeprefix(HOME) for hit in results.hits]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("ferry_boat", "boat"),
        ("Ferry boat site:isle.test", "boat"),
        ("ferry_boat_deck", "deck"),
        (HOME, ""),
        ("isle.test", ""),
        ("<https://www.isle.test/news#top>", "news"),
    ],
)
def test_the_page_that_a_query_names_comes_first(searcher, query, first):
    assert names(searcher.search(query))[0] == first


def test_a_named_page_is_shown_once_however_the_hits_are_paged_and_only_if_it_matches(searcher):
    paged = [names(searcher.search("ferry_boat", limit=1, offset=offset))[0] for offset in range(3)]
    assert paged == names(searcher.search("ferry_boat"))
    assert "boat" not in names(searcher.search("ferry_boat -cars"))


@pytest.mark.parametrize("query", ["http://bücher.test/straße", "url:bücher", "url:straße"])
def test_a_url_is_found_as_a_browser_shows_it(searcher, query):
    assert [hit.snippet for hit in searcher.search(query).hits] == ["Books"]


def test_an_opening_passes_over_a_motto(searcher):
    assert searcher.search("title:latest").hits[0].snippet == STORY


@pytest.mark.parametrize("query", ['+"the ferry"', '["the ferry"]', "+(boat OR island) +title:absent"])
def test_signs_before_quotes_brackets_and_fields_do_not_disarm_them(searcher, query):
    plain = query.translate(dict.fromkeys(map(ord, "+[]")))
    assert names(searcher.search(query)) == names(searcher.search(plain))
    assert searcher.terms(query) == searcher.terms(plain)


def test_any_word_of_a_chinese_sentence_is_enough_but_an_exclusion_stays_whole(searcher):
    assert names(searcher.search("如何安装软件")) == names(searcher.search('"如何安装软件"', True)) == []
    assert names(searcher.search("如何安装软件", True)) == ["zh"]
    assert names(searcher.search("下载 -如何安装软件", True)) == ["zh"]


def test_another_engines_field_is_corrected(searcher):
    assert searcher.search("intitle:latest filetype:html").correction == "title:latest type:html"
