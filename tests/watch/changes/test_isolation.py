"""A parser that dies or hangs costs one document."""

import pytest

from heritrix_py.watch.changes.isolation import extract_apart
from tests.support.documents import pdf


@pytest.mark.parametrize(
    ("library", "seconds", "reason"),
    [("import os; os._exit(9)", 60, "crashed"), ("import time; time.sleep(600)", 1, "too long")],
)
def test_a_broken_parser_gives_a_reason(tmp_path, monkeypatch, library, seconds, reason):
    body = pdf("Take 5 mg")
    (tmp_path / "pypdfium2.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    assert reason in extract_apart(body, "application/pdf", None, "http://example.org/", seconds).reason
