"""What a command that writes a large file leaves beside it."""

import subprocess
import sys

import pytest

from heritrix_py.storage.files import drafts_folder
from indexer import build_index
from tests.support.archives import Page, build_collection

pytestmark = pytest.mark.in_process

DIES_AT_WORK = """
import os, pathlib, sys
from heritrix_py.storage.files import new_file
with new_file(pathlib.Path(sys.argv[1], "half"), is_large=True) as file:
    file.write(b"an export")
    os._exit(9)
"""


@pytest.mark.parametrize("command", ["export xml", "verify --repair", "links --export gexf"])
def test_it_clears_up_after_a_killed_one_and_spares_a_running_one(command, cli, tmp_path):
    collection = build_collection(tmp_path / "collection", [Page("http://h.test/", "tide")])
    build_index(collection.root, workers=1)
    (out := tmp_path / "out").mkdir()
    with drafts_folder(out) as running:
        assert subprocess.run([sys.executable, "-c", DIES_AT_WORK, out]).returncode == 9
        assert len(list(out.iterdir())) == 2
        assert cli(*command.split(), "-o", out / "result.warc.gz", "-c", collection.root).returncode == 0
        assert set(out.iterdir()) == {running.parent, out / "result.warc.gz"}
        assert running.is_dir()
