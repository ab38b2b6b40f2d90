"""A parser that dies or hangs costs one document."""

import io
import zipfile

import pytest

from heritrix_py.extract.documents.isolation import Extraction
from heritrix_py.workers import Workers
from tests.support.documents import epub, pdf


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


def test_a_parser_s_exception_becomes_the_reason():
    with zipfile.ZipFile(file := io.BytesIO(epub("ebb")), "a", zipfile.ZIP_LZMA) as package:
        package.writestr("b.xhtml", "<p>flood")
    book = bytearray(file.getvalue())
    book[book.index(b"b.xhtml") + len("b.xhtml") + 4] = 0xFF
    with Workers(1) as workers:
        found = Extraction(bytes(book), "application/epub+zip", None, "http://example.org/").run_on(workers)
    assert found.reason.startswith("its parser failed (LZMAError")
