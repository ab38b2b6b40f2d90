import random

import pytest

from indexer import QueryError
from indexer.attributes.values import Window
from indexer.query.parser import parse_query
from indexer.query.tree import (
    And,
    Field,
    Filter,
    FilterKind,
    Near,
    Not,
    Or,
    Phrase,
    Prefix,
    Term,
    Word,
)
from indexer.query.windows import date_window, date_windows

a, b, c = Word("a"), Word("b"), Word("c")
site = Filter(FilterKind.SITE, "x.org")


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
        ("a or b", And((a, Word("or"), b))),
        ('"AND"', Term("and")),
        ('"a b"~5', Near(("a", "b"), 5)),
        ('"a b"~0', Phrase(("a", "b"))),
        ("ab*", Prefix("ab")),
        ("pg_du*", Prefix("du", before=("pg",))),
        ('Title:(a OR "b c") b', And((Or((Word("a", Field.TITLE), Phrase(("b", "c"), Field.TITLE))), b))),
        ("url:https://a/b%20c", Phrase(("a", "b", "c"), Field.URL)),
        ("title:AND", Word("and", Field.TITLE)),
        ("-site:https://WWW.x.org/", Not(site)),
        ("site:(*.x.org OR bücher.de)", Or((site, Filter(FilterKind.SITE, "xn--bcher-kva.de")))),
        ("type:PDF", Filter(FilterKind.TYPE, "pdf")),
        ("lang:pt-BR", Filter(FilterKind.LANG, "pt")),
        ("linksto:x.org", Filter(FilterKind.LINKSTO, "x.org")),
        ("linksto:http://x.org/a#b", Filter(FilterKind.LINKSTO, "http://x.org/a")),
        ("ORB", Word("orb")),
    ],
)
def test_operators_bind_as_documented(query, tree):
    assert parse_query(query) == tree


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("a b -c", And((Or((a, b)), Not(c)))),
        ("a site:x.org b", And((Or((a, b)), site))),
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
        ("C++", Word("c++")),
        ("“a b”", Phrase(("a", "b"))),
        ("„a b“", Phrase(("a", "b"))),
        ("a) b", And((a, b))),
        ("(a b", And((a, b))),
        ("a () & - b", And((a, b))),
        ("count(*) OR a", Or((Word("count"), a))),
        ("(a(b, c) OR c)", Or((And((Phrase(("a", "b")), c)), c))),
        ('5" a', And((Word("5"), a))),
        ("--verbose", Word("verbose")),
        ("C# c", And((Word("c#"), c))),
        ("note:a", Phrase(("note", "a"))),
        ("Type: a", And((Word("type"), a))),
        ("url::parse", Phrase(("url", "parse"))),
        ("*a* b.*", And((a, b))),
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
        ('"a b"~x', 5, "needs a number"),
        ('"a b"~1001', 5, "needs a number"),
        ("a after:soon", 8, "needs a date"),
        ("before:2020-13", 7, "needs a date"),
        ("type:pfd", 5, "one of html, pdf"),
        ("site:x.org/news", 5, "add url:"),
        ("site:?", 5, "needs a host"),
        ("lang:german", 5, "code"),
        ("lang:en " * 101, 805, "100 filters"),
        (" ?! ", 0, "no words"),
        ("a " * 1001, 0, "too long"),
    ],
)
def test_a_malformed_query_is_pointed_at(query, position, says):
    with pytest.raises(QueryError, match=says) as caught:
        parse_query(query)
    assert caught.value.position == position


@pytest.mark.parametrize(
    ("query", "windows"),
    [
        ("a after:2020 before:2020-05", [Window("20200101000000", "20200430235959")]),
        ("a -after:2020", [Window(last="20191231235959")]),
        ("-(after:2020 before:2021)", [Window(last="20191231235959"), Window(first="20210101000000")]),
        ("after:2021 (a before:2020)", []),
        ("a OR after:2020", [Window()]),
    ],
)
def test_date_filters_make_windows(query, windows):
    assert list(date_windows(parse_query(query))) == windows
    assert all(end in date_window(parse_query(query)) for one in windows for end in (one.first, one.last))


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
    assert outcomes == {And, Or, Not, Phrase, Term, Word, QueryError}
