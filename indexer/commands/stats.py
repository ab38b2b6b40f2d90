"""The `stats` command."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say

if TYPE_CHECKING:
    from indexer.store.statistics import Statistics

_LISTED = 8
# Sites are kept in order of their pages. Those with the most captures are sought among this many.
_SITES_COMPARED = 1000


@click.command()
@collection_option
@json_option
def stats(collection_dir: Path, as_json: bool) -> None:
    """Describe a collection: its captures, sites, dates, types, languages, versions and sizes on disk.

    It reads only the indexes. --json gives the lists in full.

    \b
    Example:
      heritrix-py stats -c harbour
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.command_lines import command_line
    from indexer.commands.caveats import warn_about_absent_files
    from indexer.store.statistics import describe

    collection = Collection.open(collection_dir)
    found = describe(collection, None if as_json else _SITES_COMPARED)
    warn_about_absent_files(collection_dir)
    if as_json:
        print_json(found.as_json())
        return
    for label, values in _rows(found):
        for place, value in enumerate(values):
            click.echo(f"{'' if place else label:<14}{' '.join(printable(value).split())}")
    is_behind = found.unread_files or not found.text_index or found.text_index.captures_to_index
    if is_behind and (found.files or collection.archives):
        say(f'Not everything is indexed yet. Run "{command_line("index", collection_dir)}".')


def _rows(found: "Statistics") -> Iterator[tuple[str, list[str]]]:
    from heritrix_py.crawl.reports.units import size_text

    yield "Captures", [f"{found.captures:,} in {counted(found.files - found.unread_files, 'file')}"]
    if found.first and found.last:
        yield "Time span", [" to ".join(dict.fromkeys(map(_day, (found.first, found.last))))]
    yield "Sites", _ranked({site.site: site.captures for site in found.sites}, "capture", found.site_count)
    if text := found.text_index:
        yield (
            "Searchable",
            [
                f"{counted(text.versions, 'version')} of {counted(text.urls, 'URL')},"
                f" from {counted(text.captures, 'capture')}",
                f"{counted(text.distinct_texts, 'different text')} ({text.text} text)",
            ],
        )
        yield "Types", _ranked(text.types, "version")
        yield "Languages", _ranked(text.languages, "version")
        yield "Without text", _ranked(text.without_text, "capture") or ["none"]
    else:
        yield "Searchable", ["nothing: there is no text index"]
    size = {name: size_text(count) for name, count in found.sizes.items()}
    yield (
        "On disk",
        [
            f"archives: {size['archives']}",
            f"capture index: {size['capture_index']}",
            f"text index: {size['text_index']}"
            f" (postings {size['postings']}, stored text {size['stored_text']})",
        ],
    )


def _ranked(counts: Mapping[str, int], noun: str, total: int | None = None) -> list[str]:
    """`total` is the number of names, if `counts` has only some."""
    ordered = sorted(counts.items(), key=lambda pair: -pair[1])
    lines = [f"{name}: {counted(count, noun)}" for name, count in ordered[:_LISTED]]
    others = (len(counts) if total is None else total) - len(lines)
    return lines + ([f"and {others:,} more"] if others > 0 else [])


def _day(timestamp: str) -> str:
    return f"{timestamp[:4]}-{timestamp[4:6]}-{timestamp[6:8]}"
