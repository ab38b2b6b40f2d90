"""An audit's findings as lines for people, and as values for JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from heritrix_py.audit.gaps import Pacing
from heritrix_py.audit.hosts import HostAudit
from heritrix_py.audit.rulings import Finding, Verdict

_MOST_REASONS = 8


def finding_line(finding: Finding) -> str:
    capture = finding.capture
    return (
        f"{capture.timestamp} {finding.verdict:<9} {capture.url} ({finding.reason}){_mark(finding.inferred)}"
    )


def host_lines(host: HostAudit) -> Iterator[str]:
    readings = "; ".join(f"agent {agent}, policy {policy}" for agent, policy in sorted(host.readings))
    yield f"{host.host} ({readings})" if readings else host.host
    if host.inferred:
        share = "" if host.inferred == host.captures else f" for {host.inferred:,} of {host.captures:,}"
        yield f"  Inferred{share}: the crawler did not record which rules it went by."
    for verdict in Verdict:
        reasons = [(n, reason) for (given, reason), n in host.reasons.most_common() if given is verdict]
        if len(rest := reasons[_MOST_REASONS:]) > 1:
            reasons[_MOST_REASONS:] = [(sum(n for n, _ in rest), f"{len(rest):,} other reasons")]
        yield from (f"  {count:>7,} {verdict:<9}  {reason}" for count, reason in reasons)
    yield f"  {_pacing_line(host.pacing)}"
    yield from (f"  Violation: {finding_line(finding)}" for finding in host.examples)
    for haste in host.pacing.examples:
        yield (
            f"  Violation: {haste.url} came {_seconds(haste.gap)} after the request before it,"
            f" and {haste.rule} is {_seconds(haste.due)}{_mark(haste.inferred)}"
        )
    if unlisted := host.violations - len(host.examples) - len(host.pacing.examples):
        yield f"  Violations not listed: {unlisted:,}."


def finding_value(finding: Finding) -> dict[str, Any]:
    capture, robots = finding.capture, finding.robots
    return {
        "url": capture.url,
        "timestamp": capture.timestamp,
        "file": str(capture.source),
        "offset": capture.offset,
        "verdict": finding.verdict,
        "violation": finding.is_violation,
        "reason": finding.reason,
        "line": finding.line or None,
        "agent": finding.agent,
        "policy": finding.policy,
        "inferred": finding.inferred,
        "robots": robots
        and {"url": robots.url, "timestamp": robots.timestamp, "record_id": robots.record_id},
    }


def host_value(host: HostAudit) -> dict[str, Any]:
    reasons = host.reasons.most_common()
    return {
        "host": host.host,
        "captures": host.captures,
        "inferred": host.inferred,
        "violations": host.violations,
        "reasons": [{"verdict": verdict, "reason": why, "captures": n} for (verdict, why), n in reasons],
        **asdict(host.pacing),
    }


def _pacing_line(pacing: Pacing) -> str:
    if pacing.shortest_gap is None:
        return "No two requests to compare."
    parts = [f"Shortest gap {_seconds(pacing.shortest_gap)}"]
    if pacing.gap_precision == 1:
        parts[0] += " (dates are whole seconds)"
    if pacing.delay is not None:
        parts.append(f"recorded delay {_seconds(pacing.delay)}")
    if pacing.crawl_delay:
        parts.append(f"Crawl-delay {_seconds(pacing.crawl_delay)}")
    if pacing.concurrent:
        parts.append(f"concurrent requests: {pacing.concurrent:,}")
    if pacing.page_resources:
        parts.append(f"page resources, which need no pause: {pacing.page_resources:,}")
    return "; ".join(parts) + "."


def _seconds(seconds: float) -> str:
    return f"{seconds:,.3f}".rstrip("0").rstrip(".") + " s"


def _mark(inferred: bool) -> str:
    return " [inferred]" if inferred else ""
