"""The values that reading a seed file gives, and the choices that steer it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Selection:
    """Which part of a table holds the seeds: the values of `--column`, `--sheet` and `--where`."""

    column: str | None = None
    sheet: str | None = None
    where: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class SeedRow:
    """One row of a seed file. Either `url` is set, or `problem` says why the row has no seed.

    `row` counts from 1, as a spreadsheet does. `cells` has the other cells by heading, and `text` is
    what the URL's cell shows. A seed from the command line has no `file`.
    """

    url: str | None
    file: str = ""
    sheet: str = ""
    row: int = 0
    cells: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    problem: str = ""

    @property
    def place(self) -> str:
        """Where the row is, for a message."""
        if not self.file:
            return "the command line"
        return (
            f'{self.file}, sheet "{self.sheet}", row {self.row}'
            if self.sheet
            else f"{self.file}, row {self.row}"
        )


@dataclass(frozen=True, slots=True)
class SeedList:
    """Every selected row in order, repeats included, and `notes` on whatever else the files held."""

    rows: tuple[SeedRow, ...]
    notes: tuple[str, ...] = ()
    surts: tuple[str, ...] = ()
    """What the files' `+` lines add to `scope.surts`."""
    exclusions: tuple[str, ...] = ()
    """What their `-` lines add to `scope.exclude`."""

    @property
    def urls(self) -> list[str]:
        """The seeds, each once."""
        return list(dict.fromkeys(row.url for row in self.rows if row.url))

    def warnings(self, most: int = 10) -> list[str]:
        """Lines to show the user: the notes, then the rows that have no seed."""
        lines = [f"{row.place}: no seed: {row.problem}" for row in self.rows if row.problem]
        if len(lines) > most:
            lines[most:] = [f"{len(lines) - most:,} more rows have no seed."]
        return [*self.notes, *lines]
