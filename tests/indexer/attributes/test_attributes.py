"""The attributes, against a plain count over the list of captures."""

import random
from array import array
from typing import NamedTuple

import pytest

from indexer.attributes.columns import no_columns
from indexer.attributes.extending import Described, extended
from indexer.attributes.hit_set import HitSet
from indexer.attributes.sites import site_filters, site_name
from indexer.attributes.table import Attributes
from indexer.attributes.values import Window

HOSTS = "example.org", "www.example.org", "news.example.org", "notexample.org", "example.org:8080"
FOUND_BY = {
    "example.org": {"example.org", "www.example.org", "news.example.org", "example.org:8080"},
    "news.example.org": {"news.example.org"},
    "notexample.org": {"notexample.org"},
    "example.org:8080": {"example.org:8080"},
}


class Seen(NamedTuple):
    timestamp: str
    version: Described
    id: int


def random_captures(chance):
    pairs = sorted(
        {(chance.randrange(25), chance.randrange(30)) for _ in range(60)}, key=lambda _: chance.random()
    )
    urls, texts, versions = {}, {}, []
    for number, (url, text) in enumerate(pairs):
        same = urls.setdefault(url, number), texts.setdefault(text, number)
        kind, language = chance.choice(["text/html", "application/pdf"]), chance.choice(["en", "de", ""])
        versions.append(Described(number, *same, f"http://{HOSTS[url % 5]}/{url}", kind, language))
    owners = versions + chance.choices(versions, k=120)
    chance.shuffle(owners)
    times = (
        f"202{chance.randrange(3)}{chance.choice(['0131', '0201', '1231'])}23595{chance.randrange(10)}"
        for _ in owners
    )
    return versions, [
        Seen(time, version, n) for n, (time, version) in enumerate(zip(times, owners, strict=True), 1)
    ]


def in_two_commits(versions, captures, count):
    attributes = Attributes(no_columns())
    for new, part in ((versions, captures[::2]), ([], captures[1::2])):
        rows = sorted((seen.version.id, seen.timestamp, seen.id, seen.id // 2) for seen in part)
        attributes = Attributes(extended(attributes, count, new, rows, ()))
    return attributes


def held_by(selection):
    held = {version for version in range(100) if version in selection}
    assert held <= set(selection.candidates())
    assert len(held) <= selection.size
    return held


def count_hits(captures):
    latest = {seen.version.url: seen.version for seen in sorted(captures)}
    return len({version.same_text for version in latest.values()})


def count_by(captures, key):
    values = {key(seen) for seen in captures} - {""}
    return {value: count_hits([seen for seen in captures if key(seen) == value]) for value in values}


@pytest.mark.parametrize("seed", range(40))
def test_hits_facets_and_trends_equal_a_plain_count_without_the_hidden_captures(seed):
    chance = random.Random(seed)
    versions, captures = random_captures(chance)
    hidden = {seen.id for seen in chance.sample(captures, seed % 2 * 70)}
    # Among many IDs, the hits' URLs and texts are numbered afresh.
    attributes = in_two_commits(versions, captures, 5_000 if seed % 4 > 1 else len(versions)).without(hidden)
    window = chance.choice([Window(), Window("20200201000000", "20220131235955")])
    visible = [
        seen for seen in captures if seen.id not in hidden and window.first <= seen.timestamp <= window.last
    ]
    matching = array("I", sorted(chance.sample(range(len(versions)), 35)))
    found = [seen for seen in visible if seen.version.id in matching]

    assert held_by(attributes.during(window)) == {seen.version.id for seen in visible}
    hits = HitSet(attributes, matching, window)
    assert hits.total == count_hits(found)
    unfolded = HitSet(attributes, matching, window, fold=False)
    assert unfolded.total == len({seen.version.url for seen in found})

    shown = {versions[number].url: number for number in held_by(hits.allowed)}
    assert len(shown) == len({versions[number].same_text for number in shown.values()}) == hits.total
    copies = [(number, copy) for number in shown.values() for copy in hits.copies_of(number)]
    assert all(versions[number].same_text == versions[copy].same_text for number, copy in copies)
    listed = [*shown, *(versions[copy].url for _, copy in copies)]
    assert sorted(listed) == sorted({seen.version.url for seen in found})

    facets = hits.facets()
    assert dict(facets.years) == count_by(found, lambda seen: seen.timestamp[:4])
    assert dict(hits.histogram()) == count_by(found, lambda seen: seen.timestamp[:6])
    assert dict(facets.types) == count_by(found, lambda seen: seen.version.media_type)
    assert dict(facets.languages) == count_by(found, lambda seen: seen.version.language)
    for site, hosts in FOUND_BY.items():
        there = [seen for seen in found if seen.version.url.split("/")[2] in hosts]
        assert dict(facets.sites).get(site, 0) == count_hits(there)
        assert HitSet(attributes, attributes.on_site(site).sift(matching), window).total == count_hits(there)

    for newest, extreme in ((True, max), (False, min)):
        times = [time for _, time in hits.by_date(1000, newest)]
        assert len(times) == hits.total
        assert times == sorted(times, reverse=newest)
        assert times[0] == extreme(seen.timestamp for seen in found)

    def urls_in(some, month):
        return len({seen.version.url for seen in some if seen.timestamp.startswith(month)})

    months = sorted({seen.timestamp[:6] for seen in found})
    assert unfolded.histogram() == [(month, urls_in(found, month)) for month in months]


def test_no_versions_make_no_hits():
    hits = HitSet(Attributes(no_columns()), array("I", [7]))
    assert (hits.total, hits.histogram(), hits.by_date(5), hits.copies_of(7)) == (0, [], [], [])


@pytest.mark.parametrize(
    "typed", ["WWW.Bücher.example", "https://user@xn--bcher-kva.example:443/a?b", "*.bücher.example."]
)
def test_a_site_may_be_typed_in_many_ways(typed):
    assert site_name(typed) == "xn--bcher-kva.example"


def test_an_address_has_no_parent_domains():
    assert site_filters("127.0.0.1:8080") == {"127.0.0.1", "127.0.0.1:8080"}
