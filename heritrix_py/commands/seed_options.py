"""The options that choose seeds from a table."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--column", metavar="NAME", help="The seed file's URL column: a heading, letter or number."),
    click.option("--sheet", metavar="NAME", help="The seed file's sheet: a name or number."),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Take only the rows with this value."
    ),
]


def seed_options(command: Command) -> Command:
    """Add `--column`, `--sheet` and `--where`. The command gets them as one argument, `selection`.

    Pass that to `load_seed_rows(urls, files, selection)`.
    """

    @functools.wraps(command)
    def select(*args: Any, column: str | None, sheet: str | None, where: tuple[str, ...], **rest: Any) -> Any:
        from heritrix_py.crawl.seeds import Selection

        return command(*args, selection=Selection(column, sheet, where), **rest)

    decorated = cast(Command, select)
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
