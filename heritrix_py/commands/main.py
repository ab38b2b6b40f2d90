"""The `heritrix-py` program: it finds commands by entry point, and turns failures into one line."""

import gc
import io
import os
import sqlite3
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NoReturn

import click

from heritrix_py.commands.output import printable
from heritrix_py.errors import HeritrixError

INTERRUPTED = 130


@cache
def _commands() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="heritrix_py.commands")}


class _LazyGroup(click.Group):
    """Imports only the command that is run, so that `search` never pays for the crawler."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        point = _commands().get(cmd_name)
        command: click.Command | None = point.load() if point else None
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _commands() and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            hints = [f' Did you mean "{name}"?' for name in get_close_matches(args[0], _commands(), 1)]
            ctx.fail(f'There is no command "{args[0]}".{"".join(hints)}')
        return super().resolve_command(ctx, args)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="heritrix-py", message="heritrix-py %(version)s")
def program() -> None:
    """Crawl the web into WARC files, search them, and browse them through time.

    \b
    Examples:
      heritrix-py demo
      heritrix-py archive https://example.org/
    """


def main() -> NoReturn:
    # Imports and crawls make many objects and few cycles, so the default of 700 mostly wastes time.
    gc.set_threshold(30_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = program.main(prog_name="heritrix-py", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.UsageError as error:
        hint = f' See "{error.ctx.command_path} --help".' if error.ctx else ""
        _fail(error.format_message() + hint, error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except HeritrixError as error:
        _fail(str(error), error.exit_status)
    except (click.Abort, KeyboardInterrupt):
        status = INTERRUPTED
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | os.PathLike) else ""
        _fail(f"{where}{error.strerror or error}.", 1)
    except sqlite3.DatabaseError as error:
        _fail(f"A database of the collection could not be used: {error}.", 1)
    # Spares the interpreter a last search for cycles among all that is about to be freed anyway.
    gc.freeze()
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(click.style("Error: ", fg="red") + printable(message), err=True)
    sys.exit(status)
