from tests.fuzz.segment_reader import FINDINGS, SEEDS, segment_reader


def test_the_segment_reader_holds_for_its_seeds_and_for_all_that_fuzzing_found():
    for data in [*SEEDS, *(path.read_bytes() for path in FINDINGS.glob("segment_reader-*"))]:
        segment_reader(data)
