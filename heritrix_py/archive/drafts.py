"""Writing a file for the user so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from heritrix_py.errors import BadInput


@contextmanager
def new_file(path: Path, replace: bool = False) -> Iterator[IO[bytes]]:
    """The file gets its name when the block ends well. One that exists is kept, unless `replace` is set."""
    if path.is_dir() or (path.exists() and not replace):
        raise BadInput(f"{path} exists already. Choose another name, or remove it first.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # The "._" keeps it from being taken for an archive meanwhile.
    draft = path.with_name(f"._{path.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
