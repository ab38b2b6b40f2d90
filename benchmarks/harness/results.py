"""A benchmark's figures, their targets, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

_HEADINGS = ("Measure", "Ours", "Against", "Ratio", "Target", "Result", "Notes")


@dataclass(frozen=True, slots=True)
class Row:
    """One figure. With a `peer`, the target applies to ours ÷ theirs; without, to ours itself."""

    measure: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    notes: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        """Whether the target holds, or None if there is no target."""
        value = self.ours if self.ratio is None else self.ratio
        if self.at_least is not None:
            return value >= self.at_least
        return None if self.at_most is None else value <= self.at_most

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"ratio": self.ratio, "met": self.met}


def table(rows: Sequence[Row]) -> str:
    """A Markdown table, padded so that it also reads well in a terminal."""
    lines = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cells(row: Row) -> tuple[str, ...]:
    unit = f" {row.unit}".rstrip() if row.ratio is None else "×"
    bounds = (("≥", row.at_least), ("≤", row.at_most))
    return (
        row.measure,
        f"{_figure(row.ours)} {row.unit}".rstrip(),
        "" if row.theirs is None else f"{row.peer}: {_figure(row.theirs)}",
        "" if row.ratio is None else f"{row.ratio:.2f}×",
        " ".join(f"{sign} {bound:g}{unit}" for sign, bound in bounds if bound is not None),
        {True: "met", False: "missed", None: ""}[row.met],
        row.notes,
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
