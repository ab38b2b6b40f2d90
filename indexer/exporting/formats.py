"""The table of export formats, and what a format's writer must do.

A writer is the function `write` of the module that the table names. It reads `selection.captures()` or,
for text, `entries_of(selection)`. It keeps only a bounded part in memory, and tells `selection.note` of
whatever it leaves out. Its caller sees to it that the output appears whole or not at all.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from indexer.exporting.selection import Selection

Holds = Literal["records", "text"]


@dataclass(frozen=True, slots=True)
class Output:
    """Where `write(selection, output)` puts a format that is one file."""

    file: IO[bytes]
    """Open and empty. Only a format of the shape "file" may seek in it or read it back."""
    name: str
    """The name that the file will have, without its folder."""
    scratch: Path
    """A folder for temporary files, on the output's disk if it has one, that is deleted afterwards."""


@dataclass(frozen=True, slots=True)
class Format:
    """One way to write a selection."""

    name: str
    module: str
    suffix: str
    holds: Holds
    """With "records" the selection has every kind of capture; with "text", only documents."""
    shape: Literal["stream", "file", "folder"]
    """A stream can go to a pipe. A folder's writer gets the path of an empty folder for its output."""
    holds_note: bool = False
    """Whether the writer puts the note into the output. If not, it goes into a file beside it."""

    def write(self, selection: "Selection", output: Output | Path) -> None:
        import_module(f"indexer.exporting.{self.module}").write(selection, output)


FORMATS = {
    form.name: form
    for form in [
        Format("warc", "warc", ".warc.gz", "records", "stream"),
        Format("wacz", "wacz", ".wacz", "records", "file"),
        Format("cdxj", "cdxj", ".cdxj", "records", "stream"),
        Format("jsonl", "jsonl", ".jsonl", "text", "stream"),
        Format("xml", "xml_corpus", ".xml", "text", "stream", holds_note=True),
        Format("csv", "csv_table", ".csv", "text", "stream"),
        Format("whoosh", "whoosh_index", "", "text", "folder", holds_note=True),
    ]
}
