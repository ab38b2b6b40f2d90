"""The three places that an export can go: a path, a stream, or a server's index."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from heritrix_py.archive.collection import Collection
from heritrix_py.errors import BadInput
from indexer.exporting.destinations import check_destination, export_to_path, export_to_stream, note_path
from indexer.exporting.formats import Format
from indexer.exporting.note import Request
from indexer.exporting.selection import Selection


@dataclass(frozen=True, slots=True)
class Target:
    """A place that has been checked, so that a mistake shows before indexing, which may take hours."""

    write: Callable[[Selection], None]
    name: str | None
    """None for a stream."""
    keeps_note: bool
    """Whether the note is written too. If not, the user must be shown all of it."""
    note_file: Path | None = None


def at_path(collection: Collection, form: Format, written: str, replace: bool) -> Target:
    """`written` is the path as typed, since a final slash means a folder."""
    check_destination(collection, form, written, replace)
    path = Path(written)
    write = partial(export_to_path, form=form, path=path, replace=replace)
    return Target(write, str(path), True, note_path(form, path))


def on_stream(form: Format, stream: IO[bytes]) -> Target:
    if form.shape != "stream":
        raise BadInput(f"{form.name} cannot be written to stdout. Give -o a path.")
    return Target(partial(export_to_stream, form=form, stream=stream), None, form.holds_note)


@contextmanager
def on_server(address: str, ca_file: Path | None, request: Request) -> Iterator[Target]:
    """Makes the index on the server, if it has none."""
    from indexer.exporting.opensearch import load, prepare_index
    from indexer.exporting.opensearch_server import Server, parse_address

    with closing(Server(parse_address(address), ca_file)) as server:
        prepare_index(server, request.by)
        yield Target(partial(load, server=server), str(server.address), False)
