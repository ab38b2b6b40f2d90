"""The passage finder, held to a plain search of every stretch of the text."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from heritrix_py.text.tokens import tokenize
from indexer.searching.passages import PassageFinder

WANTED = ["a", "bb", "cafe", "東", "x" * 63]
words = st.sampled_from([*WANTED, "Café", "other", "y" * 300, "\ud800", "—", "\n"])
runs = st.lists(st.sampled_from(WANTED), min_size=1, max_size=3).map(tuple)
wishes = st.lists(st.lists(runs, min_size=1, max_size=2, unique=True).map(tuple), min_size=1, max_size=4)


def occurrences(text, wishes):
    """Every (start, end, wish) in the text."""
    tokens = tokenize(text)
    terms = tuple(term for term, _, _ in tokens)
    return [
        (tokens[at][1], tokens[at + len(run) - 1][2], number)
        for number, wish in enumerate(wishes)
        for run in wish
        for at in range(len(tokens))
        if terms[at : at + len(run)] == run
    ]


def score_between(start, end, found, weights):
    return sum(weights[wish] for wish in {wish for low, high, wish in found if start <= low and high <= end})


@settings(deadline=None, max_examples=300)
@given(st.lists(words, max_size=150).map(" ".join), wishes, st.integers(0, 10**6))
def test_a_text_that_fits_the_width_scores_every_wish_that_it_meets(text, wishes, offset):
    weights = [2.0**number for number in range(len(wishes))]
    found = occurrences(text, wishes)
    best = PassageFinder(wishes, weights, len(text) + 1).best(text, offset, [], math.inf)
    assert (best is None) == (not found)
    if best:
        score, start, end, spans = best
        assert score == score_between(0, len(text), found, weights)
        assert score == score_between(start - offset, end - offset, found, weights)
        assert spans == sorted((low + offset, high + offset) for low, high, _ in found)


@settings(deadline=None, max_examples=300)
@given(st.lists(words, max_size=150).map(" ".join), st.integers(64, 200))
def test_no_stretch_of_the_width_meets_more_words_than_the_passage(text, width):
    wishes = [((term,),) for term in WANTED]
    weights = [2.0**number for number in range(len(wishes))]
    found = occurrences(text, wishes)
    score, start, end, _ = PassageFinder(wishes, weights, width).best(text, 0, [], math.inf) or (0, 0, 0, [])
    assert score == max(
        (score_between(high - width, high, found, weights) for _, high, _ in found), default=0
    )
    assert score == score_between(start, end, found, weights)
    assert end - start <= width


def test_a_word_in_the_main_content_beats_the_same_word_in_a_menu():
    finder = PassageFinder([(("tide",),)], [1.0], 5)
    assert finder.best("tide tables and the tide", 0, [[0, 11]], math.inf)[:3] == (1.0, 20, 24)
