import random

import pytest

from indexer import QueryError
from indexer.query.parser import parse_query
from indexer.query.tree import And, Field, Not, Or, Phrase, Term

a, b, c = Term("a"), Term("b"), Term("c")


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("A b", And((a, b))),
        ("a AND b OR c", Or((And((a, b)), c))),
        ("a (b OR c)", And((a, Or((b, c))))),
        ("a AND(b OR c)", And((a, Or((b, c))))),
        ("a NOT b", And((a, Not(b)))),
        ('a -"b c"', And((a, Not(Phrase(("b", "c")))))),
        ("a -(b OR c)", And((a, Not(Or((b, c)))))),
        ("NOT NOT a", a),
        ("a or b", And((a, Term("or"), b))),
        ('"AND"', Term("and")),
        ("ORB", Term("orb")),
    ],
)
def test_operators_bind_as_documented(query, tree):
    assert parse_query(query) == tree


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("a b -c", And((Or((a, b)), Not(c)))),
        ("a b AND c", Or((a, And((b, c))))),
        ('a "b c"', Or((a, Phrase(("b", "c"))))),
    ],
)
def test_any_word_keeps_exclusions_and_explicit_operators(query, tree):
    assert parse_query(query, any_word=True) == tree


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("pg_dump", Phrase(("pg", "dump"))),
        ("3.11.2", Phrase(("3", "11", "2"))),
        ("C++", Term("c++")),
        ("“a b”", Phrase(("a", "b"))),
        ("„a b“", Phrase(("a", "b"))),
        ("a) b", And((a, b))),
        ("(a b", And((a, b))),
        ("a () & - b", And((a, b))),
        ("count(*) OR a", Or((Term("count"), a))),
        ("(a(b, c) OR c)", Or((And((Phrase(("a", "b")), c)), c))),
        ('5" a', And((Term("5"), a))),
        ("--verbose", Term("verbose")),
        ("a-b", Phrase(("a", "b"))),
        ("http://a/b%20c", Or((Phrase(("a", "b", "c"), Field.URL), Phrase(("http", "a", "b", "20c"))))),
    ],
)
def test_pasted_text_is_taken_as_words(query, tree):
    assert parse_query(query) == tree


@pytest.mark.parametrize(
    ("query", "position", "says"),
    [
        ('a "b c', 2, "never closed"),
        ("a AND", 2, "AND needs a word after"),
        ("OR a", 0, "OR needs a word before"),
        ("a OR OR b", 2, "OR needs a word after"),
        ("(a NOT) b", 3, "NOT needs a word after"),
        ("a (b OR c", 2, "never closed"),
        ("a OR b) c", 6, "never opened"),
        ("(" * 40 + "a" + ")" * 40, 33, "nested"),
        (" ?! ", 0, "no words"),
        ("a " * 1001, 0, "too long"),
    ],
)
def test_a_malformed_query_is_pointed_at(query, position, says):
    with pytest.raises(QueryError, match=says) as caught:
        parse_query(query)
    assert caught.value.position == position


def test_any_jumble_gives_a_tree_or_one_line():
    pieces = ["a", "b", " ", " ", "(", ")", '"', "-", "AND", "OR", "NOT", "&", "\n", "\udcff", "東", "x://"]
    rng = random.Random(1)
    outcomes = set()
    for _ in range(20_000):
        query = "".join(rng.choices(pieces, k=rng.randrange(12)))
        try:
            outcomes.add(type(parse_query(query, rng.random() < 0.5)))
        except QueryError as error:
            assert "\n" not in str(error)
            outcomes.add(QueryError)
    assert outcomes == {And, Or, Not, Phrase, Term, QueryError}
