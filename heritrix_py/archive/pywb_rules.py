"""The access rules of a pywb collection, as they apply to a reader who has not logged in.

The most specific rule for a SURT key decides: an exact one (`key###`), then the longest prefix, then `*,`.
What can't be understood hides the pages that it could be about.
"""

import json
from bisect import bisect_right
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from heritrix_py.errors import BadInput
from heritrix_py.web.surt import LAST_CHARACTER
from heritrix_py.web.timestamps import pad_timestamp, to_timestamp

ALLOW, EXCLUDE = "allow", "exclude"
_IGNORE_EMBARGO = "allow_ignore_embargo"
_EXACT, _ANY = "###", "*,"
_DATE_FIELDS = ("before", "after", "newer", "older")


class Period(NamedTuple):
    """The captures before or after a boundary. A moving one is only known to lie from `first` to `last`."""

    is_before: bool
    first: str
    last: str

    def holds(self, timestamp: str) -> set[bool]:
        """Both answers, where it is in doubt."""
        ends = (self.first, self.last)
        return {timestamp < end if self.is_before else timestamp > end for end in ends}


_UNKNOWN_PERIOD = Period(True, "", LAST_CHARACTER)


class Rule(NamedTuple):
    """Outside its `period`, the collection's default holds."""

    key: str
    access: str
    period: Period | None = None


@dataclass(frozen=True)
class PywbRules:
    """`problems` say what could not be read, for the keeper."""

    rules: tuple[Rule, ...] = ()
    default: str = ALLOW
    embargo: Period | None = None
    problems: tuple[str, ...] = ()

    def hides(self, key: str, timestamp: str) -> bool:
        is_embargoed = self.embargo is not None and True in self.embargo.holds(timestamp)
        for rule in self._deciding(key) or [Rule("", self.default)]:
            for applies in rule.period.holds(timestamp) if rule.period else [True]:
                access = rule.access if applies else self.default
                if access != _IGNORE_EMBARGO and (access != ALLOW or is_embargoed):
                    return True
        return False

    def singles_out(self, key: str) -> bool:
        """Whether a rule that was written for this key hides it at all times."""
        return any(rule.key != _ANY and not rule.period and _denies(rule) for rule in self._deciding(key))

    def denied_keys(self) -> Iterator[str]:
        """The keys and prefixes that rules name in order to hide them."""
        return (rule.key.removesuffix(_EXACT) for rule in self.rules if _denies(rule) and rule.key != _ANY)

    def starts(self) -> set[str]:
        """Every key that it may hide starts with one of these."""
        is_general = any(rule.key == _ANY and _denies(rule) for rule in self.rules)
        return {""} if is_general or self.embargo or self.default != ALLOW else set(self.denied_keys())

    def _deciding(self, key: str) -> list[Rule]:
        by_key, lengths = self._by_key
        if found := by_key.get(key + _EXACT):
            return found
        for length in reversed(lengths[: bisect_right(lengths, len(key))]):
            if found := by_key.get(key[:length]):
                return found
        return by_key.get(_ANY, [])

    @cached_property
    def _by_key(self) -> tuple[dict[str, list[Rule]], list[int]]:
        by_key = defaultdict(list)
        for rule in self.rules:
            by_key[rule.key].append(rule)
        return dict(by_key), sorted(set(map(len, by_key)))


def parse_aclj(lines: Iterable[str], hour: datetime) -> tuple[list[Rule], list[int]]:
    """The rules for everyone, and the numbers of the lines that were not understood."""
    rules, damaged = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        key = line.split()[0]
        try:
            fields = json.loads(line[line.index(" {") :])
            rule = Rule(key, str(fields.get("access") or EXCLUDE), period_of(fields, hour))
        except ValueError:
            fields, rule = {}, Rule(key, EXCLUDE, None)
            damaged.append(number)
        if not fields.get("user"):
            rules.append(rule)
    return rules, damaged


def parse_embargo(fields: Any, hour: datetime) -> tuple[Period | None, bool]:
    """The captures that an `embargo` setting hides, and whether it was understood."""
    if not fields or (isinstance(fields, dict) and fields.get("access") == ALLOW):
        return None, True
    try:
        period = period_of(fields, hour)
    except ValueError:
        period = None
    return period or _UNKNOWN_PERIOD, period is not None


def period_of(fields: Mapping[str, Any], hour: datetime) -> Period | None:
    """A moving boundary is worked out for the hour that starts at `hour`. Raises ValueError."""
    try:
        name = next((name for name in _DATE_FIELDS if fields.get(name)), None)
        if name is None:
            return None
        if name in ("before", "after"):
            # pywb takes a short timestamp for the end of its period.
            first = last = pad_timestamp(str(fields[name]), end=True)
        else:
            first, last = (_earlier(hour + timedelta(hours=n), fields[name]) for n in (0, 1))
    except (AttributeError, TypeError, OverflowError, BadInput) as error:
        raise ValueError(error) from None
    return Period(name in ("before", "older"), first, last)


def _earlier(moment: datetime, by: Mapping[str, int]) -> str:
    year, month = divmod((moment.year - by.get("years", 0)) * 12 + moment.month - 1 - by.get("months", 0), 12)
    moment = moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
    return to_timestamp(moment - timedelta(weeks=by.get("weeks", 0), days=by.get("days", 0)))


def _denies(rule: Rule) -> bool:
    return rule.access not in (ALLOW, _IGNORE_EMBARGO)
