"""Reading a subscriptions file. No message quotes a receiver, because its URL holds a password."""

import re
import tomllib
from collections.abc import Iterable
from datetime import UTC, time, timedelta, tzinfo
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from heritrix_py.crawl.profile.catalogue import SETTINGS
from heritrix_py.crawl.profile.quantities import parse_duration
from heritrix_py.crawl.profile.settings import TopicSettings
from heritrix_py.crawl.textfiles import read_text_file
from heritrix_py.crawl.topic.description import Description, describe
from heritrix_py.errors import BadInput
from heritrix_py.text.tokens import terms_of
from heritrix_py.watch.notices import KINDS, Kind
from heritrix_py.watch.subscriptions import Subscription
from heritrix_py.web.urls import from_user

FORMAT_VERSION = 1
_MAX_SIZE = 1_000_000
_KEYS = ("name", "notify", "sites", "keywords", "topic", "kinds", "quiet_hours", "time_zone", "digest")
_TOPIC_KEYS = ("examples", "keywords", "thesaurus", "threshold")
_CLOCK = re.compile(r"\s*([01]?\d|2[0-4]):([0-5]\d)(?::00)?\s*")
_NAMED_PERIODS = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_ADVICE = {
    "[“”‘’]": 'Use straight quotes (").',
    "\u00a0": "Replace its no-break spaces with plain ones.",
    "```": "Remove the lines that begin with ```.",
    "": "Put each value in quotes.",
}


def load_subscriptions(path: Path) -> list[Subscription]:
    """Raises `BadInput`, naming the file, the subscription and the key."""
    found: dict[str, Subscription] = {}
    for number, table in enumerate(_tables(path), start=1):
        try:
            subscription = _subscription(table, path.resolve().parent)
            if found.setdefault(subscription.name, subscription) is not subscription:
                raise BadInput(f'the name "{subscription.name}" is taken. Choose another.')
        except BadInput as error:
            raise BadInput(f"{path}, subscription {number}: {error}") from None
    return list(found.values())


def _tables(path: Path) -> list[dict[str, Any]]:
    text = read_text_file(path, "subscriptions file", _MAX_SIZE)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = next(advice for pattern, advice in _ADVICE.items() if re.search(pattern, text))
        raise BadInput(f"{path} is not valid TOML: {error}. {advice}") from None
    version = document.get("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise BadInput(f"{path} has format {version!r}; this heritrix-py reads {FORMAT_VERSION}. Upgrade it.")
    for key in document:
        if key in _KEYS:
            raise BadInput(f'{path}: "{key}" belongs to a subscription. Put [[subscription]] above it.')
        if key not in ("format", "subscription"):
            raise BadInput(f"{path}: {_unknown('key', key, ('format', 'subscription'))}")
    tables = document.get("subscription")
    tables = [tables] if isinstance(tables, dict) else tables
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BadInput(f"{path} has no subscription. Begin each with the line [[subscription]].")
    return tables


def _subscription(table: dict[str, Any], folder: Path) -> Subscription:
    for key in table:
        if key not in _KEYS:
            raise BadInput(_unknown("key", key, _KEYS))
    name, receivers = _text(table, "name"), _texts(table, "notify")
    if not name:
        raise BadInput('it needs a "name", under which its notices wait in the outbox.')
    if not receivers:
        raise BadInput('it needs "notify", with one or more Apprise URLs.')
    keywords = _texts(table, "keywords")
    for keyword in keywords:
        if not terms_of(keyword):
            raise BadInput(f'the keyword "{keyword}" has no letters or digits, so it would never match.')
    quiet_hours, digest = _quiet_hours(_text(table, "quiet_hours")), _digest(table)
    zone = _text(table, "time_zone")
    if not zone and (quiet_hours or isinstance(digest, time)):
        raise BadInput('a time of day needs a "time_zone", such as "Europe/Lisbon" or "UTC".')
    sites = tuple(from_user(site.removeprefix("*.").removesuffix("*")) for site in _texts(table, "sites"))
    kinds = tuple(map(_kind, _texts(table, "kinds"))) or KINDS
    topic = _topic(table["topic"], folder) if "topic" in table else (None, 0.0)
    return Subscription(name, receivers, sites, keywords, kinds, quiet_hours, _zone(zone), digest, *topic)


def _topic(table: object, folder: Path) -> tuple[Description, float]:
    """A topic and its threshold, written as in a crawl's profile."""
    if not isinstance(table, dict):
        raise BadInput('"topic" must be a table. Write, for example, topic.keywords = ["flood"].')
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _TOPIC_KEYS:
            raise BadInput(_unknown("topic key", key, _TOPIC_KEYS))
        try:
            values[key] = SETTINGS[f"topic.{key}"].read(value, folder)
        except ValueError as error:
            raise BadInput(f'"topic.{key}" must be {error}.') from None
    settings = TopicSettings(**values)
    if not settings.is_given:
        raise BadInput('a topic needs "examples", "keywords" or a "thesaurus".')
    if settings.example_urls:
        raise BadInput("a subscription's examples must be files. Save the page, and name the file.")
    return describe(settings), settings.threshold


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise BadInput(f'"{key}" must be text in quotes.')
    return value.strip()


def _texts(table: dict[str, Any], key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list) or not all(isinstance(each, str) and each.strip() for each in values):
        raise BadInput(f'"{key}" must be text in quotes, or a list of such, and none of it empty.')
    return tuple(dict.fromkeys(each.strip() for each in values))


def _kind(text: str) -> Kind:
    for kind in KINDS:
        if kind == text.lower():
            return kind
    raise BadInput(_unknown("kind", text, KINDS))


def _clock(text: str) -> time | None:
    found = _CLOCK.fullmatch(text)
    return time(int(found[1]) % 24, int(found[2])) if found else None


def _quiet_hours(text: str) -> tuple[time, time] | None:
    if not text:
        return None
    match [_clock(part) for part in re.split("[-–—]|to", text)]:
        case [time() as start, time() as end] if start != end:
            return start, end
    raise BadInput(f'"quiet_hours" must be two different times, such as "22:00-07:00", not "{text}".')


def _digest(table: dict[str, Any]) -> time | timedelta | None:
    if isinstance(clock := table.get("digest"), time):
        return clock
    if not (text := _text(table, "digest")):
        return None
    if clock := _clock(text):
        return clock
    if not text.isdigit() and (seconds := parse_duration(_NAMED_PERIODS.get(text.lower(), text))):
        return timedelta(seconds=seconds)
    raise BadInput(f'"digest" must be a time of day ("08:00") or a duration ("6 h"), not "{text}".')


def _zone(name: str) -> tzinfo:
    if name.upper() in ("", "UTC"):
        return UTC
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    typed = name.lower().replace(" ", "_")
    if typed in zones:
        return ZoneInfo(zones[typed])
    close = [zone for zone in zones if zone.endswith(f"/{typed}")] or get_close_matches(typed, zones, 1)
    advice = f'Did you mean "{zones[close[0]]}"?' if close else 'Give a name such as "Europe/Lisbon".'
    raise BadInput(f'unknown time zone "{name}". {advice}')


def _unknown(what: str, typed: str, known: Iterable[str]) -> str:
    close = get_close_matches(typed.lower(), known, 1)
    advice = f'Did you mean "{close[0]}"?' if close else f"Choose from {', '.join(known)}."
    return f'unknown {what} "{typed}". {advice}'
