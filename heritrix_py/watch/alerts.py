"""Trouble with a site, told once when it begins."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from heritrix_py.watch.changes.rounds import site_of
from heritrix_py.watch.changes.values import ChangeReport
from heritrix_py.watch.notices import Notice

_LEAST_LOSS = 3
_MOST_NAMED = 10


def alerts_of(
    report: ChangeReport, had: Mapping[str, int], has: Mapping[str, int], noticed: str
) -> Iterator[Notice]:
    """`had` and `has` count the pages of each site that answered, last time and now."""
    unmatched = defaultdict(list)
    for finding in report.findings:
        if finding.kind == "selector":
            unmatched[site_of(finding.url), finding.message].append(finding.url)
        elif finding.kind in ("down", "recovered") and finding.is_new:
            state = "is down" if finding.kind == "down" else "has recovered"
            yield Notice("alert", finding.url, f"{finding.url} {state}", finding.message, noticed)
        elif finding.kind == "uncompared" and finding.is_new:
            title = f"{finding.url} may have changed"
            yield Notice("alert", finding.url, title, finding.message, noticed, after=noticed)
    for (site, message), urls in unmatched.items():
        more = f" and {len(urls) - _MOST_NAMED:,} more" if len(urls) > _MOST_NAMED else ""
        text = f"{message} Changes go unseen until it is mended, on: {' '.join(urls[:_MOST_NAMED])}{more}"
        yield Notice("alert", site, f"the selector no longer matches on {site}", text, noticed)
    told_of_gone = {site_of(change.url) for change in report.changes if change.kind == "gone"}
    for site, count in has.items():
        before = had.get(site, 0)
        is_unexplained = count == 0 and site not in told_of_gone
        if count * 2 < before and (before - count >= _LEAST_LOSS or is_unexplained):
            text = (
                f"Pages found fell from {before:,} to {count:,}. The site's links or its robots.txt may "
                f"have changed. See the report of run {report.after}."
            )
            yield Notice("alert", site, f"far fewer pages found on {site}", text, noticed)
