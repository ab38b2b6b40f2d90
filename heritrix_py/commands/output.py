"""Printing: results go to stdout, and everything else to stderr."""

import json
import re
from pathlib import Path

import click

# C0 and C1 controls other than tab and newline, and the marks that reorder a line.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def short_path(path: str | Path) -> str:
    """A path from the current folder if it lies under it, and otherwise as it is."""
    try:
        return str(Path(path).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 page", "1,204 pages"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
