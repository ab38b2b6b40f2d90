import random
import struct
import zlib

import pytest

from indexer.matching.matcher import Matcher
from indexer.matching.positional import PositionalIndex
from indexer.segments.envelope import FORMAT_VERSION, PAGE_SIZE
from indexer.segments.errors import DamagedSegment, NewerSegment
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment
from tests.indexer.matching.naive import WORDS, random_query, random_versions, write_segment

QUERIES = [random_query(random.Random(seed)) for seed in range(12)]


def sound_file(folder, size):
    write_segment(folder / "sound", random_versions(random.Random(0), size))
    return (folder / "sound").read_bytes()


def answers(path):
    segment = Segment(path)
    matcher, index = Matcher([segment]), PositionalIndex([segment])
    return (
        [matcher.search(query, exhaustive=exhaustive) for query in QUERIES for exhaustive in (False, True)],
        [(index.last(word), index.first(word)) for word in WORDS],
        list(segment.terms()),
    )


def with_fresh_checksums(data, end):
    """The file as a faulty writer would have left it: wrong, but with checksums that agree."""
    pages = [data[start : min(start + PAGE_SIZE, end)] for start in range(0, end, PAGE_SIZE)]
    tail = b"".join(struct.pack("<I", zlib.crc32(page)) for page in pages) + data[-60:-4]
    return data[:end] + tail + struct.pack("<I", zlib.crc32(tail))


def test_a_cut_or_missing_file_is_refused_on_opening(tmp_path):
    data = sound_file(tmp_path, 300)
    for size in [*range(90), *range(90, len(data), 997), *range(len(data) - 70, len(data))]:
        (tmp_path / "cut").write_bytes(data[:size])
        with pytest.raises(DamagedSegment, match="index --rebuild"):
            Segment(tmp_path / "cut")
    with pytest.raises(DamagedSegment, match="missing"):
        Segment(tmp_path / "absent")


def test_a_flipped_bit_never_changes_an_answer(tmp_path):
    data = sound_file(tmp_path, 2000)
    expected = answers(tmp_path / "sound")
    rng = random.Random(0)
    for offset in {*range(16), *rng.sample(range(len(data)), 80), *range(len(data) - 80, len(data))}:
        path = tmp_path / str(offset)
        path.write_bytes(data[:offset] + bytes([data[offset] ^ 1 << rng.randrange(8)]) + data[offset + 1 :])
        with pytest.raises(DamagedSegment):
            assert answers(path) == expected
            Segment(path).verify()


def test_opening_leaves_the_postings_unread_and_a_merge_does_not_launder_them(tmp_path):
    data = bytearray(sound_file(tmp_path, 2000))
    data[100] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    segment = Segment(tmp_path / "damaged")
    with pytest.raises(DamagedSegment, match="checksum"):
        merge_segments([segment], tmp_path / "merged")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["damaged", "sound"]


def test_nonsense_under_good_checksums_gives_an_error_or_an_answer_but_no_crash(tmp_path):
    data = sound_file(tmp_path, 300)
    (end,) = struct.unpack_from("<Q", data, len(data) - 28)
    assert with_fresh_checksums(data, end) == data
    refused = 0
    for seed in range(400):
        rng = random.Random(seed)
        altered = bytearray(data)
        for _ in range(rng.choice([1, 1, 5])):
            altered[rng.randrange(16, len(data))] = rng.choice([0, 255, rng.randrange(256)])
        path = tmp_path / str(seed)
        path.write_bytes(with_fresh_checksums(bytes(altered), end))
        try:
            answers(path)
            if seed % 20 == 0:
                merge_segments([Segment(path)], tmp_path / "merged")
        except DamagedSegment:
            refused += 1
    assert 0 < refused < 400


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    start = b"HPYINDEX" + struct.pack("<I", FORMAT_VERSION + 1)
    data = start + struct.pack("<I", zlib.crc32(start)) + b"anything"
    (tmp_path / "newer").write_bytes(data)
    with pytest.raises(NewerSegment, match="Upgrade"):
        Segment(tmp_path / "newer")
    assert (tmp_path / "newer").read_bytes() == data
