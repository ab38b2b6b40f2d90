"""A collection knows which files it should hold, and `verify` holds it to that."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time

import pytest

from heritrix_py.warc.reader import scan_records
from tests.support.archives import Page, write_warc
from tests.support.sites import Reply

pytestmark = pytest.mark.in_process


class Archive:
    """A collection, and a site of ten pages to crawl into it."""

    def __init__(self, cli, site, root):
        self.cli, self.site, self.root = cli, site, root
        site.add("/", '<a href="/0">first</a>')
        for number in range(9):
            site.add(
                f"/{number}",
                f'<p>Page {number}: {os.urandom(1500).hex()} <a href="/{min(number + 1, 8)}">next</a>',
            )
        self.crawl_arguments = ["crawl", site.url(), "--job", "job", "--delay", "0", "--no-offsite"]

    def run(self, *arguments, status=0):
        done = self.cli(*arguments, "-c", self.root)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def crawl(self, *more):
        self.run(*self.crawl_arguments, *more)
        return self.warcs[-1]

    def crawl_and_kill(self):
        """Leaves an open file, most of which the frontier accounts for."""
        release = threading.Event()
        self.site.handle("/8", lambda visit: release.wait(60) and Reply("<p>The last"))
        command = [sys.executable, "-m", "heritrix_py", *self.crawl_arguments, "-c", self.root]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while "/8" not in self.site.paths:
                assert process.poll() is None
                time.sleep(0.05)
            time.sleep(2.5)
            process.kill()
        release.set()
        return next(self.root.glob("warcs/*.open"))

    @property
    def warcs(self):
        return sorted(self.root.glob("warcs/*.warc.gz"))

    def faults(self, *paths):
        """The kinds of fault, by file name."""
        done = self.cli("verify", *paths, "--json", "-c", self.root)
        result = json.loads(done.stdout)
        assert done.returncode == (not result["sound"])
        faulty = (file for file in result["files"] if file["faults"])
        return {os.path.basename(file["path"]): {f["kind"] for f in file["faults"]} for file in faulty}  # noqa: PTH119

    def events(self, warc):
        return json.loads((self.root / "state/fixity" / f"{warc.name}.json").read_text())["events"]

    def assert_all_recorded(self):
        for warc in self.warcs:
            last = self.events(warc)[-1]
            assert (last["size"], last["sha256"]) == (
                warc.stat().st_size,
                hashlib.sha256(warc.read_bytes()).hexdigest(),
            )

    def forget_fixity(self):
        """As an earlier release left it."""
        shutil.rmtree(self.root / "state/fixity")


@pytest.fixture
def archive(cli, site, tmp_path):
    return Archive(cli, site, tmp_path / "collection")


def cut_last_exchange(warc):
    """At a record's boundary, so that what is left is a sound WARC."""
    os.truncate(warc, list(scan_records(warc))[-3].offset)


def change_gzip_time(warc):
    """No checksum in the file covers this byte."""
    data = bytearray(warc.read_bytes())
    data[4] ^= 1
    warc.write_bytes(data)


HARMS = {
    "missing": lambda warc: warc.unlink(),
    "short": cut_last_exchange,
    "altered": change_gzip_time,
}


@pytest.mark.parametrize("more", [[], ["--workers", "2"]], ids=["threads", "workers"])
def test_each_file_is_recorded_when_it_rolls_over(archive, more):
    unrecorded = []

    def last_page(visit):
        unrecorded.append(
            [w for w in archive.warcs if not any(archive.root.glob(f"state/fixity/{w.name}.*"))]
        )
        return Reply("<p>The last")

    archive.site.handle("/8", last_page)
    archive.crawl("--set", "warc.max_size=5kB", *more)
    assert len(archive.warcs) > 3
    assert unrecorded == [[]]
    archive.assert_all_recorded()


@pytest.mark.parametrize("kind", HARMS)
def test_a_harmed_file_is_named_whatever_became_of_the_index_until_it_is_accepted(archive, kind):
    warc = archive.crawl()
    HARMS[kind](warc)
    assert archive.faults() == {warc.name: {kind}}
    shutil.rmtree(archive.root / "index")
    assert (warc.name in archive.run("index").stderr) == (kind != "altered")
    done = archive.run("verify", status=1)
    assert f"{warc.name}: fault: the file is {kind}" in done.stdout
    assert "backup" in done.stderr
    assert ("crawl --patch --job job" in done.stderr) == (kind != "altered")
    assert f"verify --accept warcs/{warc.name} --reason" in done.stderr

    archive.run("verify", "--accept", f"warcs/{warc.name}", "--reason", "The disk failed")
    assert archive.faults() == {}
    assert warc.name not in archive.run("index").stderr
    assert [(e["kind"], e.get("reason")) for e in archive.events(warc)] == [
        ("finished", None),
        ("accepted", "The disk failed"),
    ]


@pytest.mark.parametrize("kind", ["missing", "short"])
def test_an_older_collection_takes_no_lacking_file_for_its_baseline(archive, kind):
    first, second = archive.crawl(), archive.crawl("--new")
    whole = second.read_bytes()
    archive.forget_fixity()
    HARMS[kind](second)
    assert second.name in archive.run("index").stderr
    assert [event["kind"] for event in archive.events(first)] == ["finished"]
    assert archive.faults() == archive.faults() == {second.name: {kind}}
    second.write_bytes(whole)
    assert archive.faults() == {}
    archive.assert_all_recorded()


def test_a_crawl_is_a_first_use_too(archive):
    archive.crawl()
    archive.forget_fixity()
    archive.crawl("--new")
    archive.assert_all_recorded()


def test_accepting_a_loss_covers_what_referred_to_it_but_no_later_harm(archive):
    first, second = archive.crawl(), archive.crawl("--new")
    first.unlink()
    assert archive.faults() == {first.name: {"missing"}, second.name: {"revisit"}}
    archive.run("verify", "--accept", archive.root / "warcs", "--reason", "Removed")
    assert "a loss was accepted" in archive.run("verify").stdout
    assert len(archive.events(second)) == 1
    os.truncate(second, second.stat().st_size - 20)
    assert archive.faults() == {second.name: {"short", "framing"}}
    archive.run("verify", "--accept", second.name, "--reason", "Cut")
    assert archive.faults() == {}
    change_gzip_time(second)
    assert archive.faults() == {second.name: {"altered", "framing"}}


@pytest.mark.parametrize("is_older", [False, True])
def test_a_file_that_comes_back_after_its_loss_was_accepted_is_expected_again(archive, tmp_path, is_older):
    warc = archive.crawl()
    if is_older:
        archive.forget_fixity()
    backup = warc.rename(tmp_path / "backup")
    archive.run("verify", "--accept", warc, "--reason", "Lost")
    backup.rename(warc)
    assert archive.faults() == {}
    warc.unlink()
    assert archive.faults() == {warc.name: {"missing"}}


def test_a_file_may_move_to_a_subfolder_or_among_the_outside_archives(archive, tmp_path):
    first, second = archive.crawl(), archive.crawl("--new")
    (archive.root / "warcs/old").mkdir()
    first.rename(archive.root / "warcs/old/first.warc.gz")
    (tmp_path / "shelf").mkdir()
    moved = second.rename(tmp_path / "shelf" / second.name)
    assert "lost" not in archive.run("index", moved.parent).stderr
    assert archive.faults() == {}
    change_gzip_time(moved)
    assert archive.faults() == {second.name: {"missing"}}


def test_another_tools_file_may_grow_but_ours_may_not(archive, tmp_path):
    ours = archive.crawl()
    write_warc(tmp_path / "other", [Page("http://h.test/", "tide")])
    more = next((tmp_path / "other").iterdir()).read_bytes()
    (theirs := archive.root / "warcs/theirs.warc.gz").write_bytes(more)
    assert archive.faults() == {}
    for warc in (ours, theirs):
        warc.write_bytes(warc.read_bytes() + more)
    assert archive.faults() == {ours.name: {"altered"}}
    theirs.write_bytes(more)
    assert archive.faults(theirs) == {theirs.name: {"short"}}


def test_a_short_open_file_is_a_fault_until_a_resume_has_sealed_it(archive):
    unfinished = archive.crawl_and_kill()
    assert archive.faults() == {}
    os.truncate(unfinished, unfinished.stat().st_size // 2)
    assert archive.faults() == {unfinished.stem: {"short"}}
    assert "crawl --job job" in archive.run("verify", status=1).stderr
    assert "Resume" in archive.run("verify", "--accept", unfinished, "--reason", "No", status=2).stderr
    archive.crawl()
    archive.assert_all_recorded()
    assert archive.faults() == {}
    assert all(f"Page {n}" in archive.run("get", archive.site.url(f"/{n}")).stdout for n in range(8))


def test_a_damaged_record_is_a_fault_and_a_newer_one_is_left_alone(archive):
    warc = archive.crawl()
    (record,) = archive.root.glob("state/fixity/*")
    record.write_text('{"format": 2}')
    assert "newer" in archive.run("verify", "--accept", warc, "--reason", "Fine", status=1).stderr
    assert record.read_text() == '{"format": 2}'
    record.write_bytes(b"\0" * 100)
    assert archive.faults() == {warc.name: {"unchecked"}}
    archive.run("verify", "--accept", warc, "--reason", "Fine")
    assert archive.faults() == {}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--accept", "--reason", "All"],
        ["--accept", "warcs"],
        ["--reason", "Why"],
        ["--accept", "other", "--reason", "Why"],
    ],
)
def test_nothing_is_accepted_without_a_known_file_and_a_reason(archive, arguments):
    warc = archive.crawl()
    warc.unlink()
    archive.run("verify", *arguments, status=2)
    assert archive.faults() == {warc.name: {"missing"}}
