"""The collection as the server holds it: everything that outlives a request."""

from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from indexer import NotIndexed, Searcher
from replay.lookup.gaps import Gaps
from replay.server.origins import KnownOrigins
from replay.server.tokens import Tokens


class Library:
    """All threads share it. It writes no file, and sees what `crawl` and `index` add without a restart."""

    def __init__(self, path: Path) -> None:
        collection = Collection.open(path)
        folder = collection.root.resolve().name
        self.name = "Web archive" if folder in ("collection", "") else folder
        self.path = path
        self.collection = collection
        self.description = collection.description
        self.captures = CaptureIndex(collection)
        self.captures.count()  # an index that cannot be read is refused now, not at the first request
        self.searcher = Searcher(path)
        self.tokens = Tokens()
        self.origins = KnownOrigins(self.captures)
        self.gaps = Gaps()

    def is_searchable(self) -> bool:
        """False until the text has been indexed. Raises HeritrixError if that index cannot be read."""
        try:
            self.searcher.terms('"archive"')
        except NotIndexed:
            return False
        return True
