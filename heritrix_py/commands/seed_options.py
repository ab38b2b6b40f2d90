"""Seeds on the command line: the options that choose them from a table, and reading and printing them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import click

from heritrix_py.commands.options import Command, with_options
from heritrix_py.commands.output import counted, print_json, printable, say, warn

if TYPE_CHECKING:
    from heritrix_py.crawl.seeds import SeedList, Selection


_OPTIONS = [
    click.option("--column", metavar="NAME", help="The seed file's URL column: a heading, letter or number."),
    click.option("--sheet", metavar="NAME", help="The seed file's sheet: a name or number."),
    click.option(
        "--where", multiple=True, metavar="COLUMN=VALUE", help="Take only the rows with this value."
    ),
]


def seed_options(command: Command) -> Command:
    """Add `--column`, `--sheet` and `--where`. The command gets them as one argument, `selection`.

    Pass that to `read_seeds(urls, files, selection)`.
    """

    @functools.wraps(command)
    def select(*args: Any, column: str | None, sheet: str | None, where: tuple[str, ...], **rest: Any) -> Any:
        from heritrix_py.crawl.seeds import Selection

        return command(*args, selection=Selection(column, sheet, where), **rest)

    return with_options(cast(Command, select), _OPTIONS)


def read_seeds(urls: Sequence[str], files: Sequence[str], selection: "Selection | None") -> "SeedList":
    """The seeds with their rows, with a warning for whatever the files held that gave none."""
    from heritrix_py.crawl.seeds import load_seed_rows

    seeds = load_seed_rows(urls, files, selection)
    for warning in seeds.warnings():
        warn(warning)
    return seeds


def print_seeds(seeds: "SeedList", as_json: bool) -> None:
    """The result of `--dry-run`."""
    if as_json:
        print_json({"seeds": seeds.urls, "rows": [dataclasses.asdict(row) for row in seeds.rows]})
    else:
        click.echo(printable("\n".join(seeds.urls)))
        say(f"{counted(len(seeds.urls), 'seed')}. Nothing was fetched.")
