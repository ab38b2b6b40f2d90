import random
from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from heritrix_py.errors import BadInput
from heritrix_py.text.tokens import terms_of
from indexer.attributes.selections import Selection
from indexer.matching.matcher import Matcher
from indexer.matching.values import Weights
from indexer.query.tree import And, Field, Forms, Near, Not, Or, Phrase, Prefer, Term
from indexer.segments.builder import SegmentBuilder
from indexer.segments.reader import Segment
from tests.indexer.matching.naive import (
    WORDS,
    NaiveSearch,
    Version,
    random_query,
    random_selection,
    random_versions,
    random_words,
    write_segment,
    write_split,
)

OTHER_WEIGHTS = Weights(k1=2, title=8, heading=1, url=2, peripheral=0.3, anchors=1)


def random_anchors(rng, versions):
    linked = [number for number in range(versions[-1].id) if rng.random() < 0.3]
    return [Version(number, [(word, "body") for word in random_words(rng, 5)], [], []) for number in linked]


def matcher_of(folder, *pages):
    builder = SegmentBuilder()
    for number, page in enumerate(pages):
        builder.add(number, **page)
    builder.write(folder / "segment")
    return Matcher([Segment(folder / "segment")])


def ranked(matcher, query):
    return [version for version, _ in matcher.search(query).hits]


@pytest.mark.parametrize("seed", range(4))
def test_matches_and_scores_equal_a_naive_scan(tmp_path, seed):
    rng = random.Random(seed)
    versions = random_versions(rng, 330)
    anchors = random_anchors(rng, versions) if seed % 2 else []
    weights = OTHER_WEIGHTS if seed > 1 else Weights()
    naive = NaiveSearch(versions, weights, anchors)
    segments = write_split(tmp_path, rng, versions, 2)
    matcher = Matcher(segments, anchors=write_segment(tmp_path / "anchors", anchors), weights=weights)
    for _ in range(60):
        query = random_query(rng)
        expected = naive.scores(query)
        found = matcher.search(query, 10**30, exhaustive=True)
        assert sorted(found.versions) == sorted(expected), query
        assert found.total == len(expected)
        assert dict(found.hits) == pytest.approx(expected), query


@pytest.mark.parametrize("seed", range(4))
def test_best_hits_do_not_depend_on_pruning_or_on_the_split(tmp_path, seed):
    rng = random.Random(seed)
    versions = random_versions(rng, 2500)
    size = versions[-1].id + 1
    ranking = {"weights": OTHER_WEIGHTS if seed == 3 else Weights()}
    if seed % 2:
        ranking["anchors"] = write_segment(tmp_path / "anchors", random_anchors(rng, versions))
    groups = array("I", [rng.randrange(900) for _ in range(size)]) if seed > 1 else None
    priors = array("f", [rng.uniform(-0.2, 0.2) for _ in range(size)]) if seed > 1 else None
    whole = write_split(tmp_path, rng, versions, 1)
    plain = Matcher(whole, **ranking)
    matchers = [
        Matcher(segments, groups=groups, priors=priors, **ranking)
        for segments in (whole, write_split(tmp_path, rng, versions, 4))
    ]
    for _ in range(150):
        query, limit = random_query(rng), rng.choice([0, 1, 3, 10, 10, 300])
        allowed = rng.choice([None, random_selection(rng, size - 50)])
        scored = [
            (score + (priors[version] if priors else 0), version)
            for version, score in plain.search(query, size, exhaustive=True).hits
            if allowed is None or version in allowed
        ]
        best_of_group = {}
        for score, version in sorted(scored, reverse=True):
            best_of_group.setdefault(groups[version] if groups else version, (version, score))
        expected = list(best_of_group.values())
        for matcher in matchers:
            assert matcher.search(query, limit, allowed=allowed).hits == expected[:limit], query
            found = matcher.search(query, limit, allowed=allowed, exhaustive=True)
            assert (found.hits, found.total) == (expected[:limit], len(expected)), query
            assert sorted(found.versions) == sorted(version for _, version in scored)


@pytest.mark.parametrize("weights", [Weights(), Weights(title=1e60), Weights(peripheral=1e-46, k1=1e-44)])
def test_runs_of_like_pages_and_rare_words_rank_as_in_a_naive_scan(tmp_path, weights):
    """Sites give consecutive IDs, whole blocks without gaps, ties, and best hits far from the start."""
    rng = random.Random(0)
    versions = []
    for _ in range(8):
        menu = [(word, "peripheral") for word in rng.sample("abcdef", 4)]
        for _ in range(rng.randrange(100, 400)):
            text = [(word, "body") for word in rng.choices("abcd", k=rng.choice([0, 0, 3, 9]))]
            text += [(word, "body") for word in "xy" if rng.random() < 0.002]
            versions.append(Version(7 + len(versions), menu + text, rng.sample("abc", 1), []))
    naive = NaiveSearch(versions, weights, [])
    matcher = Matcher([write_segment(tmp_path / "segment", versions)], weights=weights)
    for words in ["ab", "cd", "ef", "de", "xa", "fy", "xy", "ace"]:
        terms, phrase = tuple(map(Term, words)), Phrase(tuple(words))
        for query in [terms[0], And(terms), Or(terms), phrase, Prefer(And(terms), phrase, 0.5)]:
            everything = matcher.search(query, len(versions), exhaustive=True)
            assert dict(everything.hits) == pytest.approx(naive.scores(query)), query
            assert list(everything.versions) == sorted(dict(everything.hits)), query
            assert matcher.search(query).hits == everything.hits[:10], query


def test_a_word_with_many_forms_is_pruned_to_the_same_hits(tmp_path):
    versions = random_versions(random.Random(0), 1000)
    matcher = Matcher([write_segment(tmp_path / "segment", versions)])
    forms = Forms(tuple(WORDS[5:]))
    for query in [forms, And((forms, Term(WORDS[3]))), Or((forms, Term(WORDS[3])))]:
        everything = matcher.search(query, len(versions)).hits
        assert dict(everything) == pytest.approx(NaiveSearch(versions, Weights(), []).scores(query))
        assert matcher.search(query).hits == everything[:10]


def test_threads_share_a_matcher(tmp_path):
    rng = random.Random(0)
    matcher = Matcher(write_split(tmp_path, rng, random_versions(rng, 1000), 2))
    queries = [random_query(rng) for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(matcher.search, queries)) == [matcher.search(query) for query in queries]


def test_a_phrase_crosses_headings_and_sidebars_but_not_fields(tmp_path):
    page = {"text": "one two three", "title": "four five", "url": "six", "headings": [(0, 3)]}
    matcher = matcher_of(tmp_path, page | {"peripheral": [(8, 13)]})
    assert ranked(matcher, Phrase(("one", "two", "three"))) == [0]
    assert ranked(matcher, Phrase(("four", "five"), Field.TITLE)) == [0]
    assert ranked(matcher, Phrase(("one", "two"), Field.TITLE)) == []
    for pair in (("five", "one"), ("three", "four"), ("five", "six")):
        assert ranked(matcher, Phrase(pair)) == ranked(matcher, Near(pair, 10**12)) == []


def test_anchors_alone_match_a_word_but_no_phrase_field_or_exclusion(tmp_path):
    pages = [Version(number, [("page", "body")], [], []) for number in (1, 3)]
    links = [Version(number, [("tax", "body"), ("forms", "body")], [], []) for number in (0, 2, 3, 4)]
    segments = [write_segment(tmp_path / "pages", pages)]
    matcher = Matcher(segments, anchors=write_segment(tmp_path / "anchors", links))
    assert ranked(matcher, Term("tax")) == ranked(matcher, Forms(("form", "forms"))) == [3]
    assert ranked(matcher, And((Term("page"), Term("tax")))) == [3]
    for query in (Phrase(("tax", "forms")), Phrase(("tax",)), Term("tax", Field.TITLE)):
        assert ranked(matcher, query) == []
    assert ranked(matcher, And((Term("page"), Not(Term("tax"))))) == [3, 1]


def test_title_outranks_heading_body_and_sidebar(tmp_path):
    text = "comet seen at dawn"
    matcher = matcher_of(
        tmp_path,
        {"text": "rain seen at dawn", "title": "comet"},
        {"text": text, "title": "news", "headings": [(0, 5)]},
        {"text": text, "title": "news"},
        {"text": text, "title": "news", "peripheral": [(0, 5)]},
    )
    assert ranked(matcher, Term("comet")) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("typed", "versions"),
    [
        ("pg_dump", {0}),
        ("dump", {0, 1}),
        ("C++", {0}),
        ("3.11.2", {0}),
        ("京", {2, 3}),
        ("東京", {2}),
        ("국어", {3}),
    ],
)
def test_pasted_words_are_found(tmp_path, typed, versions):
    texts = ["Run pg_dump 3.11.2 (C++).", "A dump of pg, in C 3.2.11", "東京都に行く", "京都の東 한국어를"]
    matcher = matcher_of(tmp_path, *({"text": text} for text in texts))
    assert set(ranked(matcher, Phrase(tuple(terms_of(typed))))) == versions


def test_an_empty_index_finds_nothing():
    found = Matcher([], groups=array("I"), priors=array("f")).search(
        And(()), exhaustive=True, allowed=Selection()
    )
    assert (found.hits, found.total, list(found.versions)) == ([], 0, [])


def test_arrays_that_miss_a_version_are_refused(tmp_path):
    segment = write_segment(tmp_path / "segment", [Version(5, [], ["w1"], [])])
    with pytest.raises(ValueError, match="no group"):
        Matcher([segment], groups=array("I", [0] * 5))
    with pytest.raises(ValueError, match="no finite prior"):
        Matcher([segment], priors=array("f", [float("nan")] * 6))


def test_endless_nesting_is_refused(tmp_path):
    query = Term("a")
    for _ in range(5000):
        query = Not(query)
    with pytest.raises(BadInput, match="nested"):
        matcher_of(tmp_path, {"text": "a"}).search(query)
