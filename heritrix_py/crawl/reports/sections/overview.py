"""The top of the report: how the run ended, its totals, and its seeds."""

from markupsafe import Markup

from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.gaps import find_gaps
from heritrix_py.crawl.reports.markup import MOST_ROWS, Section, address, joined, part, table
from heritrix_py.crawl.reports.units import duration_text, size_text
from heritrix_py.crawl.summary import Ending, seed_report


def ending(evidence: Evidence) -> str:
    finished = evidence.fact("finished")
    if incomplete := evidence.fact("incomplete"):
        remedy = "A patch fetches what it lacks." if finished else "The same command continues it."
        return f"It is incomplete: {incomplete['cause']}. {remedy}"
    if not finished:
        return "It is unfinished: the same command resumes it."
    if finished == Ending.FINISHED and (patched := evidence.run.patch_of):
        return f"It patched run {patched}, whose captures are counted here too."
    return "It finished." if finished == Ending.FINISHED else f"It ended at its limit (limits.{finished})."


def figures(evidence: Evidence) -> Markup:
    tally = evidence.tally
    good = {
        "Pages": f"{tally.pages:,}",
        "URLs captured": f"{tally.captured:,}",
        "Received": size_text(tally.bytes),
        "Time": duration_text(evidence.fact("seconds", 0.0)),
    }
    if tally.unchanged:
        good["Unchanged"] = f"{tally.unchanged:,}"
    bad = {"Failed": tally.failures}
    if gaps := find_gaps(evidence):
        bad["Incomplete pages"] = gaps.pages
    tiles = [part("figure", label=label, value=value, tone="good") for label, value in good.items()]
    tiles += [part("figure", label=k, value=f"{n:,}", tone="bad" if n else "good") for k, n in bad.items()]
    return joined(tiles)


def seeds(evidence: Evidence) -> Section | None:
    """Seeds with a problem come first, so that a long list doesn't hide them."""
    urls = evidence.run.seeds()
    troubled: list[tuple[Markup, str]] = []
    sound: list[tuple[Markup, str]] = []
    for seed in urls:
        chain = evidence.urls.follow_redirects(seed)
        report = seed_report(seed, chain[-1], None) if chain else None
        if report and report.problem:
            rows, outcome = troubled, report.problem.removeprefix(seed).lstrip(": ")
        elif report and report.reached:
            where = "" if report.final_url == seed else f" at {report.final_url}"
            rows, outcome = sound, f"Captured{where}, with status {report.status}."
        else:
            rows, outcome = troubled, "Not fetched."
        if len(rows) < MOST_ROWS:
            rows.append((address(seed), outcome[0].upper() + outcome[1:]))
    shown = (troubled + sound)[:MOST_ROWS]
    return Section("Seeds", table(("Seed", "Outcome"), shown, len(urls))) if shown else None
