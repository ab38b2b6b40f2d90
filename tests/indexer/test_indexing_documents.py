import time
from dataclasses import dataclass

import pytest

from heritrix_py.workers import OUT_OF_MEMORY, WorkerLost, Workers
from indexer import Searcher
from tests.support.archives import Page, write_warc
from tests.support.documents import docx, pdf


@dataclass
class Hold:
    size: int
    seconds: float

    def run(self, begin_step):
        begin_step(0, 60)
        held = b"x" * self.size
        time.sleep(self.seconds)
        return len(held)


def test_a_worker_that_balloons_is_ended_and_replaced():
    with Workers(1, max_memory=150 << 20) as workers:
        with pytest.raises(WorkerLost) as lost:
            workers.run(Hold(200 << 20, 30))
        assert (lost.value.step, lost.value.reason) == (0, OUT_OF_MEMORY)
        assert workers.run(Hold(5, 0.2)) == 5


def test_documents_are_found_and_those_without_text_are_listed(cli, tmp_path):
    files = {"a.pdf": pdf(["a puf-", "fin"]), "b.docx": docx("puffin"), "scan.pdf": pdf(None)}
    pages = [Page(f"http://h.test/{name}", body, content_type=None) for name, body in files.items()]
    done = cli("index", write_warc(tmp_path / "old", pages), "--json", "-c", tmp_path / "c")
    assert "image-only PDF" in done.stdout
    hits = Searcher(tmp_path / "c").search("puffin").hits
    assert {hit.url for hit in hits} == {"http://h.test/a.pdf", "http://h.test/b.docx"}


def test_real_office_files_are_all_found(cli, shared_data, tmp_path):
    assert cli("index", shared_data / "archives" / "aut-office-docs.warc.gz", "-c", tmp_path).returncode == 0
    assert Searcher(tmp_path).search('"archives unleashed"').urls == 9
