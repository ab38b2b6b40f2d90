"""What `harvest` prints at its end."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_display import lacking_rows
from heritrix_py.commands.output import counted, print_json, print_rows, say, short_path
from heritrix_py.crawl.completeness import Incompleteness
from heritrix_py.crawl.summary import Summary
from heritrix_py.harvest.delivery import Change
from heritrix_py.harvest.findings import Outcome
from heritrix_py.harvest.job import Result
from heritrix_py.harvest.manifest import ABSENT, CSV

_MOST_EXAMPLES = 5


def print_result(result: Result, folder: Path) -> None:
    delivery = result.delivery
    rows = [
        ("Seeds", ", ".join(f"{count:,} {outcome}" for outcome, count in result.outcomes().items() if count)),
        (
            "Documents",
            ", ".join(f"{count:,} {change}" for change, count in result.changes().items() if count),
        ),
    ]
    for wanted in (Change.CHANGED, Change.VANISHED):
        files = [record.current.file for record, change in delivery.documents if change is wanted]
        rows += _examples(wanted.title(), files)
    troubled = [(row, found) for row, found in result.rows if found.failures or found.note]
    rows += _examples("Problems", [f"{row.url or row.place}: {found.reason}" for row, found in troubled])
    if unchecked := {miss.link for _, found in result.rows for miss in found.unchecked}:
        rows.append(
            (
                "Unchecked",
                f"{counted(len(unchecked), 'other link')}, not followed to the end; the log says why",
            )
        )
    if delivery.absent:
        rows.append(("Absent", str(folder / ABSENT)))
    rows += [("Manifest", str(folder / CSV)), ("Log", short_path(result.run.log_path))]
    headline = (
        f"Harvested {counted(len(delivery.saved), 'document')} from {counted(len(result.rows), 'seed')}"
    )
    cause = f"Incomplete: {result.incomplete.cause}. " if result.incomplete else ""
    print_rows(f"{cause}{headline} into {folder}.", rows)


def print_unfinished(summary: Summary, incomplete: Incompleteness, so_far: str, as_json: bool) -> None:
    """Say why a harvest that can be continued has no manifest yet."""
    if as_json:
        print_json({"job": summary.job, "run": summary.run, "incomplete": asdict(incomplete)})
    else:
        print_rows(f"Incomplete: {incomplete.cause}. {so_far}", lacking_rows(incomplete))


def say_what_next(result: Result, collection_dir: Path) -> None:
    failures = (miss for row, found in result.rows if row.url for miss in found.failures)
    if any(not (miss.is_gone or miss.is_refused) for miss in failures):
        say("To try again only what failed, add --patch.")
    if result.delivery.saved:
        say(f"To make the documents searchable: {command_line('index', collection_dir)}")
    elif result.outcomes()[Outcome.NONE_MATCHED]:
        say(
            "No link matched. Loosen the --keep options, or add --follow if the documents are on further "
            "pages, or --browser if scripts make the links."
        )


def _examples(label: str, lines: list[str]) -> list[tuple[str, str]]:
    if len(lines) > _MOST_EXAMPLES:
        lines = [*lines[:_MOST_EXAMPLES], f"and {len(lines) - _MOST_EXAMPLES:,} more"]
    return [("" if number else label, line) for number, line in enumerate(lines)]


def result_as_json(result: Result, folder: Path, expected: int) -> dict[str, Any]:
    delivery = result.delivery
    return {
        "job": result.run.job,
        "run": result.run.name,
        "manifest": str(folder / CSV),
        "incomplete": result.incomplete and asdict(result.incomplete),
        "outcomes": result.outcomes(),
        "changes": result.changes(),
        "unmet": len(result.rows_short_of(expected)),
        "seeds": [
            {
                "url": row.url,
                "row": row.row,
                "outcome": found.outcome,
                "reason": found.reason,
                "files": [delivery.saved[find.document.capture.url][0].current.file for find in found.finds],
            }
            for row, found in result.rows
        ],
        "documents": [
            {
                "url": record.url,
                "file": record.current.file,
                "change": change,
                "sha256": record.current.sha256,
            }
            for record, change in delivery.documents
            if change
        ],
    }
