"""Holds a response as it arrives: in memory while it is small, then in a temporary file."""

import contextlib
from typing import BinaryIO, cast

from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed

MEMORY_LIMIT = 1024 * 1024


class Spool:
    """The file has no name that outlives it, so a killed crawl leaves nothing behind."""

    __slots__ = ("_file", "_folder", "_pieces", "size")

    def __init__(self, folder: str | None, head: bytes) -> None:
        self._folder = folder
        self._pieces = [head]
        self._file: BinaryIO | None = None
        self.size = len(head)

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._pieces.append(data)
        if self.size > MEMORY_LIMIT:
            self._spill()

    def finish(self) -> bytes | BinaryIO:
        """Everything written. The caller now owns the file, if it is one."""
        if self._file is None:
            return b"".join(self._pieces)
        self._file.seek(0)
        return self._file

    def discard(self) -> None:
        if self._file is not None:
            with contextlib.suppress(OSError):
                self._file.close()

    def _spill(self) -> None:
        import tempfile

        try:
            if self._file is None:
                self._file = cast(BinaryIO, tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._file.writelines(self._pieces)
            self._file.flush()
        except OSError as error:
            folder = self._folder or "the temporary folder"
            message = f"Can't hold a large download in {folder} ({error.strerror}). Free some space there."
            raise FetchFailed(FailureKind.LOCAL, message) from None
        self._pieces.clear()
