import gzip
import random

import pytest

from heritrix_py.warc.digests import digest_of, normalise_digest
from heritrix_py.warc.reader import block_chunks, read_record, scan_records
from heritrix_py.warc.records import BrokenRecord, Damage, NotSeekable, Record
from tests.support.archives import Page, write_warc

PAGES = [Page(f"http://h.test/{n}", random.Random(n).randbytes(n * 97)) for n in range(20)]


@pytest.fixture(params=["gzip", "plain"])
def warc(request, tmp_path):
    path = write_warc(tmp_path, PAGES)
    if request.param == "plain":
        path.write_bytes(gzip.decompress(path.read_bytes()))
    return path


def survivors(path):
    entries = list(scan_records(path))
    ends = [0] + [entry.offset + entry.length for entry in entries]
    assert [entry.offset for entry in entries] == ends[:-1], "every byte is accounted for"
    return {(e.id, e.head) for e in entries if isinstance(e, Record)}, [
        e for e in entries if isinstance(e, Damage)
    ]


def test_each_record_is_found_again_at_its_offset(warc):
    records = list(scan_records(warc))
    assert [record.url for record in records] == ["", *(page.url for page in PAGES)]
    assert [read_record(warc, record.offset) for record in records] == records
    with pytest.raises(BrokenRecord):
        read_record(warc, records[1].offset + 1)


@pytest.mark.parametrize("harm", ["cut", "overwrite", "remove", "insert"])
def test_damage_at_any_byte_costs_only_the_records_that_it_touches(warc, harm):
    whole, records = warc.read_bytes(), list(scan_records(warc))
    for seed in range(150):
        chance = random.Random(seed)
        start = chance.randrange(len(whole))
        end = {"cut": len(whole), "insert": start}.get(harm, start + chance.choice([1, 7, 300, 3000]))
        junk = {"overwrite": chance.randbytes(end - start), "insert": chance.randbytes(50)}.get(harm, b"")
        warc.write_bytes(whole[:start] + junk + whole[end:])
        intact = {(r.id, r.head) for r in records if r.offset + r.length <= start or r.offset >= end}
        assert survivors(warc)[0] >= intact, seed


def test_a_corrupt_member_is_reported_with_its_offset(tmp_path):
    path = write_warc(tmp_path, PAGES)
    victim, data = list(scan_records(path))[5], bytearray(path.read_bytes())
    data[victim.offset + victim.length - 6] ^= 1
    path.write_bytes(data)
    assert survivors(path)[1] == [Damage(victim.offset, victim.length, "bad gzip checksum")]


@pytest.mark.parametrize("pack", [gzip.compress, bytes])
@pytest.mark.parametrize("length", [3, 40, 10**9])
def test_a_wrong_content_length_costs_one_record(tmp_path, pack, length):
    def record(name, size):
        return pack(b"WARC/0.17\nWARC-Target-URI: <%s>\nContent-Length: %d\n\n0123456789\n\n" % (name, size))

    (path := tmp_path / "x").write_bytes(record(b"a", 10) + record(b"b", length) + record(b"c", 10))
    first, damage, last = scan_records(path)
    assert (first.url, damage.offset, last.url, last.head) == ("a", first.length, "c", b"0123456789")


@pytest.mark.parametrize("member_size", [10**9, 1000])
def test_a_file_not_gzipped_by_record_is_recognised(tmp_path, member_size):
    path = write_warc(tmp_path, PAGES)
    data = gzip.decompress(path.read_bytes())
    path.write_bytes(
        b"".join(gzip.compress(data[at : at + member_size]) for at in range(0, len(data), member_size))
    )
    with pytest.raises(NotSeekable):
        list(scan_records(path))


def test_a_large_block_is_read_in_pieces(tmp_path):
    body = random.Random(0).randbytes(1_000_000)
    path = write_warc(tmp_path, [Page("http://h.test/", body)])
    record = list(scan_records(path))[1]
    assert len(record.head) < record.size
    assert b"".join(block_chunks(path, record)).endswith(body)


def test_arc_is_read_as_warc(tmp_path):
    preamble = (
        b"filedesc://x.arc 0.0.0.0 20080430204825 text/plain 3\n1 0 Test\nURL IP-address Date Type Length\n\n"
    )
    block = b"HTTP/1.0 200 OK\r\n\r\nhello"
    line = b"http://h.test/a b 127.0.0.1 20080430204826 text/html %d\n" % len(block)
    (path := tmp_path / "x").write_bytes(preamble + line + block + b"\n")
    info, response = scan_records(path)
    assert (info.type, response.type) == ("warcinfo", "response")
    assert (response.url, response.date.year, response.head) == ("http://h.test/a b", 2008, block)


def test_digests_in_other_spellings():
    spellings = ["SHA-1:da39a3ee5e6b4b0d3255bfef95601890afd80709", "sha1:2jmj7l5rSw0yVb/vlWAYkK/YBwk="]
    assert {normalise_digest(label) for label in spellings} == {digest_of(b"")}
    assert normalise_digest("sha1:short") is normalise_digest("") is None
