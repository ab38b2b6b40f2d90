"""What went wrong: incomplete pages, truncated captures, failed requests and broken links."""

import re

from markupsafe import Markup

from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.gaps import IncompletePage, find_gaps
from heritrix_py.crawl.reports.markup import MOST_ROWS, Section, address, bars, joined, note, table
from heritrix_py.crawl.reports.sections.captured import status_text

_MOST_REFERRERS = 3
_OUTLINK = re.compile(r"\noutlink: (\S+) [^X]")


def incomplete_pages(evidence: Evidence) -> Section:
    title, gaps = "Incomplete pages", find_gaps(evidence)
    if gaps is None:
        return Section(title, note("Pages are checked for missing parts when the run finishes."))
    body = []
    if gaps.unreadable:
        body.append(note(f"Unreadable records, whose pages were not checked: {gaps.unreadable:,}."))
    if not gaps.pages:
        return Section(title, joined([*body, note("No page was found to lack a requisite or a video.")]))
    causes = [
        (cause.pages, address(cause.example, f"{what}: {cause.reason}"), cause.remedy)
        for what, shortfall in (("A requisite", gaps.requisites), ("Video or audio", gaps.video))
        for cause in shortfall.causes
    ]
    pages = [(address(page.url), _lacked(page)) for page in gaps.examples]
    body.append(table(("Pages", "Missing, for example", "Remedy"), causes))
    body.append(table(("Page", "Lacks"), pages, gaps.pages))
    return Section(title, joined(body))


def _lacked(page: IncompletePage) -> Markup:
    more = page.lacks - len(page.examples)
    return joined([*(address(*example) for example in page.examples), f"and {more:,} more" if more else ""])


def cut_short(evidence: Evidence) -> Section | None:
    gaps = find_gaps(evidence)
    if gaps is None or not gaps.truncated.pages:
        return None
    causes = [(cause.pages, cause.reason, cause.remedy) for cause in gaps.truncated.causes]
    shown = [(address(url), reason) for url, reason in gaps.truncated_examples]
    tables = [table(("URLs", "Why", "Remedy"), causes), table(("URL", "Why"), shown, gaps.truncated.pages)]
    return Section("Cut short", joined(tables))


def failures(evidence: Evidence) -> Section | None:
    if not (total := evidence.tally.failures):
        return None
    counts = ((problem, count, "bad") for problem, count in evidence.outcomes.problems())
    rows = evidence.outcomes.failures(MOST_ROWS)
    shown = [(address(url), why, address(via) if via else "A seed") for url, why, via in rows]
    return Section("Failures", joined([bars(counts), table(("URL", "Why", "First found on"), shown, total)]))


def broken_links(evidence: Evidence) -> Section | None:
    if not (rows := evidence.outcomes.broken_links(MOST_ROWS)):
        return None
    referrers = _referrers(evidence, [url for url, _ in rows])
    shown = []
    for url, status in rows:
        pages = list(referrers[url])
        more = "and more" if len(pages) > _MOST_REFERRERS else ""
        shown.append(
            (address(url, status_text(status)), joined([*map(address, pages[:_MOST_REFERRERS]), more]))
        )
    return Section("Broken links", table(("URL", "Referred to by"), shown, evidence.tally.broken_links))


def _referrers(evidence: Evidence, urls: list[str]) -> dict[str, dict[str, None]]:
    """For each URL, one more referrer than is shown. The search ends once all have that many."""
    found: dict[str, dict[str, None]] = {url: {} for url in urls}
    sought: dict[str, str] = {}
    for url in urls:
        # A page may name the URL itself, or one that redirects to it.
        name = url
        while sought.get(name) != url and (entry := evidence.urls.get(name)):
            sought[name] = url
            if not entry.candidate.redirects:
                found[url][entry.candidate.via] = None
                break
            name = entry.candidate.via
    for source, block in evidence.metadata():
        for name in sought.keys() & _OUTLINK.findall(block):
            pages = found[sought[name]]
            pages[source.url] = None
            if len(pages) > _MOST_REFERRERS:
                del sought[name]
        if not sought:
            break
    return found
