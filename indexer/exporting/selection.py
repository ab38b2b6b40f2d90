"""Which captures an export takes."""

from collections.abc import Iterator
from typing import Literal, Self

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from indexer.exporting.note import Note, Request


class Selection:
    """The captures that a request asks for, and the note that goes with them."""

    def __init__(self, collection: Collection, request: Request, holds: Literal["records", "text"]) -> None:
        self.collection = collection
        self.request = request
        self.index = CaptureIndex(collection)
        self.note = Note(request)

    def captures(self) -> Iterator[Capture]:
        """Each selected capture once, in the order of the capture index. May be called again.

        A query for records includes the pages' requisites. What the records themselves refer to (the
        originals of revisits, robots.txt) is for the writer to add, through `index`.
        """
        return self.index.after(0)

    def close(self) -> None:
        self.index.close()
        self.note.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
