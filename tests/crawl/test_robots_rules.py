import json
import random
import re

import pytest
from protego import Protego

from heritrix_py.crawl.robots import MAX_ROBOTS_SIZE, Ruling, parse_robots
from heritrix_py.web.urls import resolve


def check(text, path, policy="standard"):
    body = text if isinstance(text, bytes) else text.encode()
    return parse_robots(body, "heritrix-py", policy).check(resolve("http://h" + path))


def test_the_standard_cases(shared_data):
    cases = json.loads((shared_data / "robots" / "cases.json").read_text(encoding="utf-8"))["cases"]
    cases = [case for case in cases if case["type"] == "standard" and not case.get("disputed")]
    wrong = []
    for case in cases:
        rules = parse_robots(case["robots"].encode("utf-8", "surrogateescape"), case["agent"])
        if rules.check(resolve(case["url"]) or case["url"]).allowed != (case["expected"] == "allow"):
            wrong.append(case["id"])
    assert len(cases) == 371
    # These expect a name to end at its first digit. Owners who write "MJ12bot" mean all of it.
    assert wrong == [f"stress/369883#0.{number}" for number in (6, 7, 8)]


def random_rules(chance, alphabet):
    return [
        (
            chance.choice(["Allow", "Disallow"]),
            "/" + "".join(chance.choices(alphabet, k=chance.randrange(5))) + chance.choice(["", "", "$"]),
        )
        for _ in range(chance.randrange(1, 7))
    ]


def as_file(rules):
    return "User-agent: *\n" + "".join(f"{verb}: {pattern}\n" for verb, pattern in rules)


def test_random_files_agree_with_protego():
    chance = random.Random(1)
    for _ in range(400):
        text = as_file(random_rules(chance, ["a", "b", "a/", "*a", "*b"]))
        oracle = Protego.parse(text)
        for _ in range(10):
            path = "/" + "".join(chance.choices(["a", "b", "a/"], k=chance.randrange(6)))
            assert check(text, path).allowed == oracle.can_fetch("http://h" + path, "x"), (text, path)


def test_the_line_named_is_a_longest_match():
    chance = random.Random(2)
    for _ in range(3000):
        rules = random_rules(chance, "ab*")
        path = "/" + "".join(chance.choices("ab", k=chance.randrange(6)))
        ranks = {
            line: (len(pattern), verb == "Allow")
            for line, (verb, pattern) in enumerate(rules, start=2)
            if re.match(pattern.replace("*", ".*"), path)
        }
        assert ranks.get(check(as_file(rules), path).line) == max(ranks.values(), default=None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_deciding_line_is_quoted(encoding):
    body = "User-agent: *\r\nAllow: /\r\nDisallow: /*/output/  # big\r\n".encode(encoding)
    assert check(body, "/a/output/b") == Ruling(False, 3, "Disallow: /*/output/")


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("/~a", "/%7ea"),
        ("/é", "/%c3%a9"),
        ("/a b", "/a%20b"),
        ("/a%2A", "/a*"),
        ("/?q='", "/?q='"),
        ("/a|", "/a%7C"),
    ],
)
def test_spelling_makes_no_difference(pattern, path):
    assert not check(f"User-agent: *\nDisallow: {pattern}", path).allowed


def test_an_escaped_slash_is_not_a_slash():
    assert check("User-agent: *\nDisallow: /a/b", "/a%2Fb").allowed


def test_a_delay_belongs_to_the_agents_above_it():
    text = b"User-agent: *\nCrawl-delay: 2,5\nUser-agent: Slow/1.0\nCrawl-delay: 60\nSitemap: /s.xml\n"
    assert [parse_robots(text, agent).crawl_delay for agent in ("other", "slow")] == [2.5, 60]
    assert parse_robots(text, "other").sitemaps == ("/s.xml",)
    for value in (b"nan", b"-1", b"inf", b""):
        assert parse_robots(b"User-agent: *\nCrawl-delay: " + value, "x").crawl_delay is None


def test_a_rule_cut_by_the_size_limit_is_dropped():
    start = b"User-agent: *\nDisallow: /early\n".ljust(MAX_ROBOTS_SIZE - 12, b"#")
    body = start + b"\nDisallow: /cut\nDisallow: /late\n"
    assert [check(body, path).allowed for path in ("/early", "/cut", "/late")] == [False, True, True]


@pytest.mark.parametrize("policy", ["standard", "classic"])
@pytest.mark.parametrize("wildcard", ["*", "%2A"])
def test_no_rule_stalls_the_matcher(policy, wildcard):
    text = "User-agent: *\n" + f"Disallow: /{(wildcard + 'a') * 60}b\n" * 2000
    assert check(text, "/" + "a" * 5000, policy).allowed


def test_the_policies_differ():
    text = "User-agent: *\nDisallow: /a\nAllow: /a/open\nDisallow: /b\nCrawl-delay: 9\n"
    assert check(text, "/a/open") == Ruling(True, 3, "Allow: /a/open")
    assert check(text, "/a/open", "classic") == Ruling(False, 2, "Disallow: /a")
    assert check(text + "Disallow: /*.gif\n", "/a/open", "classic").allowed
    assert check(text, "/b", "ignore").allowed
    assert parse_robots(text.encode(), "x", "ignore").crawl_delay is None


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: *\n\nDisallow: /a\n",
        "User-agent: *\r\r\nDisallow: /b\r\r\n\r\r\nDisallow: /a\r\r\n",
        "User-agent: *\nDissallow: /a\n",
        "User-agent: *\nDisallow: /b\n\nUser-agent: *\nDisallow: /a\n",
    ],
)
def test_the_classic_reading_drops_no_rule(text):
    assert [check(text, path, "classic").allowed for path in ("/a/page", "/c")] == [False, True]


@pytest.mark.parametrize("policy", ["standard", "classic"])
def test_any_bytes_are_read_and_quoted_safely(policy):
    chance = random.Random(3)
    for _ in range(200):
        body = b"User-agent: *\nDisallow: /\x1b\xff\n" + chance.randbytes(200)
        assert check(body, "/%1B%FF", policy).text.isprintable()
    assert check("User-agent: *\nDisallow: /", "/robots.txt", policy).allowed


@pytest.mark.parametrize(("policy", "wildcard"), [("standard", "*"), ("classic", "")])
def test_a_long_file_is_still_read_exactly(policy, wildcard):
    text = "User-agent: *\n" + "".join(f"Disallow: /{wildcard}item-{n}/\n" for n in range(15_000))
    rules = parse_robots(text.encode(), "x", policy)
    assert [rules.check(f"http://h/item-{n}/a").line for n in (0, 7777, 14_999)] == [2, 7779, 15_001]
    assert rules.check("http://h/item-15000/a").allowed


def test_a_path_that_too_many_rules_might_match_is_left_alone():
    text = "User-agent: *\n" + "".join(f"Disallow: /*{'*'.join(f'{n:013b}')}*2\n" for n in range(8000))
    assert "too many wildcard rules" in check(text, "/" + "01" * 100).citation
    assert check(text, "/about").allowed
