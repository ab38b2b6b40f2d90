"""The `index` command."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import counted, print_json, say, short_path, warn
from heritrix_py.errors import BadInput, HeritrixError
from indexer.building.report import STAGES, IndexReport, WithoutText
from indexer.commands.omissions import line_of, summed_up


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--workers", type=whole_number(1, 1024), metavar="N", help="Processes to use.  [default: one a core]"
)
@click.option("--cluster", metavar="ADDRESS", help="Use the workers of this Dask scheduler instead.")
@click.option("--rebuild", is_flag=True, help="Make the text index anew from the WARCs.")
@click.option(
    "--text",
    type=click.Choice(["full", "main"]),
    help="Index all visible text of pages, or their main text only. Remembered; a change rebuilds.",
)
@click.option("--forget", multiple=True, metavar="PATH", help="Take an outside PATH out of the collection.")
@click.option(
    "--index-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the index in this folder from now on, for instance on another disk.",
)
@click.option(
    "--without-text", is_flag=True, help="Afterwards, list every capture that gave no text, and why."
)
@collection_option
@json_option
def index(
    paths: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    rebuild: bool,
    text: str | None,
    forget: tuple[str, ...],
    index_dir: Path | None,
    without_text: bool,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Make a collection's WARC files searchable.

    PATH adds WARC, ARC, WET or WACZ files from elsewhere: a file, a folder or a pattern. They are read where
    they lie, and remembered. Only what is new is read. If it is stopped, run it again and it continues.

    \b
    Examples:
      heritrix-py index
      heritrix-py index ~/old-crawls/ -c harbour
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.archive.sources import checked_place, forget_archives, remember_archives

    if url := next((path for path in paths if path.startswith(("http://", "https://"))), None):
        archive = command_line("archive", collection_dir, url)
        raise BadInput(f'index reads files on this machine. To capture and index a site, run "{archive}".')
    places = [checked_place(path) for path in paths]
    collection = Collection.create(collection_dir) if places else Collection.open(collection_dir)
    if collection.index_dir.is_dir() and not index_dir and not os.access(collection.index_dir, os.W_OK):
        own = command_line("index", Path("NEW-FOLDER"), str(collection.warcs_dir))
        raise HeritrixError(f'You cannot write in {collection.index_dir}. For an index of your own: "{own}".')
    if forget:
        collection = forget_archives(collection, forget)
        say(f"The collection no longer reads from {_named(forget)}.")
    if index_dir:
        former, collection = collection.index_dir, collection.with_index_at(index_dir)
        if former.is_dir() and any(former.iterdir()) and not former.samefile(index_dir):
            say(f"The index is made anew in {index_dir}. The one in {former} can be deleted.")
    known = set(collection.archives)
    if added := [place for place in remember_archives(collection, places).archives if place not in known]:
        say(f"The collection at {collection_dir.absolute()} now reads from {_named(added)}.")
    report = run_index(
        collection_dir, workers, rebuild, as_json, list_all=without_text, text=text, cluster=cluster
    )
    # After each visit of a watch, which invokes this command, the advice would only be noise.
    was_asked_for = click.get_current_context().find_root().invoked_subcommand == "index"
    if report.new_captures and was_asked_for and not as_json:
        say(f"To search it: {command_line('search', collection_dir, 'WORDS')}")
        say(f"To browse it: {command_line('serve', collection_dir)}")


def run_index(
    collection_dir: Path,
    workers: int | None = None,
    rebuild: bool = False,
    as_json: bool = False,
    list_all: bool = False,
    text: str | None = None,
    cluster: str | None = None,
) -> IndexReport:
    """Do the command's work, with progress and a summary."""
    from heritrix_py.commands.progress import ProgressLine
    from indexer.building.coordinator import build_index

    with ProgressLine() as line:
        report = build_index(
            collection_dir,
            workers=workers,
            cluster=cluster,
            rebuild=rebuild,
            text=text,
            progress=lambda progress: line.update(*STAGES[progress.stage], progress.done, progress.total),
        )
    if list_all:
        report.without_text = _all_without_text(collection_dir)
    for problem in (*report.damage, *report.warnings):
        warn(problem)
    if report.other_files:
        names = ", ".join(map(short_path, report.largest_other_files))
        which = ". The largest" if report.other_files > len(report.largest_other_files) else ""
        say(f"Passed over {counted(report.other_files, 'file')} in no archive format{which}: {names}")
    if as_json:
        print_json(report.as_json())
        return report
    if list_all:
        for entry in report.without_text:
            click.echo(line_of(entry))
    elif report.without_text:
        lines = summed_up(report.without_text)
        if len(lines) < len(report.without_text):
            lines.append(f'"{command_line("index", collection_dir, "--without-text")}" lists all.')
        say("\n  ".join([f"No text from {counted(len(report.without_text), 'capture')}:", *lines]))
    click.echo(_summary(report, collection_dir))
    return report


def _named(places: Sequence[str]) -> str:
    """A shell's wildcard can give thousands."""
    return places[0] + (f" and {counted(len(places) - 1, 'more place')}" if places[1:] else "")


def _all_without_text(collection_dir: Path) -> list[WithoutText]:
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection
    from indexer.store.catalog import read_catalog
    from indexer.store.editions import current_edition
    from indexer.store.hidden import hidden_captures

    collection = Collection.open(collection_dir)
    edition = current_edition(collection.index_dir)
    assert edition, "a build has just ended"
    with closing(CaptureIndex(collection)) as captures, read_catalog(edition) as (catalog, manifest):
        hidden = hidden_captures(captures, manifest)
        shown = (each for each in catalog.without_text() if each.id not in hidden)
        return sorted(WithoutText(each.url, each.timestamp, each.reason) for each in shown)


def _summary(report: IndexReport, collection_dir: Path) -> str:
    if not report.versions:
        crawl = command_line("crawl", collection_dir, "URL")
        return f'The collection has no text to search. Run "{crawl}" to capture some pages.'
    changes = []
    if report.new_captures:
        changes.append(
            f"Indexed the text of {counted(report.new_captures, 'capture')}"
            f" ({counted(report.new_versions, 'new version')}) in {report.seconds:.1f} s."
        )
    if report.removed_captures:
        changes.append(f"Removed {counted(report.removed_captures, 'capture')} that went away.")
    holdings = f"The index holds {counted(report.versions, 'version')} of {counted(report.urls, 'URL')}."
    return "\n".join([*(changes or ["Nothing new."]), holdings])
