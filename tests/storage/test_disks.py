"""A collection on a disk that is read-only or full can be read, and a write says why it fails."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest

from heritrix_py.archive.updating import update_captures
from indexer import build_index
from tests.project.stored import ORIGIN, RELEASES
from tests.support.archives import Page, build_collection, write_warc

# Runs commands in one process, and prints their statuses and output.
DRIVER = """
import json, sys
from tests.support.in_process import run_program
done = [run_program(*line.split(), "-c", sys.argv[1]) for line in sys.argv[2:]]
print(json.dumps([[each.returncode, each.stdout + each.stderr] for each in done]))
"""
READER = """
import sys
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from indexer import Searcher
captures, searcher = CaptureIndex(Collection.open(sys.argv[1])), Searcher(sys.argv[1])
for line in sys.stdin:
    print(captures.count(), searcher.search("tide").total, flush=True)
"""
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture
def stored(cli, tmp_path):
    """With a killed crawl, whose frontier is still in its write-ahead log. A backup left out its index."""
    with tarfile.open(RELEASES / "0.3.0.tar.xz") as packed:
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(tmp_path)
    assert cli("index", "--rebuild", "-c", tmp_path / "collection").returncode == 0
    for shared_memory in tmp_path.rglob("*-shm"):
        shared_memory.unlink()
    return tmp_path / "collection"


def set_writable(folder, is_writable):
    subprocess.run(["chmod", "-R", "u+w" if is_writable else "a-w", folder], check=True)


def on_own_disk(stored, disk, spoil):
    """The start of a command that sees a copy of the collection on a small disk of its own."""
    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode
    ):
        pytest.skip("this system lets no test mount a disk")
    source, target = shlex.quote(str(stored)), shlex.quote(str(disk))
    script = (
        f'mount -t tmpfs -o size=4m tmpfs {target}; cp -r {source} {target}; {spoil.format(target)}; "$@"'
    )
    return ["unshare", "-rm", "sh", "-c", script, "sh"]


@pytest.mark.parametrize("cause", ["permission denied", "read-only file system", "no space left on device"])
def test_reading_works_and_writing_names_the_cause(stored, tmp_path, cause):
    (disk := tmp_path / "disk").mkdir()
    if cause == "permission denied":
        set_writable(shutil.copytree(stored, disk / "collection"), False)
        start = AS_A_USER
    else:
        spoil = "mount -o remount,ro {}" if "read-only" in cause else "cat /dev/zero > {}/rest"
        start = on_own_disk(stored, disk, spoil)
    readings = {
        "status": "interrupted",
        "frontier --job charts": "/charts/4",
        "search almanac": "/news/tides",
        f"get {ORIGIN}/news/tides": "five",
        "stats": "captures",
        "changes --job news": "1 changed",
        "verify": "all sound",
        f"export wacz -o {tmp_path}/out.wacz": "Exported",
        "export xml -o -": "five",
    }
    writings = [f"block {ORIGIN}/news/tides --reason Asked", "control pause --job charts"]
    command = [*start, sys.executable, "-c", DRIVER, disk / "collection", *readings, *writings]
    results = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    set_writable(disk, True)
    for wanted, (status, output) in zip(readings.values(), results, strict=False):
        assert (status, wanted in output, "unreadable" in output) == (0, True, False), output
    for status, output in results[len(readings) :]:
        assert (status, cause in output.lower(), str(disk) in output) == (1, True, True), output


def test_a_reader_who_may_not_write_sees_what_a_writer_adds(tmp_path):
    collection = build_collection(tmp_path / "c", [Page("http://h.test/", "tide")])
    build_index(collection.root, workers=1)
    set_writable(collection.root, False)
    command = [*AS_A_USER, sys.executable, "-c", READER, collection.root]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as reader:
        reader.stdin.write("\n")
        assert reader.stdout.readline() == "1 1\n"
        set_writable(collection.root, True)
        write_warc(collection.warcs_dir, [Page(f"http://h.test/{n}", f"tide {n}") for n in range(99)])
        update_captures(collection)
        build_index(collection.root, workers=1)
        assert reader.communicate("\n")[0] == "100 100\n"
