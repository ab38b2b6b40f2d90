"""Faults that show only on a Python other than the one that runs the tests."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCES = [path for name in ("heritrix_py", "indexer", "replay") for path in (ROOT / name).rglob("*.py")]
# An escape, a set of characters, the start of a group, or its end with any possessive repeat.
REGEX_PART = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\((?:\?>)?|\)(?:(?:[*+?]|\{[\d,]+\})\+)?")


def test_no_sql_has_numbered_placeholders():
    """Early releases of Python 3.12 take them for named ones, and warn."""
    assert SOURCES
    assert [path for path in SOURCES if re.search(r"[ (]\?\d", path.read_text("utf-8"))] == []


def possessive_groups(pattern):
    """How each group that has a possessive repeat starts."""
    starts = []
    for part in REGEX_PART.findall(pattern):
        if part[0] == "(":
            starts.append(part)
        elif part[0] == ")" and starts:
            start = starts.pop()
            if part != ")":
                yield start


def strings_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            yield node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value


def test_a_group_with_a_possessive_repeat_is_atomic():
    """Python 3.11.2, which Debian 12 has, keeps a part of the failed last round of `(?:a|bc)*+`."""
    assert list(possessive_groups(r"(?:[)]\)(?>a)*+(b)*)++")) == ["(?>", "("]
    found = [
        (path, start) for path in SOURCES for text in strings_in(path) for start in possessive_groups(text)
    ]
    assert found
    assert [path for path, start in found if start != "(?>"] == []
