"""Reads what a run left behind: its frontier, and the outlinks in its metadata records."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from heritrix_py.crawl.frontier.outcomes import Outcomes, Source, Tally
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.frontier.topic_tables import has_topic
from heritrix_py.crawl.jobs import Run
from heritrix_py.warc.reader import read_block
from heritrix_py.warc.records import BrokenRecord


class Evidence(FrontierView):
    """A run as last committed."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.frontier_path)
        self.connection.execute("PRAGMA cache_size = -49152")
        self.run = run
        self.outcomes = Outcomes(self.connection)
        self.unreadable = 0
        """How many metadata records `metadata` could not read."""

    @cached_property
    def tally(self) -> Tally:
        return self.outcomes.tally()

    @cached_property
    def is_focused(self) -> bool:
        """Whether the run has a topic. Other runs never import the code for topics."""
        return has_topic(self.connection)

    def metadata(self) -> Iterator[tuple[Source, str]]:
        """Each capture that may have outlinks, with its metadata block, in the order found."""
        for filename, sources in groupby(self.outcomes.sources(), lambda source: source.filename):
            path = self.run.warcs_dir / filename
            for source in sources:
                try:
                    block = b"".join(read_block(path, source.metadata_offset))
                except (OSError, BrokenRecord):
                    self.unreadable += 1
                else:
                    yield source, block.decode(errors="replace")
