import gzip
import hashlib
import io
import json
import os
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.companions import companions_of
from heritrix_py.archive.content import load_content
from heritrix_py.archive.sources import forget_archives, remember_archives
from heritrix_py.archive.updating import update_captures
from heritrix_py.errors import BadInput
from heritrix_py.warc.reader import read_record, scan_records
from tests.support.archives import Page, build_collection, record, write_warc

PAGES = {f"http://h.test/{n}": f"page {n} ".encode() * 40 for n in range(6)}


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path / "c")


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk [old]").mkdir()
    return tmp_path / "disk [old]"


@pytest.fixture
def members(tmp_path):
    path = write_warc(tmp_path / "made", [Page(url, body) for url, body in PAGES.items()])
    data = path.read_bytes()
    return [data[record.offset : record.offset + record.length] for record in scan_records(path)]


def plain(members):
    return gzip.decompress(b"".join(members))


def zipped(data, name="archive/data.warc.gz", method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr(name, data)
    return buffer.getvalue()


def zstd_with_dictionary(members):
    dictionary = plain(members[:2])
    packed = zstandard.compress(dictionary)
    compressor = zstandard.ZstdCompressor(
        dict_data=zstandard.ZstdCompressionDict(dictionary), write_checksum=True
    )
    frames = [compressor.compress(plain([member])) for member in members]
    return [b"\x5d\x2a\x4d\x18" + len(packed).to_bytes(4, "little") + packed, *frames]


def index(collection, *places):
    return update_captures(remember_archives(collection, map(str, places)))


def held(collection):
    captures = CaptureIndex(collection)
    return {capture.url: load_content(captures, capture).read() for capture in captures.after(0)}


FORMS = {
    "plain": (plain, False),
    "by record": (b"".join, False),
    "wacz": (lambda m: zipped(b"".join(m)), False),
    "whole gzip": (lambda m: gzip.compress(plain(m)), True),
    "whole gzip after records": (lambda m: b"".join(m[:3]) + gzip.compress(plain(m[3:])), True),
    "gzip twice": (lambda m: gzip.compress(b"".join(m)), True),
    "zstd": (lambda m: zstandard.compress(plain(m)), True),
    "zstd with a dictionary": (lambda m: b"".join(zstd_with_dictionary(m)), True),
    "deflated wacz": (lambda m: zipped(plain(m), "archive/a.warc", zipfile.ZIP_DEFLATED), True),
    "wacz in wacz": (lambda m: zipped(zipped(b"".join(m)), "inner.wacz"), True),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_format_is_told_by_its_content_and_copied_only_if_it_must_be(collection, disk, members, form):
    pack, is_copied = FORMS[form]
    (disk / "no-extension").write_bytes(data := pack(members))
    (disk / "notes.txt").write_text("not an archive")
    report = index(collection, disk)
    assert (report.captures_added, len(report.other_files), report.damage, report.warnings) == (6, 1, [], [])
    assert held(collection) == PAGES
    assert bool(list(collection.index_dir.glob("copies/*"))) == is_copied
    assert (disk / "no-extension").read_bytes() == data

    (disk / "no-extension").rename(disk / "moved")
    report = index(collection)
    assert (report.files_read, report.captures_removed, held(collection)) == (0, 0, PAGES)
    (disk / "moved").unlink()
    assert index(collection).captures_removed == 6
    assert not list(collection.index_dir.glob("copies/*"))


def test_a_bad_zstd_frame_costs_one_record(collection, disk, members):
    frames = zstd_with_dictionary(members)
    frames[3] = frames[3][:-6] + b"broken"
    (disk / "a.warc.zst").write_bytes(b"".join(frames))
    report = index(collection, disk)
    assert report.damage[0].offset == len(b"".join(frames[:3]))
    assert held(collection) == {url: body for url, body in PAGES.items() if url != "http://h.test/1"}


def test_a_wacz_cut_short_gives_its_whole_records(collection, disk, members):
    data = zipped(b"".join(members))
    (disk / "a.wacz").write_bytes(data[: data.index(members[-1]) + 30])
    assert index(collection, disk).damage
    assert len(held(collection)) == 5


def test_a_capture_in_a_wacz_goes_with_its_own_request_and_not_a_later_one(collection, disk):
    messages = [("request", b"GET / HTTP/1.1\r\n\r\n"), ("response", b"HTTP/1.1 200 OK\r\n\r\nhello")]
    records = [
        record(kind, f"http://{host}.test/", block, f"{year}0101000000").data
        for host, year in [("a", 2020), ("b", 2020), ("a", 2021)]
        for kind, block in messages
    ]
    (disk / "a.wacz").write_bytes(zipped(b"".join(records)))
    index(collection, disk)
    captures = CaptureIndex(collection)
    first = captures.nearest("http://a.test/", "2020")
    (request,) = companions_of(captures, first, read_record(first.path, first.offset).headers)
    assert request.date.year == 2020


def test_a_finished_file_that_was_still_being_copied_is_read_again(collection, disk, members):
    (disk / "a.warc.gz").write_bytes(b"".join(members)[:-30])
    (damage,) = index(collection, disk).damage
    assert f"a.warc.gz: damaged record at offset {len(b''.join(members[:-1]))}" in str(damage)
    (disk / "a.warc.gz").write_bytes(b"".join(members))
    assert (index(collection).captures_added, held(collection)) == (1, PAGES)


@pytest.mark.parametrize("mount_point_stays", [True, False])
@pytest.mark.parametrize("place", ["", "a.warc.gz", "*.gz"])
def test_an_unmounted_disk_keeps_its_captures_until_it_is_forgotten(
    collection, tmp_path, members, mount_point_stays, place
):
    (disk := tmp_path / "disk").mkdir()
    (disk / "a.warc.gz").write_bytes(b"".join(members))
    collection = remember_archives(collection, [str(disk / place)])
    index(collection)
    shutil.rmtree(disk)
    if mount_point_stays:
        disk.mkdir()
    report = index(collection)
    assert (report.captures_removed, len(report.warnings)) == (0, 1)
    assert update_captures(collection, outside=False).warnings == []
    assert update_captures(forget_archives(collection, [str(disk / place)])).captures_removed == 6


def test_overlapping_places_links_and_odd_names(collection, disk, members):
    (disk / os.fsdecode(b"caf\xe9.warc.gz")).write_bytes(b"".join(members))
    (disk / "loop").symlink_to(disk)
    assert index(collection, disk, disk / "loop").captures_added == 6
    assert (index(collection).files_read, held(collection)) == (0, PAGES)


@pytest.mark.parametrize(
    ("name", "words"), [("nothing", "no file or folder"), ("a.txt", "is not a WARC"), ("", "no WARC")]
)
def test_a_place_without_archives_is_refused_and_not_remembered(collection, tmp_path, name, words):
    (tmp_path / "a.txt").write_text("words")
    with pytest.raises(BadInput, match=words):
        index(collection, tmp_path / name)
    assert "archives" not in (collection.root / "collection.toml").read_text()


def test_packing_past_the_limit_costs_only_that_file(collection, disk, members):
    data = plain(members)
    for _ in range(6):
        data = gzip.compress(data)
    (disk / "a.warc.gz").write_bytes(data)
    (disk / "b.warc.gz").write_bytes(b"".join(members))
    assert "limit of 4" in index(collection, disk).warnings[0]
    assert held(collection) == PAGES


def test_other_tools_archives_give_their_payloads(collection, shared_data):
    report = index(collection, shared_data / "archives")
    assert (report.files_read, report.warnings) == (23, [])
    captures = CaptureIndex(collection)
    for file in json.loads((shared_data / "archives" / "manifest.json").read_text()):
        for payload in file["payloads"]:
            body = load_content(captures, captures.nearest(payload["url"], payload["timestamp"])).read()
            assert hashlib.sha1(body).hexdigest() == payload["sha1"], payload


def test_changes_to_the_places_that_overlap_are_all_kept(collection, disk):
    a, b, c = (str(write_warc(disk / name, [Page("http://h.test/", b"page")])) for name in "abc")
    stale = remember_archives(collection, [a])
    remember_archives(stale, [b])
    assert remember_archives(stale, [c]).archives == (a, b, c)
    assert forget_archives(stale, [a]).archives == (b, c)


def test_making_a_collection_keeps_the_places_of_whoever_made_it_first(tmp_path):
    (tmp_path / "warcs").mkdir()
    with ThreadPoolExecutor() as pool:
        with Collection.open(tmp_path).lock("settings"):
            second = pool.submit(Collection.create, tmp_path)
            time.sleep(0.2)
            (tmp_path / "collection.toml").write_text('archives = ["/disk"]')
        assert second.result().archives == ("/disk",)
