"""Atomic writes, and what is synced so that they survive a power cut."""

import os
from pathlib import Path

import pytest

from heritrix_py.storage.files import new_file, publish, write_text
from tests.support.archives import Page, build_collection

pytestmark = pytest.mark.in_process


@pytest.fixture
def durable(monkeypatch):
    """Whether a file would survive a power cut: its content was synced, and its name in each folder above."""
    contents, entries, fsync = set(), set(), os.fsync

    def noting(descriptor):
        status = os.fstat(descriptor)
        if Path(f"/proc/self/fd/{descriptor}").is_dir():
            entries.update((status.st_ino, each.name, each.inode()) for each in list(os.scandir(descriptor)))
        else:
            contents.add((status.st_ino, status.st_size))
        fsync(descriptor)

    def is_durable(path, top):
        steps = [each for each in (path, *path.parents) if top in each.parents]
        named = all((each.parent.stat().st_ino, each.name, each.stat().st_ino) in entries for each in steps)
        return named and (path.stat().st_ino, path.stat().st_size) in contents

    if not Path("/proc/self/fd").is_dir():
        pytest.skip("tells folders from files through /proc")
    monkeypatch.setattr(os, "fsync", noting)
    return is_durable


def test_a_new_run_survives_a_power_cut_before_its_first_request(cli, site, tmp_path, durable):
    found = []

    def first_request(visit):
        files = [*tmp_path.glob("c/crawls/*/*/seeds.txt"), *tmp_path.glob("c/crawls/*/*/profile.toml")]
        found.extend(durable(path, tmp_path) for path in [*files, tmp_path / "c/collection.toml"])

    site.handle("/robots.txt", first_request)
    cli("crawl", site.url(), "--delay", "0", "--set", "politeness.retries=0", "-c", tmp_path / "c")
    assert found[:3] == [True] * 3


def test_a_block_and_an_export_survive_a_power_cut(cli, tmp_path, durable):
    root = build_collection(
        tmp_path / "c", [Page("http://h.test/", "tide"), Page("http://h.test/a", "ebb")]
    ).root
    assert cli("block", "http://h.test/a", "--reason", "Asked", "-c", root).returncode == 0
    assert cli("export", "warc", "-o", tmp_path / "new/out.warc.gz", "-c", root).returncode == 0
    assert durable(root / "state/blocks.json", tmp_path)
    assert durable(tmp_path / "new/out.warc.gz", tmp_path)


def test_a_folder_is_published_with_all_that_it_holds(tmp_path, durable):
    (tmp_path / "draft/inner").mkdir(parents=True)
    (tmp_path / "draft/inner/file").write_text("tide")
    assert not durable(tmp_path / "draft/inner/file", tmp_path)
    publish(tmp_path / "draft", tmp_path / "final")
    assert durable(tmp_path / "final/inner/file", tmp_path)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write_text(path := tmp_path / "file", "old")
    with pytest.raises(ZeroDivisionError), new_file(path, replace=True) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]
