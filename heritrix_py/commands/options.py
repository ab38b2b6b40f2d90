"""The options that every command shares."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """Add options to a command, in the order in which its help lists them."""
    for option in reversed(options):
        command = option(command)
    return command


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """As `click.IntRange`, but it speaks of its bounds in words, and only when they are broken."""

    def convert(text: str) -> int:
        with suppress(ValueError):
            if least <= (number := int(text)) and (most is None or number <= most):
                return number
        upper = "up" if most is None else f"to {most:,}"
        raise click.BadParameter(f'"{text}" is not a whole number from {least:,} {upper}.')

    return convert


collection_option = click.option(
    "-c",
    "--collection",
    "collection_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="collection",
    metavar="DIR",
    help="The collection's folder.  [default: ./collection]",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
