from collections.abc import Iterable

def terms_of(text: str) -> list[str]:
    """The folded terms of a text, in order. `pg_dump` gives two, `C++` one, `東京` one for each character."""

def count_tokens(text: str) -> int:
    """How many terms a text has."""

def tokenize(text: str) -> list[tuple[str, int, int]]:
    """Each token as (term, start, end), where `text[start:end]` is how it was written."""

def find_terms(text: str, terms: Iterable[str], limit: int = -1) -> list[tuple[str, int, int, int]]:
    """The first `limit` tokens that are one of `terms`, as (term, start, end, token number)."""
