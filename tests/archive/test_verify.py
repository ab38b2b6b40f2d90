import gzip
import json
import re
import subprocess
from pathlib import Path

import pytest

from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.reader import scan_records
from tests.support.archives import Page, record, write_warc

pytestmark = pytest.mark.in_process


@pytest.fixture
def crawled(cli, site, tmp_path):
    """A crawl's collection, and its one WARC."""
    site.add("/robots.txt", "User-agent: *\nDisallow: /no\n", "text/plain")
    site.add("/", '<a href="a">a</a> <a href="b">b</a>')
    site.add("/a", "first page")
    site.add("/b", "second page")
    assert cli("crawl", site.url(), "--delay", "0", "-c", tmp_path / "c").returncode == 0
    return tmp_path / "c", next((tmp_path / "c" / "warcs").iterdir())


def verify(cli, *arguments):
    done = cli("verify", *arguments, "--json")
    result = json.loads(done.stdout)
    assert done.returncode == (not result["sound"])
    faults = [(fault["kind"], fault["offset"]) for file in result["files"] for fault in file["faults"]]
    return faults, " ".join(note for file in result["files"] for note in file["notes"])


def response(path, ending):
    return next(r for r in scan_records(path) if r.type == "response" and r.url.endswith(ending))


def edit(path, ending, change):
    """Change one record's bytes, and pack it into a sound gzip member again."""
    victim, data = response(path, ending), path.read_bytes()
    end = victim.offset + victim.length
    changed = gzip.compress(change(gzip.decompress(data[victim.offset : end])))
    path.write_bytes(data[: victim.offset] + changed + data[end:])
    return victim.offset


def test_a_crawl_is_sound_also_renamed_or_unpacked(cli, crawled, tmp_path):
    collection, warc = crawled
    assert verify(cli, "-c", collection) == ([], "")
    (tmp_path / "other.warc").write_bytes(gzip.decompress(warc.read_bytes()))
    faults, notes = verify(cli, tmp_path / "other.warc")
    assert (faults, "found by its ID" in notes) == ([], True)


def test_truncation_and_a_corrupt_member_are_caught_and_repaired(cli, crawled, tmp_path, program):
    _, warc = crawled
    victim, last, data = response(warc, "/a"), list(scan_records(warc))[-1], bytearray(warc.read_bytes())
    data[victim.offset + 40] ^= 0xFF
    warc.write_bytes(data := b"junk" + data[:-9])
    clean = tmp_path / "clean.warc.gz"
    faults, _ = verify(cli, warc, "--repair", "-o", clean)
    assert [offset for kind, offset in faults if kind == "framing"] == [0, victim.offset + 4, last.offset + 4]
    assert warc.read_bytes() == data
    assert verify(cli, clean) == ([], "")
    assert response(clean, "/b").head.endswith(b"second page")
    subprocess.run([program("warcio"), "check", clean], check=True)
    assert cli("verify", warc, "--repair", "-o", clean).returncode == 2


@pytest.mark.parametrize(
    ("pattern", "replacement", "kinds"),
    [
        (rb"first page", b"final page", ["block-digest", "payload-digest"]),
        (rb"(Payload-Digest: sha1:)\w+", rb"\1" + b"A" * 32, ["payload-digest"]),
        (rb"WARC-Date: .*\n", b"", ["field"]),
        (rb"(Robots-Offset: )", rb"\g<1>1", ["robots"]),
        (rb"(Robots-Record-ID: <)", rb"\1x", ["robots"]),
    ],
)
def test_a_changed_record_is_a_fault(cli, crawled, tmp_path, pattern, replacement, kinds):
    offset = edit(crawled[1], "/a", lambda data: re.sub(pattern, replacement, data))
    (of_the_file, _), *of_records = verify(cli, "-c", crawled[0])[0]
    assert of_the_file in ("short", "altered")
    assert of_records == [(kind, offset) for kind in kinds]


def test_a_revisit_needs_its_original(cli, tmp_path):
    revisits = write_warc(tmp_path, [Page("http://h.test/", "text", "2021", revisit=True)])
    assert [kind for kind, _ in verify(cli, revisits)[0]] == ["revisit"]
    assert verify(cli, revisits, write_warc(tmp_path, [Page("http://h.test/", "text", "2020")])) == ([], "")


def test_a_digest_over_the_chunks_is_only_a_note(cli, tmp_path):
    body = b"4\r\ntext\r\n0\r\n\r\n"
    block = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + body
    path = write_warc(
        tmp_path,
        [record("response", "http://h.test/", block, fields=[("WARC-Payload-Digest", digest_of(body))])],
    )
    faults, notes = verify(cli, path)
    assert (faults, "chunk markers" in notes) == ([], True)


def test_an_arc_is_repaired_into_a_warc_that_others_accept(cli, shared_data, tmp_path, program):
    clean = tmp_path / "clean.warc.gz"
    verify(cli, shared_data / "archives" / "heritrix1-blackbook.arc.gz", "--repair", "-o", clean)
    assert len(list(scan_records(clean))) == 300
    subprocess.run([program("fastwarc"), "check", "-q", clean], check=True)


def test_of_other_tools_archives_only_the_flawed_have_faults(cli, shared_data):
    files = json.loads(cli("verify", shared_data / "archives", "--json").stdout)["files"]
    flawed = {
        Path(file["path"]).name: {fault["kind"] for fault in file["faults"]}
        for file in files
        if file["faults"]
    }
    assert flawed == {
        "heritrix3-bl-not-modified.warc.gz": {"revisit"},
        "ipwb-variable-dates.warc": {"payload-digest"},
    }
