"""`heritrix-py control`: give a running crawl an order."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, printable, warn
from heritrix_py.commands.seed_options import read_seeds, seed_options
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.crawl.seeds import Selection


@click.command()
@click.argument("action", type=click.Choice(["pause", "resume", "add", "exclude", "stop"]), metavar="ORDER")
@click.argument("arguments", nargs=-1, metavar="[URL|PATTERN]...")
@click.option("--job", metavar="NAME", help="The job to steer.  [default: the one that is running]")
@click.option("--seeds", "seed_files", multiple=True, metavar="FILE", help="For add: a list or spreadsheet.")
@seed_options
@collection_option
@json_option
def control(
    action: str,
    arguments: tuple[str, ...],
    job: str | None,
    seed_files: tuple[str, ...],
    selection: "Selection",
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Give a crawl an order from another terminal, and say whether it was taken.

    \b
    ORDER is one of:
      pause, resume       Hold the crawl, and let it go on.
      add URL...          Add seeds.
      exclude PATTERN...  Leave out URLs that match a regular expression, queued ones too.
      stop                Stop as Ctrl-C does.

    \b
    Examples:
      heritrix-py control pause --job weekly
      heritrix-py control exclude /calendar/
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.desk import Action
    from heritrix_py.crawl.control.ordering import give_order
    from heritrix_py.crawl.control.precautions import contact_warning
    from heritrix_py.crawl.control.status import choose_job

    if seed_files and action != "add":
        raise BadInput('--seeds goes with "control add" only.')
    if action != "add" and (selection.column or selection.sheet or selection.where):
        raise BadInput('--column, --sheet and --where go with "control add" only.')
    if action == "exclude" and not arguments:
        raise BadInput("Give the pattern to exclude, such as: heritrix-py control exclude /calendar/")
    if action not in ("add", "exclude") and arguments:
        raise BadInput(f'"control {action}" takes no arguments. Name a job with --job.')
    values = list(arguments)
    if action == "add":
        seeds = read_seeds(arguments, seed_files, selection)
        if seeds.surts or seeds.exclusions:
            raise BadInput(
                'A running crawl takes no + or - lines. Remove them and use "control exclude", '
                "or stop the crawl and resume it with this seed file."
            )
        values = seeds.urls
    run = choose_job(Collection.open(collection_dir), job)[-1]
    receipt = give_order(run, Action(action), values)
    if action == "add" and (warning := contact_warning(run.contact(), values)):
        warn(warning)
    if as_json:
        print_json(dataclasses.asdict(receipt))
    else:
        click.echo(printable(f"{receipt.job}: {receipt.message}"))
