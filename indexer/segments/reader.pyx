# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""An open segment, as Python sees it."""

cimport cython

from indexer.segments.contents cimport Contents
from indexer.segments.dictionary cimport DictionaryReader

from pathlib import Path


@cython.final
cdef class Segment:
    """An open, memory-mapped segment, usable from any thread. Raises DamagedSegment or NewerSegment."""

    def __cinit__(self, path):
        self.path = Path(path)
        self._contents = Contents(self.path)

    cdef Contents contents(self):
        if self._contents is None:
            raise ValueError(f"{self.path} is closed")
        return self._contents

    def __len__(self):
        return self.contents().document_count

    def versions(self):
        """The version IDs, ascending."""
        cdef Contents contents = self.contents()
        return [contents.rows[document].version for document in range(contents.document_count)]

    def document_frequency(self, str term not None):
        """How many versions hold the term."""
        cdef DictionaryReader reader = DictionaryReader(self.contents())
        return reader.info.documents if reader.find(term.encode("utf-8", "surrogatepass")) else 0

    def terms(self, str prefix not None=""):
        """The terms that start with `prefix`, sorted, each with its document frequency."""
        cdef DictionaryReader reader = DictionaryReader(self.contents())
        found = reader.seek(prefix.encode("utf-8", "surrogatepass"))
        while found:
            term = (<char*>reader.term)[:reader.length].decode("utf-8", "replace")
            if not term.startswith(prefix):
                return
            yield term, reader.info.documents
            found = reader.advance()

    def verify(self):
        """Check every checksum now, instead of when its part is first read."""
        cdef Contents contents = self.contents()
        contents.read(0, contents.size)

    def close(self):
        """Unmap the file as soon as no running search uses it. Later reads raise ValueError."""
        self._contents = None
