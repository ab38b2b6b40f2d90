"""An export that lacks something that it should hold says so first, in its note, and in its exit status."""

import gzip
import json
import shutil
import zipfile

import pytest

from heritrix_py.archive.sources import remember_archives
from heritrix_py.warc.copies import MAX_NESTING
from indexer import build_index
from indexer.exporting.formats import FORMATS
from tests.support.archives import Page, add_pages, build_collection, write_warc
from tests.support.in_process import run_program

LATER = [Page(f"http://b.test/{n}", f"<p>tide {n}") for n in range(3)]


def deleted(collection):
    path = add_pages(collection, LATER)
    build_index(collection.root)
    path.unlink()
    return path.name


def cut_between_records(collection):
    path = add_pages(collection, LATER)
    build_index(collection.root)
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(b"\x1f\x8b\x08")])
    return path.name


def damaged(collection):
    path = write_warc(collection.warcs_dir, LATER)
    data = path.read_bytes()
    path.write_bytes(data[:-100] + bytes(50) + data[-50:])
    return "Damaged records"


def unreadable(collection):
    data = write_warc(collection.root / "elsewhere", LATER).read_bytes()
    for _ in range(MAX_NESTING + 1):
        data = gzip.compress(data)
    (collection.warcs_dir / "nested.warc.gz").write_bytes(data)
    return "nested.warc.gz"


def without_original(collection):
    add_pages(collection, [Page("http://b.test/", "<p>lost", revisit=True)])
    return "http://b.test/"


def export(collection, form, path, *options):
    done = run_program("export", form, "-o", path, "-c", collection.root, "--json", *options)
    return done, json.loads(done.stdout)


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path / "c", [Page("http://a.test/", "<p>tide")])


@pytest.mark.parametrize("loss", [deleted, cut_between_records, damaged, unreadable, without_original])
def test_every_format_tells_of_a_loss_every_time(collection, tmp_path, loss):
    cause = loss(collection)
    for form in FORMATS.values():
        done, summary = export(collection, form.name, tmp_path / f"{form.name}{form.suffix}")
        assert done.stderr.startswith("Error: The export is incomplete: "), form.name
        assert (done.returncode, summary["complete"], cause in done.stderr) == (1, False, True)
        assert summary["written"] >= 1
    with zipfile.ZipFile(tmp_path / "wacz.wacz") as package:
        assert json.loads(package.read("datapackage.json"))["description"].startswith("Incomplete")
    assert "<remark>Incomplete" in (tmp_path / "xml.xml").read_text()


def test_the_results_of_a_query_are_incomplete_if_a_file_is_lost(collection, tmp_path):
    deleted(collection)
    assert export(collection, "jsonl", tmp_path / "out", "--query", "tide")[0].returncode == 1


@pytest.mark.parametrize("form", ["warc", "cdxj"])
def test_the_captures_on_an_unmounted_disk_are_listed(collection, tmp_path, form):
    write_warc(tmp_path / "disk", LATER)
    build_index(remember_archives(collection, [str(tmp_path / "disk")]).root)
    shutil.rmtree(tmp_path / "disk")
    done, summary = export(collection, form, tmp_path / "out")
    assert (done.returncode, summary["written"], summary["faults"]) == (1, 1, len(LATER))


def test_files_that_are_no_archives_are_no_loss(collection, tmp_path):
    (collection.warcs_dir / "notes.txt").write_text("Crawled in May.")
    (collection.warcs_dir / "crawl.log.gz").write_bytes(gzip.compress(b"200 http://a.test/"))
    with zipfile.ZipFile(collection.warcs_dir / "photos.zip", "w") as photos:
        photos.writestr("a.jpg", "x")
    assert export(collection, "warc", tmp_path / "out")[0].returncode == 0


def test_a_loss_that_the_keeper_has_accepted_fails_no_export(collection, tmp_path):
    name = deleted(collection)
    accepted = run_program("verify", "--accept", name, "--reason", "gone", "-c", collection.root)
    assert accepted.returncode == 0, accepted.stderr
    done, summary = export(collection, "wacz", tmp_path / "out")
    assert (done.returncode, summary["complete"], summary["withheld"]) == (0, True, 0)
