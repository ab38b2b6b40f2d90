"""Subscriptions: their files, what they choose, and when their notices leave the outbox."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.errors import BadInput
from heritrix_py.text.differences import compare
from heritrix_py.watch.database import open_database
from heritrix_py.watch.delivering import Courier
from heritrix_py.watch.notices import Notice
from heritrix_py.watch.outbox import Outbox
from heritrix_py.watch.subscription_files import load_subscriptions
from heritrix_py.watch.subscriptions import Subscription
from tests.support.sites import Reply

NIGHTS = 'quiet_hours = "22:00–7:00"\ntime_zone = "europe/berlin"'


@pytest.fixture
def load(tmp_path, site):
    def read(lines, encoding="utf-8"):
        text = f'[[subscription]]\nname = "é"\nnotify = "json://{site.host}:{site.port}/s3cret"\n{lines}\n'
        (tmp_path / "s.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        return load_subscriptions(tmp_path / "s.toml")[0]

    return read


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def notice(url="https://example.org/", kind="changed", noticed="20260101120000"):
    return Notice(kind, url, "", "{+x+}", noticed)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_editor_gives_the_same_subscription(load, encoding):
    assert load(NIGHTS, encoding) == load(NIGHTS)


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ('keyword = "a"', 'Did you mean "keywords"'),
        ('kinds = ["chnaged"]', 'Did you mean "changed"'),
        ('time_zone = "Lisbon"', 'Did you mean "Europe/Lisbon"'),
        ('quiet_hours = "22:00-07:00"', 'needs a "time_zone"'),
        ('quiet_hours = "nights"', "two different times"),
        ('digest = "8"', "time of day"),
        ("sites = 3", "must be text"),
        ('keywords = "?"', "never match"),
        ("keywords = “a”", "straight quotes"),
        ("keywords\u00a0= 1", "no-break spaces"),
    ],
)
def test_mistakes_are_named(load, lines, says):
    with pytest.raises(BadInput, match=says) as raised:
        load(lines)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("before", "after", "is_wanted"),
    [
        ("The daily dose is low.", "The daily dose is high.", False),
        ("The weekly dose is low.", "The DAILY dose is low.", True),
        ("The daily dose is low.", "The weekly dose is low.", True),
        ("It is low.", "A dose, daily, is low.", False),
    ],
)
def test_a_phrase_counts_only_where_it_changed(load, before, after, is_wanted):
    assert load('keywords = "daily dose"').wants(notice(), compare(before, after).pieces) is is_wanted


def test_sites_and_kinds_choose(load):
    subscription = load('sites = "example.org/news/"\nkinds = ["changed", "alert"]\n')
    assert subscription.wants(notice("http://www.example.org/news/1"), ())
    assert subscription.wants(notice(kind="alert"), ())
    assert not subscription.wants(notice("http://example.org/news/1", "new"), ())
    assert not subscription.wants(notice("http://example.org/shop/"), ())
    assert not subscription.wants(notice("http://badexample.org/news/"), ())


def test_quiet_hours_follow_the_wall_clock_into_summer_time(load):
    moments = [
        "2026-03-28 05:30",
        "2026-03-28 20:59",
        "2026-03-28 21:00",
        "2026-03-29 04:59",
        "2026-03-29 05:30",
    ]
    assert [load(NIGHTS).is_quiet(at(moment)) for moment in moments] == [True, False, True, True, False]


def redactor(tmp_path):
    return Redactor(CaptureIndex(Collection.open(tmp_path / "c")))


def test_a_digest_waits_for_its_hour_and_for_the_end_of_quiet_hours(load, site, tmp_path):
    site.fallback = lambda visit: Reply("ok")
    courier = Courier([load(f'{NIGHTS}\ndigest = "06:00"')], "http://localhost/")
    with open_database(Collection.create(tmp_path / "c")) as connection:
        outbox = Outbox(connection, "job")
        for each in (notice(), notice("https://example.org/2")):
            outbox.add(each, courier.addressees(each, ()))
        moments = ["2026-01-01 13:00", "2026-01-02 05:30", "2026-01-02 06:00", "2026-01-02 06:01"]
        assert [courier.deliver(outbox, redactor(tmp_path), at(moment)).sent for moment in moments] == [
            0,
            0,
            2,
            0,
        ]
    assert [json.loads(visit.body)["title"] for visit in site.log] == ["2 notices from job"]


def test_the_pause_after_a_failure_doubles(load, site, tmp_path):
    courier = Courier([load("")], "http://localhost/")
    with open_database(Collection.create(tmp_path / "c")) as connection:
        outbox, tries = Outbox(connection, "job"), []
        outbox.add(notice(), courier.addressees(notice(), ()))
        for second in range(40):
            if courier.deliver(
                outbox, redactor(tmp_path), at(f"2026-01-02 00:00:{second:02}"), patient=True
            ).problems:
                tries.append(second)
    assert tries == [0, 5, 15, 35]


def deliver_many(url, tmp_path, texts):
    """Queue a notice for each text, and deliver once."""
    courier = Courier([Subscription("all", (url,))], "http://localhost/")
    with open_database(Collection.create(tmp_path / "c")) as connection:
        outbox = Outbox(connection, "job")
        for number, text in enumerate(texts):
            each = replace(notice(f"https://example.org/{number}/"), text=text)
            outbox.add(each, courier.addressees(each, ()))
        return courier.deliver(outbox, redactor(tmp_path), at("2026-01-02 00:00"))


def limited(site, field, longest, status):
    """Make a site a receiver that refuses long messages. Gives those that it takes."""
    taken = []

    def take(visit):
        if len(text := json.loads(visit.body)[field]) > longest:
            return Reply("too long", status)
        taken.append(text)
        return Reply("ok")

    site.fallback = take
    return taken


@pytest.mark.parametrize("status", [400, 413])
def test_22_notices_reach_a_receiver_that_takes_2000_characters(site, tmp_path, status):
    taken = limited(site, "message", 2000, status)
    dispatch = deliver_many(
        f"json://{site.host}:{site.port}/", tmp_path, ["word " * 60] * 21 + ["long " * 420]
    )
    assert (dispatch.sent, dispatch.waiting, dispatch.problems) == (22, 0, [])
    assert re.findall(r"^https://example.org/(\d+)/$", "\n".join(taken), re.M) == list(map(str, range(22)))
    assert "".join(taken).count("word") == 21 * 60
    assert "too long for this receiver" in taken[-1]


def test_a_service_whose_limit_is_known_gets_all_the_text_and_refuses_nothing(site, tmp_path):
    taken = limited(site, "text", 4000, 500)
    dispatch = deliver_many(
        f"mmost://{site.host}:{site.port}/token", tmp_path, ["word " * 60] * 21 + ["long " * 900]
    )
    assert (dispatch.sent, dispatch.problems, len(site.log)) == (22, [], len(taken))
    assert ("".join(taken).count("word"), "".join(taken).count("long")) == (21 * 60, 900)


def test_a_receiver_that_refuses_everything_keeps_its_notices_and_is_not_flooded(site, tmp_path):
    limited(site, "message", 0, 400)
    dispatch = deliver_many(f"json://{site.host}:{site.port}/", tmp_path, ["word"] * 200)
    assert (dispatch.sent, dispatch.waiting) == (0, 200)
    assert len(site.log) < 12
