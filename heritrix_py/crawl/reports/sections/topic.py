"""How well a focused crawl kept to its topic, and which pages led to it."""

from datetime import UTC, datetime
from itertools import accumulate

from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.markup import Section, address, joined, note, part, table
from heritrix_py.crawl.reports.units import duration_text
from heritrix_py.storage.files import write_text

HUBS_FILE = "hubs.txt"
_STEPS = 100
_LEAST_WINDOW = 10


def harvest_rate(evidence: Evidence) -> Section | None:
    """The share of recent pages that were on topic, drawn in a box of 100 by 100."""
    if not evidence.is_focused:
        return None
    from heritrix_py.crawl.reports.relevance import pages_over_time

    pages = pages_over_time(evidence)
    if not pages:
        return None
    totals = [0, *accumulate(is_on_topic for _, is_on_topic in pages)]
    window = max(len(pages) // 20, _LEAST_WINDOW)
    first, last = pages[0][0], pages[-1][0]
    rates: dict[int, float] = {}
    for number, (time, _) in enumerate(pages, 1):
        start = max(number - window, 0)
        step = round((time - first) * _STEPS / (last - first or 1))
        rates[step] = (totals[number] - totals[start]) / (number - start)
    rates.setdefault(_STEPS, rates[0])
    chart = part(
        "harvest",
        points=" ".join(f"{step},{100 - 100 * rate:.1f}" for step, rate in rates.items()),
        good=totals[-1],
        total=len(pages),
        share=totals[-1] / len(pages),
        window=window,
        span=duration_text(last - first),
        start=datetime.fromtimestamp(first, UTC),
        end=datetime.fromtimestamp(last, UTC),
    )
    return Section("Harvest rate", chart)


def best_hubs(evidence: Evidence) -> Section | None:
    """Also writes the hubs beside the report, as a seed file."""
    if not evidence.is_focused:
        return None
    from heritrix_py.crawl.reports.relevance import hubs

    found = hubs(evidence)
    if not found:
        return None
    write_text(evidence.run.folder / HUBS_FILE, "".join(f"{url}\n" for url, _ in found))
    advice = f"These pages led to the topic. To start the next crawl from them, give --seeds the {HUBS_FILE}"
    rows = [(address(url), count) for url, count in found]
    body = [note(f"{advice} beside this report."), table(("Page", "Links on topic"), rows)]
    return Section("Best hubs", joined(body))
