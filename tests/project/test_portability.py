"""Faults that show only on a Python other than the one that runs the tests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_sql_has_numbered_placeholders():
    """Early releases of Python 3.12 take them for named ones, and warn."""
    sources = [path for name in ("heritrix_py", "indexer", "replay") for path in (ROOT / name).rglob("*.py")]
    assert sources
    assert [path for path in sources if re.search(r"[ (]\?\d", path.read_text("utf-8"))] == []
