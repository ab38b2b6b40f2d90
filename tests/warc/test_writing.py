import io
import os
import random
import subprocess
from base64 import b32encode
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from heritrix_py.crawl.fetch.values import Truncation
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.reader import read_record, scan_records
from heritrix_py.warc.sealing import seal
from heritrix_py.warc.spelling import base32, warc_fields
from heritrix_py.warc.writer import PackedRecord, WarcWriter, new_record_ids
from tests.support.archives import Page, record, write_warc


def test_locations_hold_across_threads_and_rotation(tmp_path, program):
    groups = [[Page(f"http://h.test/{n}/{m}", "x" * n).packed() for m in range(3)] for n in range(40)]
    with (
        WarcWriter(tmp_path, "job", [("software", "test")], max_size=5000) as writer,
        ThreadPoolExecutor(4) as pool,
    ):
        placed = list(pool.map(writer.append, groups))
    for group, locations in zip(groups, placed, strict=True):
        assert len({location.filename for location in locations}) == 1
        assert [read_record(tmp_path / at.filename, at.offset).id for at in locations] == [
            r.id for r in group
        ]
    files = list(tmp_path.iterdir())
    assert len(files) > 3
    for file in files:
        assert read_record(file, 0).headers.get("WARC-Filename") == file.name
    subprocess.run([program("warcio"), "check", *files], check=True)


def test_a_block_in_a_file_is_stored_like_one_in_memory(tmp_path):
    block = bytes(range(256)) * 9000
    stored = list(scan_records(write_warc(tmp_path, [record("resource", "urn:x", io.BytesIO(block))])))[1]
    assert (stored.size, stored.headers.get("WARC-Block-Digest")) == (len(block), digest_of(block))


def test_a_value_cannot_add_a_field(tmp_path):
    stored = list(scan_records(write_warc(tmp_path, [record("resource", "urn:x\r\nEvil: 1", b"")])))[1]
    assert "Evil" not in stored.headers


def test_a_failed_append_leaves_nothing_of_its_group(tmp_path):
    (unreadable := io.BytesIO()).close()
    with WarcWriter(tmp_path, "job") as writer:
        with pytest.raises(ValueError, match="closed file"):
            writer.append([Page("http://h.test/lost").packed(), PackedRecord("id", unreadable)])
        writer.append([Page("http://h.test/kept").packed()])
    assert [stored.url for stored in scan_records(next(tmp_path.iterdir()))] == ["", "http://h.test/kept"]


@pytest.mark.parametrize(("lost", "urls"), [(0, ["", "urn:a", "urn:b"]), (1, ["", "urn:a"]), (10**6, None)])
def test_sealing_keeps_the_whole_records(tmp_path, lost, urls):
    path = write_warc(tmp_path, [record("resource", "urn:a", b"a"), record("resource", "urn:b", b"b")])
    data = path.read_bytes()
    killed = path.rename(f"{path}.open")
    killed.write_bytes(data[: max(5, len(data) - lost)])
    sealed = seal(killed)
    assert (sealed and [stored.url for stored in scan_records(sealed)]) == urls
    assert list(tmp_path.iterdir()) == ([path] if urls else [])


def test_sealing_keeps_records_that_follow_damage(tmp_path):
    path = write_warc(tmp_path, [record("resource", "urn:a", b"a")])
    data = path.read_bytes()
    killed = path.rename(f"{path}.open")
    killed.write_bytes(data + b"junk\n" + data + data[:9])
    assert seal(killed).read_bytes() == data + b"junk\n" + data


def test_sealing_does_not_take_a_captured_warc_for_its_own_records(tmp_path):
    inner = write_warc(tmp_path / "inner", [record("resource", "urn:inner", os.urandom(3000))] * 30)
    path = write_warc(
        tmp_path,
        [
            record(
                "resource", "urn:outer", os.urandom(100_000) + inner.read_bytes()[:9000] + os.urandom(100_000)
            )
        ],
    )
    killed = path.rename(f"{path}.open")
    killed.write_bytes(killed.read_bytes()[:-50_000])
    assert [stored.url for stored in scan_records(seal(killed))] == [""]


def test_record_ids_are_distinct_random_uuids():
    ids = new_record_ids(200)
    parsed = [UUID(each.strip("<>")) for each in ids]
    assert [f"<{each.urn}>" for each in parsed] == ids
    assert ({each.version for each in parsed}, len(set(ids))) == ({4}, 200)


@pytest.mark.parametrize("size", [0, 1, 16, 20, 28, 32, 48, 64])
def test_digests_are_spelt_in_base32_without_padding(size):
    raw = random.Random(size).randbytes(size)
    assert base32(raw) == b32encode(raw).decode().rstrip("=")


def test_no_field_can_break_its_line():
    fields = [("a\n", "1\r\n\0b: 2"), ("c", "\xf1\t\ud800"), ("d", Truncation.TIME)]
    assert warc_fields(fields) == b"a : 1 b: 2\r\nc: \xc3\xb1\t?\r\nd: time\r\n"
