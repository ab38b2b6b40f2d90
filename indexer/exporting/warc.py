"""One WARC file that stands alone."""

from indexer.exporting.formats import Output
from indexer.exporting.selection import Selection
from indexer.exporting.subsets import Tally, write_subset


def write(selection: Selection, output: Output) -> None:
    write_subset(selection, Tally(output.file), output.name)
