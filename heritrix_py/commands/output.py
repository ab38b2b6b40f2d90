"""Printing: results go to stdout, and everything else to stderr."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

# C0 and C1 controls other than tab and newline, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_WARNINGS = 10


def printable(text: str) -> str:
    """Text from a page or a file, with nothing left in it that a terminal would act on."""
    return _CONTROLS.sub("\ufffd", text)


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    click.echo(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text).encode())


def say(text: str) -> None:
    """Tell the user how things are going."""
    click.echo(printable(text), err=True)


def warn(text: str) -> None:
    click.echo(click.style("Warning: ", fg="yellow") + printable(text), err=True)


def warn_of(problems: Sequence[str]) -> None:
    """Warn of the first few, and count the rest."""
    for problem in problems[:_MOST_WARNINGS]:
        warn(problem)
    if len(problems) > _MOST_WARNINGS:
        warn(f"And {len(problems) - _MOST_WARNINGS:,} more like these.")


def print_rows(headline: str, rows: Iterable[tuple[str, str]]) -> None:
    """A command's closing account: a sentence, then each label that has a text."""
    click.echo(printable("\n".join([headline, *(f"  {label:<12}{text}" for label, text in rows if text)])))


def short_path(path: str | Path) -> str:
    """A path from the current folder if it lies under it, and otherwise as it is."""
    try:
        return str(Path(path).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 page", "1,204 pages"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
