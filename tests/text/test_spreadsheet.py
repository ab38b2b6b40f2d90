"""Text stays text in a spreadsheet."""

import pytest

from heritrix_py.text.spreadsheet import safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\tx", "\uff1d1"])
def test_a_formula_is_made_text(text):
    assert safe_cell(text) == "'" + text


def test_a_cell_split_at_a_semicolon_is_text_too():
    assert safe_cell("http://a.test/;=1+1") == "http://a.test/;'=1+1"


@pytest.mark.parametrize("value", [-5000, 0.5, None, "", "http://a.test/?a=-1", "Zürich"])
def test_other_values_are_unchanged(value):
    assert safe_cell(value) == value
