"""JSON Lines: one object a document, and nothing else in the file."""

import json
import re
from collections.abc import Iterator

from indexer.exporting.entries import entries_of
from indexer.exporting.formats import Output
from indexer.exporting.selection import Selection

# JSON allows these as they are, but a terminal would act on them, or a reader would end the line there.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def chunks(selection: Selection) -> Iterator[bytes]:
    """The output in pieces, each a whole line."""
    for entry in entries_of(selection):
        line = json.dumps(entry._asdict(), ensure_ascii=False)
        yield _UNSAFE.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", line).encode(errors="replace") + b"\n"


def write(selection: Selection, output: Output) -> None:
    output.file.writelines(chunks(selection))
