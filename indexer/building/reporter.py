"""Decide which captures a build's report names."""

import sys

from heritrix_py.archive.access import AccessPolicy
from heritrix_py.archive.capture import Capture
from indexer.building.report import IndexReport, WithoutText


class Reporter:
    """Names nothing that is blocked, and nothing that an earlier build reported and this one only retried."""

    def __init__(self, report: IndexReport, policy: AccessPolicy) -> None:
        self.report = report
        self._policy = policy
        self._earlier_reasons: dict[int, str] = {}

    def retrying(self, capture: int, reason: str) -> None:
        self._earlier_reasons[capture] = reason

    def end_round(self) -> None:
        self._earlier_reasons.clear()

    def without_text(self, capture: Capture, reason: str) -> None:
        if self._earlier_reasons.pop(capture.id, None) != reason and not self._is_blocked(capture):
            self.report.without_text.append(WithoutText(capture.url, capture.timestamp, sys.intern(reason)))

    def partly_read(self, url: str, holder: Capture, problem: str) -> None:
        if not self._policy.covers(url, holder.timestamp, holder.digest):
            self.report.damage.append(f"{url}: only a part of its text is indexed: {problem}")

    def _is_blocked(self, capture: Capture) -> bool:
        return self._policy.hides(capture.key, capture.timestamp, capture.digest, str(capture.source))
