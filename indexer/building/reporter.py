"""Decide which captures a build's report names."""

from heritrix_py.archive.blocks import BlockList
from heritrix_py.archive.capture import Capture
from indexer.building.report import IndexReport, WithoutText


class Reporter:
    """Names nothing that is blocked, and nothing that an earlier build reported and this one only retried."""

    def __init__(self, report: IndexReport, blocks: BlockList, known: set[tuple[str, str, str]]) -> None:
        self.report = report
        self._blocks = blocks
        self._known = known

    def without_text(self, capture: Capture, reason: str) -> None:
        entry = WithoutText(capture.url, capture.timestamp, reason)
        if entry not in self._known and not self._is_blocked(capture):
            self.report.without_text.append(entry)

    def partly_read(self, url: str, holder: Capture, problem: str) -> None:
        if not self._blocks.covering_url(url, holder.timestamp, holder.digest):
            self.report.damage.append(f"{url}: only a part of its text is indexed: {problem}")

    def _is_blocked(self, capture: Capture) -> bool:
        return self._blocks.covering(capture.key, capture.timestamp, capture.digest) is not None
