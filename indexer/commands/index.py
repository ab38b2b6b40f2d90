"""The `index` command."""

from collections import defaultdict
from pathlib import Path

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from indexer.building.report import IndexReport, WithoutText

_LISTED = 10
_STAGES = {
    "waiting": ("Waiting for another command that is writing to this collection's index", ""),
    "archives": ("Reading archives", "bytes"),
    "text": ("Indexing text", "captures"),
    "links": ("Ranking pages by their links", ""),
}


@click.command(short_help="Make archives searchable: the collection's, or anyone's.")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes to use.  [default: one a core]"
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

    places = [checked_place(path) for path in paths]
    collection = Collection.create(collection_dir) if places else Collection.open(collection_dir)
    if forget:
        collection = forget_archives(collection, forget)
    if index_dir:
        collection = collection.with_index_at(index_dir)
    remember_archives(collection, places)
    run_index(collection_dir, workers, rebuild, as_json, list_all=without_text, text=text, cluster=cluster)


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
            progress=lambda progress: line.update(*_STAGES[progress.stage], progress.done, progress.total),
        )
    if list_all:
        report.without_text = _all_without_text(collection_dir)
    for problem in (*report.damage, *report.warnings):
        warn(problem)
    if report.other_files:
        say(f"Passed over {counted(report.other_files, 'file')} in no archive format.")
    if as_json:
        print_json(report.as_json())
        return report
    if list_all:
        for entry in report.without_text:
            click.echo(_line(entry))
    elif report.without_text:
        _sum_up_without_text(report.without_text)
    click.echo(_summary(report))
    return report


def _sum_up_without_text(entries: list[WithoutText]) -> None:
    """A line for each reason, so that a thousand empty answers can't bury one locked PDF."""
    by_reason: defaultdict[str, list[WithoutText]] = defaultdict(list)
    for entry in entries:
        by_reason[entry.reason].append(entry)
    say(f"No text from {counted(len(entries), 'capture')}:")
    shown = list(by_reason.values())[:_LISTED]
    for first, *others in shown:
        say(f"  {_line(first)}" + (f" (and {len(others):,} more like it)" if others else ""))
    if len(shown) < len(entries):
        say("  `index --without-text` lists all.")


def _all_without_text(collection_dir: Path) -> list[WithoutText]:
    from contextlib import closing

    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection
    from indexer.store.catalog import Catalog, catalog_errors
    from indexer.store.editions import read_editions, text_folder
    from indexer.store.hidden import hidden_captures

    collection = Collection.open(collection_dir)
    editions = text_folder(collection.index_dir)
    folder = editions / str(read_editions(editions).current)
    with (
        closing(CaptureIndex(collection)) as captures,
        catalog_errors(folder),
        closing(Catalog(folder)) as catalog,
        catalog.reading() as manifest,
    ):
        return [WithoutText(*row) for row in catalog.without_text(hidden_captures(captures, manifest))]


def _line(entry: WithoutText) -> str:
    return " ".join(printable(f"{entry.timestamp} {entry.url}: {entry.reason}").split())


def _summary(report: IndexReport) -> str:
    if not report.versions:
        return "The collection has no text to search. Run `heritrix-py crawl URL` to capture some pages."
    changes = []
    if report.new_captures:
        changes.append(
            f"Indexed {counted(report.new_captures, 'capture')}"
            f" ({counted(report.new_versions, 'new version')}) in {report.seconds:.1f} s."
        )
    if report.removed_captures:
        changes.append(f"Removed {counted(report.removed_captures, 'capture')} that went away.")
    holdings = f"The index holds {counted(report.versions, 'version')} of {counted(report.urls, 'URL')}."
    return " ".join([*(changes or ["Nothing new."]), holdings])
