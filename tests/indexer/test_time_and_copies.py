"""Versions, dates, copies, facets and trends, on a collection small enough to count by hand."""

import json

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.errors import BadInput
from indexer import Searcher, build_index
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection
from tests.support.documents import pdf

pytestmark = pytest.mark.in_process

HOME, NEWS, MIRROR = "http://isle.test/", "http://news.isle.test/storm", "http://mirror.test/copy"
FERRY = "<p>The ferry sails from the old harbour every morning, and it returns before the evening."
BRIDGE = "<p>The bridge has opened, and nobody needs to wait at the old harbour in the morning."
STORM = "<p>A storm kept the ferry in the harbour for three days, and the shops ran out of bread."


def june(year):
    return f"{year}0601000000"


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    path = tmp_path_factory.mktemp("time")
    timetable = pdf(["This is the timetable for the island."], None, ["The last ferry leaves at midnight."])
    pages = [
        Page(HOME, FERRY, june(2019)),
        Page(HOME, FERRY, june(2020), revisit=True),
        Page(HOME, BRIDGE, june(2021)),
        Page(HOME, FERRY, june(2023), revisit=True),
        Page(NEWS, STORM, june(2021)),
        Page(MIRROR, STORM, june(2022)),
        Page(HOME + "times.pdf", timetable, "20200301000000", "application/pdf"),
    ]
    build_collection(path, pages)
    build_index(path)
    return path


@pytest.fixture
def searcher(collection):
    with Searcher(collection) as searcher:
        yield searcher


@pytest.mark.parametrize(
    ("query", "year"),
    [
        ("sails", 2023),
        ("sails before:2023", 2020),
        ("sails after:2020 before:2021", 2020),
        ("sails -after:2020", 2019),
        ("(sails before:2020) OR (absent after:2022)", 2019),
        ("sails -(after:2020 before:2024)", 2019),
        ("after:2021 (sails before:2023)", None),
        ("sails after:2021 before:2023", None),
        ("sails after:2023 before:2019", None),
    ],
)
def test_a_hit_opens_a_capture_that_the_dates_allow(searcher, query, year):
    assert [hit.timestamp for hit in searcher.search(query).hits] == ([june(year)] if year else [])


def test_years_between_two_windows_are_not_counted(searcher):
    assert searcher.search("sails (before:2020 OR after:2022)").facets["year"] == {"2019": 1, "2023": 1}


def test_dates_give_nothing_to_highlight(searcher):
    assert searcher.terms("ferry after:2020 (storm OR -before:2019)") == [("ferry",), ("storm",)]


def test_too_many_dates_are_refused(searcher):
    with pytest.raises(BadInput, match="fewer dates"):
        searcher.search(" OR ".join(f"(ferry after:{year})" for year in range(1950, 2000)))


def test_one_text_at_two_urls_is_one_hit_and_each_can_be_found(searcher):
    results = searcher.search("storm bread")
    (hit,) = results.hits
    assert (results.total, results.urls, hit.copy_count) == (1, 2, 1)
    assert {(hit.url, hit.timestamp), *hit.copies} == {(NEWS, june(2021)), (MIRROR, june(2022))}
    for narrowed, url in [("site:mirror.test", MIRROR), ("site:isle.test", NEWS), ("url:copy", MIRROR)]:
        assert [(hit.url, hit.copies) for hit in searcher.search(f"bread {narrowed}").hits] == [(url, ())]


def test_hits_sort_by_their_matching_captures(searcher):
    def years(**options):
        return [hit.timestamp[:4] for hit in searcher.search("ferry", **options).hits]

    assert years(sort="newest") == ["2023", "2022", "2020"]
    assert years(sort="oldest") == ["2019", "2020", "2021"]
    assert years(sort="oldest", offset=1, limit=1) == ["2020"]


def test_a_pdf_hit_gives_the_page(searcher):
    assert [searcher.search(word).hits[0].page for word in ("timetable", "midnight", "sails")] == [1, 3, None]


def test_a_trend_is_a_share_of_what_was_captured(searcher):
    sails, narrowed, pdfs = searcher.trend("sails", "storm site:isle.test after:2021", "type:pdf", by="year")
    assert sails.periods == (("2019", 1, 1), ("2020", 1, 2), ("2021", 0, 2), ("2022", 0, 1), ("2023", 1, 1))
    assert narrowed.periods == (("2021", 1, 2), ("2023", 0, 1))
    assert [period.share for period in pdfs.periods] == [0, 0.5, 0, 0, 0]


def test_a_url_s_history_says_which_captures_match(searcher):
    assert searcher.history(HOME, "sails after:2020") == [
        (june(2019), 1, False),
        (june(2020), 1, True),
        (june(2021), 2, False),
        (june(2023), 1, True),
    ]
    assert searcher.history("http://absent.test/") == []
    assert searcher.version(HOME, "2022").text == BRIDGE.removeprefix("<p>")
    assert searcher.version(HOME).timestamps == (june(2019), june(2020), june(2023))
    assert searcher.version(HOME, "2018") is None


def test_inflections_are_highlighted_and_exclusions_are_not(searcher):
    assert set(searcher.terms('sailing "old harbour" -storm')) >= {("sails",), ("old", "harbour")}
    assert ("storm",) not in searcher.terms("ferry -storm")
    assert ("sails", True) in searcher.search("sailing").hits[0].snippet_parts()


def test_a_correction_is_offered_only_if_it_has_hits(searcher):
    assert searcher.search("harbuor bread").correction == "harbour bread"
    assert searcher.search("harbuor midnight").correction is None


def test_exports_get_every_copy_and_only_the_captures_within_the_dates(searcher):
    with searcher.all_matches("ferry type:html after:2020") as (_, matching):
        assert sorted(len(matching.captures_of(version)) for version in matching) == [1, 1, 2]


def test_the_server_and_the_command_give_the_same_json(cli, collection):
    printed = cli("search", "ferry", "--sort", "oldest", "--offset", "1", "--json", "-c", collection).stdout
    with Server(Collection.open(collection)) as server:
        assert json.loads(server.get("/api/search?q=ferry&sort=oldest&offset=1").body) == json.loads(printed)
        assert server.get("/api/search?q=ferry&sort=up").status == 400
    assert {"value": "application/pdf", "count": 1} in json.loads(printed)["facets"]["type"]


def test_the_terminal_shows_copies_pages_facets_corrections_and_trends(cli, collection):
    shown = cli("search", "ferry", "--facets", "-c", collection).stdout
    for part in ("Also at http", "page 3", "with 1 copy", "1 of 2 versions", "2020-03  1"):
        assert part in shown
    assert "Did you mean: harbour" in cli("search", "harbuor", "-c", collection).stdout
    assert "2020  1 of 2   50.0%" in cli("trend", "sails", "bridge", "--by", "year", "-c", collection).stdout


def test_spellings_of_one_url_are_one_hit_with_one_history(tmp_path):
    spellings = ["http://isle.test", "http://ISLE.test:80/", "http://isle.test/a/../#top"]
    texts = [FERRY, BRIDGE, FERRY]
    build_collection(tmp_path, list(map(Page, spellings, texts, map(june, (2019, 2020, 2021)))))
    build_index(tmp_path)
    with Searcher(tmp_path) as searcher:
        (hit,) = searcher.search("harbour").hits
        assert (hit.url, hit.matching_versions, hit.versions, hit.copies) == (HOME, 2, 2, ())
        for url in (HOME, *spellings):
            assert [seen.version for seen in searcher.history(url)] == [1, 2, 1]


@pytest.mark.parametrize(
    ("query", "advice"),
    [("sails -ferry", "in quotes"), ("ferry after:2030", "fewer filters"), ("sails storm", "--any")],
)
def test_a_search_without_hits_says_what_to_try(cli, collection, query, advice):
    assert advice in cli("search", query, "-c", collection).stdout
