"""The manifest, which joins each file to its seed row, and gives each seed row its outcome."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from heritrix_py.crawl.seeds import SeedRow
from heritrix_py.errors import BadInput
from heritrix_py.harvest.delivery import Change, Delivery
from heritrix_py.harvest.findings import Find, Findings
from heritrix_py.storage.files import new_file
from heritrix_py.text.spreadsheet import write_csv

CSV, JSONL, ABSENT, SO_FAR = MANIFESTS = ("manifest.csv", "manifest.jsonl", "absent.csv", "saved-so-far.csv")
FORMAT_VERSION = 1

_SEED_COLUMNS = ("seed", "seed_file", "seed_sheet", "seed_row", "outcome", "reason")
_FILE_COLUMNS = (
    *("file", "change", "url", "link", "link_text", "source_page", "date", "media_type", "size", "sha256"),
    *("payload_digest", "warc_file", "warc_offset", "warc_record_id", "earlier_versions"),
)
_ABSENT_COLUMNS = ("file", "change", "url", "seeds", "sha256", "warc_record_id")
_BEGINNINGS = {CSV: b"seed_sheet", JSONL: b'{"format": ', ABSENT: b"warc_record_id", SO_FAR: b"seed_sheet"}


def check_folder(folder: Path) -> None:
    """Refuse a folder in which a manifest would replace somebody else's file, or a newer format."""
    for name, mark in _BEGINNINGS.items():
        path = folder / name
        if not path.exists():
            continue
        with path.open("rb") as file:
            start = file.read(200)
        if mark not in start:
            raise BadInput(f"{path} was not written by a harvest. Move it, or name another folder with -o.")
        if name == JSONL and not start.startswith(mark + b"%d," % FORMAT_VERSION):
            raise BadInput(
                f"{path} was written by a newer heritrix-py. Upgrade, or name another folder with -o."
            )


def write_manifests(
    folder: Path, rows: Iterable[tuple[SeedRow, Findings]], delivery: Delivery, fields: Sequence[str]
) -> None:
    """One line for each seed row and document, and one for each seed row that has none."""
    lines = [line for row, found in rows for line in _lines(row, found, delivery)]
    with _text_file(folder / JSONL, "utf-8") as file:
        file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    _write_table(folder / CSV, lines, fields)
    _write_absent(folder / ABSENT, delivery)
    (folder / SO_FAR).unlink(missing_ok=True)


def write_so_far(
    folder: Path, rows: Iterable[tuple[SeedRow, Findings]], delivery: Delivery, fields: Sequence[str]
) -> None:
    """The manifest's lines for the documents that were saved early. Nothing has failed until a crawl ends."""
    lines: list[Mapping[str, Any]] = []
    for row, found in rows:
        if finds := [find for find in found.finds if find.document.capture.url in delivery.saved]:
            lines += _lines(row, Findings(finds), delivery)
    _write_table(folder / SO_FAR, lines, fields)


def _write_table(path: Path, lines: Sequence[Mapping[str, Any]], fields: Sequence[str]) -> None:
    cells = list(dict.fromkeys(heading for line in lines for heading in line["seed_cells"]))
    columns = (*_SEED_COLUMNS, *_FILE_COLUMNS)
    headings = [*columns, *(f"field: {name}" for name in fields), *(f"seed: {name}" for name in cells)]
    table = (
        [
            *("; ".join(line[name]) if isinstance(line[name], list) else line[name] for name in columns),
            *(line["fields"].get(name) for name in fields),
            *(line["seed_cells"].get(name) for name in cells),
        ]
        for line in lines
    )
    # Excel takes a file without a byte order mark for the system's code page.
    with _text_file(path, "utf-8-sig") as file:
        write_csv(file, [headings, *table])


def _lines(row: SeedRow, findings: Findings, delivery: Delivery) -> Iterator[Mapping[str, Any]]:
    """Only a row's first line lists its failed links, of which there may be thousands."""
    seed = (row.url or row.text, row.file, row.sheet, row.row, findings.outcome.value, findings.reason)
    failed = [{"url": miss.link, "problem": miss.problem} for miss in findings.failures]
    finds: Sequence[Find | None] = findings.finds
    for number, find in enumerate(finds or [None]):
        file = _file_values(find, delivery) if find else [None] * len(_FILE_COLUMNS)
        yield {
            "format": FORMAT_VERSION,
            **dict(zip((*_SEED_COLUMNS, *_FILE_COLUMNS), (*seed, *file), strict=True)),
            "fields": dict(find.fields) if find else {},
            "seed_cells": dict(row.cells),
            "failed_links": [] if number else failed,
        }


def _file_values(find: Find, delivery: Delivery) -> list[object]:
    document, capture = find.document, find.document.capture
    record, change = delivery.saved[capture.url]
    return [
        *(record.current.file, change.value, capture.url, find.link, find.text, find.page, capture.date),
        *(capture.media_type, document.size, document.sha256, capture.digest),
        *(capture.source.name, capture.offset, capture.record_id),
        [version.file for version in record.earlier if version.file],
    ]


def _write_absent(path: Path, delivery: Delivery) -> None:
    if not delivery.absent:
        path.unlink(missing_ok=True)
        return
    with _text_file(path, "utf-8-sig") as file:
        write_csv(file, [_ABSENT_COLUMNS])
        for record, change in delivery.absent:
            version, state = record.current, (change or Change.VANISHED).value
            seeds = " ".join(record.seeds)
            write_csv(file, [[version.file, state, record.url, seeds, version.sha256, version.record_id]])


@contextmanager
def _text_file(path: Path, encoding: str) -> Iterator[TextIO]:
    with new_file(path, replace=True) as file:
        text = io.StringIO(newline="")
        yield text
        file.write(text.getvalue().encode(encoding, "replace"))
