"""A parser that dies or hangs costs one document."""

import pytest

from heritrix_py.extract.documents.isolation import Extraction
from heritrix_py.workers import Workers
from tests.support.documents import pdf


@pytest.mark.parametrize(
    ("library", "seconds", "reason"),
    [("import os; os._exit(9)", 60, "crashed"), ("import time; time.sleep(600)", 0.3, "too long")],
)
def test_a_broken_parser_gives_a_reason(tmp_path, monkeypatch, library, seconds, reason):
    body = pdf("Take 5 mg")
    (tmp_path / "pypdfium2.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    with Workers(1) as workers:
        broken = Extraction(body, "application/pdf", None, "http://example.org/", seconds)
        assert reason in broken.run_on(workers).reason
        assert Extraction(b"Next", "text/plain", None, "http://example.org/").run_on(workers).text == "Next"
