"""Auditing every capture of an index, and adding the findings up by host."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.companions import Warcinfos
from heritrix_py.archive.updating import Progress
from heritrix_py.audit.fetches import is_fetch
from heritrix_py.audit.gaps import MOST_LISTED, Pacing, RequestTimes
from heritrix_py.audit.rulings import Finding, Judge, Verdict
from heritrix_py.web.timestamps import parse_timestamp
from heritrix_py.web.urls import resolve, split


@dataclass(slots=True)
class HostAudit:
    """`reasons` counts captures by verdict and deciding line. `examples` are the first violations."""

    host: str
    reasons: Counter[tuple[Verdict, str]] = field(default_factory=Counter)
    readings: set[tuple[str, str]] = field(default_factory=set)
    """Each agent and policy for which robots.txt was read."""
    inferred: int = 0
    breaches: int = 0
    examples: list[Finding] = field(default_factory=list)
    pacing: Pacing = field(default_factory=Pacing)

    @property
    def captures(self) -> int:
        return self.reasons.total()

    @property
    def violations(self) -> int:
        return self.breaches + self.pacing.too_soon

    def add(self, finding: Finding) -> None:
        self.reasons[finding.verdict, finding.reason] += 1
        self.inferred += finding.inferred
        self.breaches += finding.is_violation
        if finding.agent:
            self.readings.add((finding.agent, finding.policy))
        if finding.is_violation and len(self.examples) < MOST_LISTED:
            self.examples.append(replace(finding, robots_text=""))


def audit_hosts(
    captures: CaptureIndex,
    on_finding: Callable[[Finding], None],
    progress: Progress,
    around: CaptureIndex | None = None,
) -> list[HostAudit]:
    """Each finding is handed over as it is made, and only the sums are kept.

    A capture whose robots.txt is not in `captures` is judged within the collection `around` them.
    """
    judge = Judge(captures, Warcinfos(thorough=True))
    wider = Judge(around, Warcinfos(thorough=True)) if around else None
    hosts: dict[str, HostAudit] = {}
    total = captures.count_after(0)
    with closing(RequestTimes()) as times:
        for done, capture in enumerate(captures.after(0), 1):
            progress(done, total)
            if not is_fetch(capture):
                continue
            host = split(resolve(capture.url) or "").authority
            fetch, finding = judge.examine(capture)
            if around and wider and finding.verdict in (Verdict.UNPROVEN, Verdict.UNKNOWN):
                same = around.at(
                    capture.path, capture.offset, capture.url, parse_timestamp(capture.timestamp)
                )
                finding = replace(wider.examine(same)[1], capture=capture) if same else finding
            hosts.setdefault(host, HostAudit(host)).add(finding)
            if fetch:
                times.add(host, fetch, finding.crawl_delay)
            on_finding(finding)
        for host, pacing in times.by_host():
            hosts[host].pacing = pacing
    return [hosts[host] for host in sorted(hosts)]
