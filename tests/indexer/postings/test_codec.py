import random

import pytest

from indexer.postings.codec import decode_block, encode_block


def plain_bits(data, count, width):
    number = int.from_bytes(data[: (count * width + 7) // 8], "little")
    return [number >> i * width & (1 << width) - 1 for i in range(count)], data[(count * width + 7) // 8 :]


def plain_decode(data, count):
    """The pack as docs/segment-format.md describes it."""
    width = data[0] & 127
    if data[0] < 128:
        values, rest = plain_bits(data[1:], count, width)
    else:
        values, rest = plain_bits(data[3:], count, width)
        indexes = rest[: data[1]]
        highs, rest = plain_bits(rest[data[1] :], data[1], data[2])
        for index, high in zip(indexes, highs, strict=True):
            values[index] |= high << width
    assert not rest
    return values


@pytest.mark.parametrize("width", range(33))
def test_packs_agree_with_the_plain_decoder(width):
    rng = random.Random(width)
    for count in (0, 1, 2, 7, 127, 128, *rng.sample(range(128), 10)):
        outliers = rng.choice([0, 0.02, 0.3])
        values = [
            rng.getrandbits(rng.randint(0, 32) if rng.random() < outliers else width) for _ in range(count)
        ]
        data = encode_block(values)
        assert decode_block(data, count) == plain_decode(data, count) == values
        assert len(data) <= 1 + (count * max(values, default=0).bit_length() + 7) // 8


def test_one_large_number_does_not_widen_the_rest():
    assert len(encode_block([1] * 127 + [2**32 - 1])) == 3 + 16 + 1 + 4


def test_a_cut_pack_is_refused():
    data = encode_block([3] * 100 + [2**20])
    for size in range(len(data)):
        with pytest.raises(ValueError, match="malformed"):
            decode_block(data[:size], 101)
