"""The kinds of value that a setting can have: how people write each, and how it is written back.

`read` takes what TOML or `--set` gave, and raises ValueError with the words that follow "must be".
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from heritrix_py.crawl.profile.quantities import format_duration, format_size, parse_duration, parse_size
from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import parse_timestamp
from heritrix_py.web.urls import resolve

UNLIMITED = "unlimited"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LARGEST = 2**63 - 1


@dataclass(frozen=True)
class Kind:
    """What all settings share."""

    description: str = ""

    def read(self, value: object, folder: Path) -> object:
        """The checked value. Relative paths start at `folder`."""
        raise NotImplementedError

    def write(self, value: object) -> object:
        """The value as it goes into a saved profile; None leaves it out."""
        return UNLIMITED if value is None else value


def _line(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    if _CONTROL.search(value):
        raise ValueError(
            "one line of text, without control characters (write a backslash in 'single quotes')"
        )
    return value


def _is_unlimited(value: object) -> bool:
    return value == math.inf or (isinstance(value, str) and value.strip().lower() in (UNLIMITED, "none"))


def _or_unlimited(allowed: bool) -> str:
    return f', or "{UNLIMITED}"' if allowed else ""


@dataclass(frozen=True)
class Text(Kind):
    """One line of text, perhaps of a given shape."""

    shape: str = ".*"
    shape_name: str = ""

    def read(self, value: object, folder: Path) -> str:
        text = _line(value).strip()
        if not re.fullmatch(self.shape, text):
            raise ValueError(f"made of {self.shape_name}")
        return text


class Secret(Kind):
    """Text that is never shown or saved."""

    def read(self, value: object, folder: Path) -> str:
        return _line(value)

    def write(self, value: object) -> None:
        return None


class Proxy(Kind):
    """A proxy's URL, saved without its credentials."""

    def read(self, value: object, folder: Path) -> str:
        text = _line(value).strip()
        found = re.fullmatch(r"(?i:http://)?((?:.*@)?(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?)/?", text)
        if text in ("", "env"):
            return text
        if not found or "://" in found[1] or int(found[2] or 0) > 65535:
            raise ValueError('an HTTP proxy, such as "http://proxy.example.org:3128", or "env"')
        return "http://" + found[1]

    def write(self, value: object) -> str:
        return re.sub(r"//.*@", "//", str(value))


class FilePath(Kind):
    """A file that exists, as an absolute path."""

    def read(self, value: object, folder: Path) -> str:
        text = _line(value).strip()
        return str(_existing_file(text, folder)) if text else ""


def _existing_file(name: str, folder: Path) -> Path:
    try:
        path = (folder / Path(name).expanduser()).resolve()
        if path.is_file():
            return path
    except (OSError, RuntimeError):
        pass
    raise ValueError(f"a file that exists (relative paths start at {folder})")


class UrlOrFile(Kind):
    """A URL, or a file that exists, as an absolute path."""

    def read(self, value: object, folder: Path) -> str:
        text = _line(value).strip()
        if not re.match(r"(?i)https?://", text):
            try:
                return str(_existing_file(text, folder))
            except ValueError as error:
                raise ValueError(f"a URL with its http:// or https://, or {error}") from None
        if url := resolve(text):
            return url
        raise ValueError('a whole URL, such as "https://example.org/page"')


class Period(Kind):
    """A day, a month or a year, or nothing."""

    def read(self, value: object, folder: Path) -> str:
        text = str(value).strip()
        try:
            if text:
                parse_timestamp(text)
        except (ValueError, BadInput):
            raise ValueError('a date, such as "2026-03-01", "2026-03" or "2026"') from None
        return text


class Share(Kind):
    """A number from 0 to 1."""

    def read(self, value: object, folder: Path) -> float:
        if not re.fullmatch(r"0?\.\d+|0\.?|1(\.0*)?|\d(\.\d+)?e-\d+", str(value).strip()):
            raise ValueError("a number from 0 to 1, such as 0.15")
        return float(str(value))


class Pattern(Kind):
    """A regular expression."""

    def read(self, value: object, folder: Path) -> str:
        text = _line(value)
        if not text:
            raise ValueError("a regular expression that is not empty")
        try:
            re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"a regular expression ({error}; `.*` matches anything)") from None
        return text


class RuleReference(Kind):
    """A name in a Python file or module."""

    def read(self, value: object, folder: Path) -> str:
        place, _, name = _line(value).strip().rpartition(":")
        if not place or not name.isidentifier():
            raise ValueError('a Python name with its place, such as "my_rules.py:no_printouts"')
        return f"{_existing_file(place, folder) if place.endswith('.py') else place}:{name}"


class Switch(Kind):
    """True or false."""

    def read(self, value: object, folder: Path) -> bool:
        word = str(value).strip().lower()
        if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise ValueError("true or false")
        return word in ("true", "yes", "on", "1")


@dataclass(frozen=True)
class Choice(Kind):
    """One of some words, which `words` lists with spaces between."""

    words: str = ""

    def read(self, value: object, folder: Path) -> str:
        word = str(value).strip().lower()
        if word not in self.words.split():
            raise ValueError("one of " + ", ".join(self.words.split()))
        return word


@dataclass(frozen=True)
class Count(Kind):
    """A whole number."""

    least: int = 0
    most: int = _LARGEST
    unlimited: bool = False

    def read(self, value: object, folder: Path) -> int | None:
        if self.unlimited and _is_unlimited(value):
            return None
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
        if re.fullmatch(r"\d{1,19}|\d{1,3}([,_ ]\d{3}){1,5}", text):
            number = int(re.sub(r"\D", "", text))
            if self.least <= number <= self.most:
                return number
        upper = " up" if self.most == _LARGEST else f" to {self.most}"
        raise ValueError(f"a whole number from {self.least}{upper}{_or_unlimited(self.unlimited)}")


class Number(Kind):
    """A number that is not negative."""

    def read(self, value: object, folder: Path) -> float:
        if not re.fullmatch(r"\d{1,9}(\.\d*)?(e-\d+)?|\.\d+", str(value).strip()):
            raise ValueError("a number from 0 up, such as 2.5")
        return float(str(value))


@dataclass(frozen=True)
class Size(Kind):
    """A number of bytes."""

    least: int = 1
    unlimited: bool = False

    def read(self, value: object, folder: Path) -> int | None:
        if self.unlimited and _is_unlimited(value):
            return None
        size = parse_size(str(value))
        if size is None or not self.least <= size <= _LARGEST:
            raise ValueError(f'a size such as "500 MB" or "1.5 GiB"{_or_unlimited(self.unlimited)}')
        return size

    def write(self, value: object) -> str:
        return format_size(value) if isinstance(value, int) else UNLIMITED


@dataclass(frozen=True)
class Duration(Kind):
    """A number of seconds."""

    positive: bool = False
    unlimited: bool = False

    def read(self, value: object, folder: Path) -> float | None:
        if self.unlimited and _is_unlimited(value):
            return None
        seconds = parse_duration(f"{value:.9f}" if isinstance(value, float) else str(value))
        if seconds is None or (self.positive and not seconds):
            which = "a duration above zero," if self.positive else "a duration"
            raise ValueError(f'{which} such as "1.5 s" or "2h 30m"{_or_unlimited(self.unlimited)}')
        return seconds

    def write(self, value: object) -> str:
        return format_duration(value) if isinstance(value, float) else UNLIMITED


@dataclass(frozen=True)
class ListOf(Kind):
    """Any number of values. A single one needs no brackets."""

    item: Kind = field(default_factory=lambda: Text("", ".+", "at least one character"))

    def read(self, value: object, folder: Path) -> tuple[object, ...]:
        items = value if isinstance(value, list) else [] if value == "" else [value]
        return tuple(self.item.read(item, folder) for item in items)


class HeaderTable(Kind):
    """Request headers. Any of them may hold a token, so none is saved."""

    def read(self, value: object, folder: Path) -> tuple[tuple[str, str], ...]:
        if not isinstance(value, dict):
            raise ValueError('a table, such as { Accept-Language = "fr" }')
        for name in value:
            if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
                raise ValueError("a table whose keys are header names, without spaces or colons")
            if name.lower() in ("host", "content-length", "transfer-encoding", "connection"):
                raise ValueError(f"a table without {name}, which the crawler sets itself")
        return tuple((name, _line(str(text)).strip()) for name, text in value.items())

    def write(self, value: object) -> None:
        return None
