"""The Jinja environment, and the filters that put archive values into words."""

import re
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.interstitials import name_of
from heritrix_py.command_lines import command_line
from heritrix_py.commands.output import counted

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ESCAPED_LETTERS = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")


def day(timestamp: str) -> str:
    """`2 Jan 2026`."""
    return f"{int(timestamp[6:8])} {_MONTHS[int(timestamp[4:6]) - 1]} {timestamp[:4]}"


def moment(timestamp: str) -> str:
    """`2 Jan 2026, 03:04:05`."""
    return f"{day(timestamp)}, {_time(timestamp)}"


def iso(timestamp: str) -> str:
    """`2026-01-02T03:04:05Z`."""
    return f"{timestamp[:4]}-{timestamp[4:6]}-{timestamp[6:8]}T{_time(timestamp)}Z"


def readable(url: str) -> str:
    """A URL with its letters unescaped. Whatever is invisible, or could disguise it, stays escaped."""

    def letters(run: re.Match[str]) -> str:
        text = unquote(run[0])
        return text if text.isprintable() and "\ufffd" not in text else run[0]

    return _ESCAPED_LETTERS.sub(letters, url)


def within(url: str, other: str) -> str:
    """`url` without its origin, if that is the origin of `other`, which the reader has just seen."""
    origin = "/".join(other.split("/")[:3])
    return url.removeprefix(origin) if url.startswith(f"{origin}/") else url


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def status(code: int) -> str:
    """`404 Not Found`."""
    try:
        return f"{code} {HTTPStatus(code).phrase}"
    except ValueError:
        return str(code)


def answer(capture: Capture) -> str:
    """What the site gave in place of the page: `404 Not Found`, or `a bot check`."""
    return name_of(capture.interstitial) if capture.interstitial else status(capture.status)


def highlighted(parts: Iterable[tuple[str, bool]]) -> Markup:
    """Escaped text, with the highlighted parts marked."""
    return Markup().join(Markup("<mark>{}</mark>").format(text) if lit else text for text, lit in parts)


def is_cut_short(capture: Capture) -> bool:
    """Heritrix calls every revisit truncated, for lacking the payload. Only its original can tell."""
    return bool(capture.truncated) and (capture.kind != "revisit" or capture.original_id is not None)


def pasteable(command: str, *arguments: str) -> str:
    """A command for the archive's keeper. Any reader may see it, so it does not say where the files are."""
    return command_line(command, Path("COLLECTION"), *arguments)


def render(template: str, **values: Any) -> bytes:
    """A template as UTF-8. Every value is escaped unless it is Markup."""
    return _environment.get_template(template).render(values).encode("utf-8", "replace")


def _time(timestamp: str) -> str:
    return f"{timestamp[8:10]}:{timestamp[10:12]}:{timestamp[12:]}"


_environment = Environment(
    loader=PackageLoader("replay"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(
    {f.__name__: f for f in (counted, day, highlighted, iso, moment, readable, shortened, status, within)},
    answer=answer,
    number="{:,}".format,
    pasteable=pasteable,
)
_environment.tests["cut_short"] = is_cut_short
