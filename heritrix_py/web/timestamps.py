"""Moments in UTC, and their three spellings: 14-digit timestamps, WARC dates and HTTP dates."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from heritrix_py.errors import BadInput

_SEPARATORS = re.compile(r"[-/:TZ ]")
# Seconds or milliseconds from 2001 to 2030. As a timestamp, it would be centuries before the web.
_UNIX_TIME = re.compile(r"1[0-8][0-9]{8}(?:[0-9]{3})?")
_NUMERIC_DATE = re.compile(
    r"(\d{4}|\d\d?)[-/.:](\d\d?)[-/.:](\d{4}|\d\d?)"
    r"(?:[T _]+(\d\d?)[-:.](\d\d?)(?:[-:.](\d\d?)(?:[.,:]\d+)?)?)?"
    r" ?(?:Z|UTC|GMT)*(?:([-+])(\d\d):?(\d\d)?)?Z?(?:\[[\w/]+\])?",
    re.ASCII | re.IGNORECASE,
)
_EARLIEST = "00010101000000"
END_OF_TIME = "99991231235959"


def now() -> datetime:
    return datetime.now(UTC)


def to_timestamp(moment: datetime) -> str:
    t = moment.astimezone(UTC)
    return f"{t.year:04}{t.month:02}{t.day:02}{t.hour:02}{t.minute:02}{t.second:02}"


def parse_timestamp(text: str, end: bool = False) -> datetime:
    """Read `20260102030405`, any start of it from the year on, or the same written as `2026-01-02`.

    A short timestamp names a period. The result is its first second, or with `end` its last.
    """
    digits = text if text.isdigit() else _join_fields(text)
    if digits.isascii() and digits.isdigit() and 4 <= len(digits) <= 14:
        try:
            return _last_second(digits) if end else _first_second(digits)
        except ValueError:
            pass
    raise BadInput(f'"{text}" is not a timestamp. Use digits such as 2026, 20260102 or 20260102030405 (UTC).')


def pad_timestamp(text: str, end: bool = False) -> str:
    """The 14 digits of `parse_timestamp`."""
    return to_timestamp(parse_timestamp(text, end))


@lru_cache(maxsize=16)  # the records of one exchange share their date
def warc_date(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"


def parse_warc_date(text: str) -> datetime | None:
    """Read a WARC-Date of any precision, an ARC file's digits, or any other date that has one meaning."""
    text = text.strip()
    try:
        if text.isdigit():
            if _UNIX_TIME.fullmatch(text):
                return datetime.fromtimestamp(int(text[:10]), UTC)
            return parse_timestamp(text[:14])
        if len(text) <= len("2026-01-02Z") and text[:4].isdigit():
            return parse_timestamp(text)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (BadInput, ValueError, OverflowError):
        return _numeric_date(text) or parse_http_date(text) or parse_http_date(f"{text} 00:00")


def http_date(moment: datetime) -> str:
    from email.utils import format_datetime

    return format_datetime(moment.astimezone(UTC), usegmt=True)


def parse_http_date(text: str) -> datetime | None:
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _numeric_date(text: str) -> datetime | None:
    """The year comes first, or else last, where day and month must not be able to change places."""
    if not (found := _NUMERIC_DATE.fullmatch(text)):
        return None
    year, month, day, hours, minutes, seconds = (int(number or 0) for number in found.groups()[:6])
    if len(found[1]) < 4:
        year, (month, day) = day, sorted((year, month))
        if len(found[3]) < 4 or (day <= 12 and day != month):
            return None
    zone = timedelta(hours=int(found[8] or 0), minutes=int(found[9] or 0)) * (-1 if found[7] == "-" else 1)
    try:
        # As a sum, which allows 24:00 and a leap second.
        clock = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        is_time = clock <= timedelta(days=1) and minutes < 60 and seconds <= 60
        return datetime(year, month, day, tzinfo=UTC) + clock - zone if is_time else None
    except (ValueError, OverflowError):
        return None


def _join_fields(text: str) -> str:
    return "".join(field.zfill(2) for field in _SEPARATORS.split(text.strip()) if field)


def _moment(d: str) -> datetime:
    return datetime(int(d[:4]), int(d[4:6]), int(d[6:8]), int(d[8:10]), int(d[10:12]), int(d[12:]), 0, UTC)


def _first_second(digits: str) -> datetime:
    if len(digits) % 2:
        digits += "1" if len(digits) < 8 and digits.endswith("0") else "0"
    return _moment(digits + _EARLIEST[len(digits) :])


def _last_second(digits: str) -> datetime:
    _first_second(digits)
    if len(digits) % 2:
        highest = END_OF_TIME[len(digits) - 1 : len(digits) + 1]
        digits = digits[:-1] + min(digits[-1] + "9", highest)
    if len(digits) > 8:
        return _moment(digits + END_OF_TIME[len(digits) :])
    # The month may be shorter than the day that pads it.
    full = digits + END_OF_TIME[len(digits) :]
    first_day = _moment(f"{full[:6]}01{full[8:]}")
    last = first_day + timedelta(days=int(full[6:8]) - 1)
    return last if last.month == first_day.month else last - timedelta(days=last.day)
