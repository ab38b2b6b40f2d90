"""What an export leaves beside its output."""

import subprocess
import sys

import pytest

from indexer.exporting.drafting import drafts_folder
from tests.support.archives import Page, build_collection

pytestmark = pytest.mark.in_process

DIES_AT_WORK = """
import os, pathlib, sys
from indexer.exporting.drafting import drafts_folder
with drafts_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").write_text("an export")
    os._exit(9)
"""


def test_an_export_clears_up_after_a_killed_one_and_spares_a_running_one(cli, tmp_path):
    collection = build_collection(tmp_path / "collection", [Page("http://h.test/", "tide")])
    (out := tmp_path / "out").mkdir()
    with drafts_folder(out) as running:
        assert subprocess.run([sys.executable, "-c", DIES_AT_WORK, out]).returncode == 9
        assert len(list(out.iterdir())) == 2
        assert cli("export", "xml", "-o", out / "text.xml", "-c", collection.root).returncode == 0
        assert set(out.iterdir()) == {running.parent, out / "text.xml"}
        assert running.is_dir()
