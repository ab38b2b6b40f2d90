"""The `heritrix-py` program: it finds commands by entry point, and turns failures into one line."""

import gc
import io
import os
import sqlite3
import sys
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, NoReturn

import click

from heritrix_py.commands.output import printable
from heritrix_py.errors import HeritrixError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

INTERRUPTED = 130

# What `--help` and the shells show, so that neither has to import every command.
_OVERVIEW = {
    "Start here": {
        "demo": "Try it all on a small built-in site.",
        "archive": "Crawl sites, index them, and serve the result.",
    },
    "Capture": {
        "crawl": "Capture sites into WARC files.",
        "harvest": "Save the documents that pages link to.",
        "watch": "Recrawl on a schedule, and send notices of what changed.",
        "profiles": "List the crawl profiles, or show one in full.",
    },
    "Follow a crawl": {
        "status": "Show running and finished jobs.",
        "control": "Pause, steer or stop a running crawl.",
        "explain": "Say why a URL was or wasn't fetched.",
        "frontier": "List a run's URLs and their outcomes.",
    },
    "Search and browse": {
        "index": "Make archives searchable: the collection's, or anyone's.",
        "search": "Search the text of a collection.",
        "serve": "Search and browse a collection in your web browser.",
        "get": "Print a capture's payload.",
    },
    "Study": {
        "stats": "Describe what a collection holds.",
        "changes": "Show the pages that are new, changed or gone.",
        "trend": "Chart how common some words were over time.",
        "links": "Show who links to a page, and rank pages and hosts.",
        "export": "Write captures or their text in a format for other tools.",
    },
    "Look after a collection": {
        "verify": "Check archive files for damage.",
        "audit": "Check that fetches obeyed robots.txt and kept their pauses.",
        "block": "Take a URL, prefix, site or payload out of sight.",
    },
}


@cache
def _commands() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="heritrix_py.commands")}


def _overview() -> dict[str, dict[str, str]]:
    """Summaries by job. A command that another package adds is imported for its own."""
    unlisted = sorted(set(_commands()).difference(*_OVERVIEW.values()))
    others = {name: _commands()[name].load().get_short_help_str(limit=200) for name in unlisted}
    return _OVERVIEW | {"Other commands": others} if others else _OVERVIEW


class _LazyGroup(click.Group):
    """Imports only the command that is run, so that `search` never pays for the crawler."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        point = _commands().get(cmd_name)
        command: click.Command | None = point.load() if point else None
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _commands()), default=0)
        for job, summaries in _overview().items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        options = click.Command.shell_complete(self, ctx, incomplete)
        return options + [
            CompletionItem(name, help=summary)
            for summaries in _overview().values()
            for name, summary in summaries.items()
            if name.startswith(incomplete)
        ]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _commands() and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], _commands(), 2, 0.8) or get_close_matches(
                args[0], _commands(), 1
            )
            names = " or ".join(f'"{name}"' for name in close)
            ctx.fail(f'There is no command "{args[0]}".' + (f" Did you mean {names}?" if close else ""))
        name, command, rest = super().resolve_command(ctx, args)
        if command and ctx.resilient_parsing:
            from heritrix_py.commands.completion import complete_by_metavar

            complete_by_metavar(command)
        return name, command, rest


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='For a command\'s options and an example, run "heritrix-py COMMAND --help".',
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
        _fail(_usage_message(error), error.exit_code)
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
        is_full = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
        # The collection's own databases explain themselves. The others are temporary.
        where = (
            "The folder for temporary files (TMPDIR) is full" if is_full else "A database could not be used"
        )
        _fail(f"{where}: {error}.", 1)
    # Spares the interpreter a last search for cycles among all that is about to be freed anyway.
    gc.freeze()
    sys.exit(status if isinstance(status, int) else 0)


def _usage_message(error: click.UsageError) -> str:
    """click spreads some of its messages over several lines, and leaves others without a full stop."""
    message = error.format_message().replace("\n\t", " ")
    if not message.endswith((".", "?", "?)")):
        message += "."
    return f'{message} See "{error.ctx.command_path} --help".' if error.ctx else message


def _fail(message: str, status: int) -> NoReturn:
    click.echo(click.style("Error: ", fg="red") + printable(message), err=True)
    sys.exit(status)
