import random
from bisect import bisect_left, bisect_right
from collections import defaultdict

import pytest

from indexer.matching.positional import PositionalIndex
from tests.indexer.matching.naive import WORDS, random_versions, random_words, write_split


@pytest.fixture(params=[1, 3])
def indexed(request, tmp_path):
    """An index, the word at each position, and each word's positions."""
    rng = random.Random(request.param)
    versions = random_versions(rng, 1200)
    word_at, places = {}, defaultdict(list)
    for version in versions:
        words = [*(word for word, _ in version.text), None, *version.title, None, *version.url]
        for offset, word in enumerate(words):
            word_at[version.id, offset] = word
            places[word].append((version.id, offset))
    return PositionalIndex(write_split(tmp_path, rng, versions, request.param)), word_at, places


def test_steps_in_any_order_agree_with_a_sorted_list(indexed):
    index, _, places = indexed
    rng = random.Random(0)
    for _ in range(4000):
        word = rng.choice([*random_words(rng, 2), rng.choice(WORDS), "absent"])
        known = places[word]
        position = rng.choice(
            [(rng.randint(-3, 2450), rng.randint(-2, 20)), *rng.sample(known, min(1, len(known)))]
        )
        after, before = bisect_right(known, position), bisect_left(known, position)
        assert index.next(word, position) == (known[after] if after < len(known) else None)
        assert index.prev(word, position) == (known[before - 1] if before else None)


def test_a_list_can_be_walked_from_either_end(indexed):
    index, _, places = indexed
    for word in ("w0", "w9", "w59", "absent"):
        for start, step, expected in ((index.first, index.next, 1), (index.last, index.prev, -1)):
            walked, position = [], start(word)
            while position:
                walked.append(position)
                position = step(word, position)
            assert walked == places[word][::expected]


def test_next_phrase_finds_every_occurrence(indexed):
    index, word_at, places = indexed
    for phrase in (["w3"], ["w0", "w0"], ["w1", "w0", "w1"], ["w7", "w2"], ["w0", "absent"]):
        expected = [
            ((version, offset), (version, offset + len(phrase) - 1))
            for version, offset in places[phrase[0]]
            if [word_at.get((version, offset + step)) for step in range(len(phrase))] == phrase
        ]
        found, match = [], index.next_phrase(phrase)
        while match:
            found.append(match)
            match = index.next_phrase(phrase, match[0])
        assert found == expected
    assert index.next_phrase([]) is None
