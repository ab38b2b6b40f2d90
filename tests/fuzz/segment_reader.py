"""Fuzz the segment reader with atheris: python -m tests.fuzz.segment_reader 120

An input is a list of edits to a sound segment. With the checksums left alone, the file must be refused or
give the sound file's answers. With them forged to agree, it may give any answer, but must not crash or hang.
Only Python code guides the fuzzer, so inside the kernels its search is blind.
"""

import random
import struct
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from indexer.matching.matcher import Matcher
from indexer.segments import envelope
from indexer.segments.errors import DamagedSegment
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment
from tests.indexer.segments.test_damage import QUERIES, answers, sound_file, with_fresh_checksums

FINDINGS = Path(__file__).parent / "findings"
EDIT = struct.Struct("<HB")  # how far from the file's end, and the new byte
SEEDS = [b"\0", *(bytes([mode]) + random.Random(mode).randbytes(3 * EDIT.size) for mode in range(16))]


@cache
def sound():
    with tempfile.TemporaryDirectory() as folder:
        return sound_file(Path(folder), 300), answers(Path(folder, "sound"))


def segment_reader(data):
    """The first byte chooses whether to forge, cut and merge. The rest are edits."""
    original, expected = sound()
    mode, edits = data[0] if data else 0, data[1:]
    altered = bytearray(original)
    for distance, value in EDIT.iter_unpack(edits[: len(edits) - len(edits) % EDIT.size]):
        altered[-1 - distance % len(altered)] = value
    forged = mode % 4 != 0
    if forged:
        (end,) = struct.unpack_from("<Q", original, len(original) - 28)
        altered = with_fresh_checksums(bytes(altered), end)
    elif mode & 4:
        del altered[sum(edits) * 97 % len(altered) :]
    with tempfile.TemporaryDirectory() as folder, suppress(DamagedSegment):
        path = Path(folder, "altered")
        path.write_bytes(altered)
        found = answers(path)
        assert forged or found == expected
        linked = Matcher([Segment(path)], anchors=Segment(path))
        for query in QUERIES:
            linked.search(query, exhaustive=True)
        if mode % 16 == 15:
            merge_segments([Segment(path)], Path(folder, "merged"))


if __name__ == "__main__":
    import atheris

    for function in (segment_reader, envelope.map_segment):
        atheris.instrument_func(function)
    FINDINGS.mkdir(exist_ok=True)
    corpus = tempfile.mkdtemp(prefix="corpus-")
    for number, seed in enumerate(SEEDS):
        Path(corpus, str(number)).write_bytes(seed)
    flags = [f"-max_total_time={sys.argv[1]}", f"-artifact_prefix={FINDINGS}/segment_reader-", "-timeout=10"]
    atheris.Setup([sys.argv[0], corpus, "-max_len=31", "-len_control=0", *flags], segment_reader)
    atheris.Fuzz()
