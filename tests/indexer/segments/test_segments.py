import random
from collections import Counter

import pytest

from heritrix_py.text.tokens import terms_of
from indexer.segments.builder import SegmentBuilder
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment
from indexer.segments.vocabulary import distinct_terms, versions_with
from tests.indexer.matching.naive import random_versions, write_segment, write_split


def test_the_dictionary_agrees_with_a_counter(tmp_path):
    rng = random.Random(0)
    holders, segments = Counter(), []
    for part in range(2):
        builder = SegmentBuilder()
        for number in range(part, 200, 2):
            words = ["".join(rng.choices("abя𐐨", k=rng.choice([1, 2, 4, 7, 8, 9, 200]))) for _ in range(30)]
            text = " ".join(rng.choice(["", "", "aaaaaaa"]) + word for word in words)
            builder.add(number, text)
            holders.update(set(terms_of(text)))
        builder.write(tmp_path / str(part))
        segments.append(Segment(tmp_path / str(part)))
    for prefix in ("", "a", "aaaaaaab", "я𐐨", "0", "c", "\U0010ffff", "\ud800", "a" * 500):
        expected = sorted(item for item in holders.items() if item[0].startswith(prefix))
        terms = sorted(distinct_terms(segments, prefix))
        assert [(term, versions_with(segments, term)) for term in terms] == expected
        assert all(list(segment.terms(prefix)) == sorted(segment.terms(prefix)) for segment in segments)
    for term in [*holders, "", "absent"]:
        assert sum(segment.document_frequency(term) for segment in segments) == holders[term]


@pytest.mark.parametrize("seed", range(3))
def test_a_merge_gives_the_very_file_that_one_build_does(tmp_path, seed):
    rng = random.Random(seed)
    versions = random_versions(rng, 900)
    dropped = {version.id for version in versions if rng.random() < seed * 0.45}
    segments = write_split(tmp_path, rng, versions, 4)
    repeated = write_segment(tmp_path / "repeated", versions[100:300])
    kept = [version for version in versions if version.id not in dropped]
    assert merge_segments([*segments, repeated], tmp_path / "merged", dropped) == len(kept)
    assert write_segment(tmp_path / "built", kept).versions() == [version.id for version in kept]
    assert (tmp_path / "merged").read_bytes() == (tmp_path / "built").read_bytes()


def test_a_segment_may_be_empty(tmp_path):
    SegmentBuilder().write(tmp_path / "built")
    assert merge_segments([Segment(tmp_path / "built")], tmp_path / "merged") == 0
    segment = Segment(tmp_path / "merged")
    assert (len(segment), list(segment.terms()), segment.document_frequency("a")) == (0, [], 0)


def test_a_refused_version_leaves_the_batch_whole(tmp_path):
    builder = SegmentBuilder()
    builder.add(2**32 - 1, "kept", headings=[(-5, 99), (3, 1)])
    with pytest.raises(ValueError, match="already"):
        builder.add(2**32 - 1, "refused")
    builder.write(tmp_path / "segment")
    segment = Segment(tmp_path / "segment")
    assert (segment.versions(), list(segment.terms())) == ([2**32 - 1], [("kept", 1)])


def test_closing_does_not_pull_the_file_from_under_a_reader(tmp_path):
    segment = write_segment(tmp_path / "segment", random_versions(random.Random(0), 200))
    expected = list(segment.terms())
    terms = segment.terms()
    first = next(terms)
    segment.close()
    assert [first, *terms] == expected
    with pytest.raises(ValueError, match="closed"):
        segment.versions()
