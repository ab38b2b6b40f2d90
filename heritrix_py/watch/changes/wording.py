"""A comparison as plain text and as JSON."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict

from heritrix_py.text.differences import Piece
from heritrix_py.watch.changes.values import ChangeReport

_MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}"}


def passages(
    pieces: Sequence[Piece], style: Callable[[str, str], str] = lambda kind, text: text
) -> list[str]:
    """One line for each changed passage, marked `[-old-]{+new+}`. `style` gets each piece's kind and text."""
    lines = [""]
    for piece in pieces:
        if piece.kind == "folded":
            lines[-1] += "…" if lines[-1] else ""
            lines.append("… ")
        else:
            marked = _MARKS.get(piece.kind, "{}").format(" ".join(piece.text.split()))
            lines[-1] += style(piece.kind, marked) + (" " if piece.text[-1:].isspace() else "")
    return [line.rstrip() for line in lines if line not in ("", "… ")]


def tally(report: ChangeReport) -> str:
    """Such as "2 new, 1 changed, 0 gone, 40 unchanged, 3 not reached"."""
    kinds = Counter[str](change.kind for change in report.changes)
    parts = [f"{kinds[kind]:,} {kind}" for kind in ("new", "changed", "gone")]
    parts.append(f"{report.unchanged:,} unchanged")
    return ", ".join(parts + ([f"{report.unreached:,} not reached"] if report.unreached else []))


def report_value(report: ChangeReport) -> dict[str, object]:
    """The report, ready for JSON."""
    value = asdict(report)
    for written, change in zip(value["changes"], report.changes, strict=True):
        written["differences"] = [piece._asdict() for piece in change.differences]
    return value
