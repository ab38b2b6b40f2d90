"""Puts the report together."""

from collections.abc import Callable

from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.markup import Section, joined, part, template
from heritrix_py.crawl.reports.sections import captured, faults, left_out, overview, topic
from heritrix_py.web.timestamps import parse_timestamp

# A section is a function of the evidence. One that has nothing to say gives None.
_SECTIONS: tuple[Callable[[Evidence], Section | None], ...] = (
    overview.seeds,
    faults.incomplete_pages,
    captured.progress,
    topic.harvest_rate,
    topic.best_hubs,
    captured.statuses,
    captured.media_types,
    captured.hosts,
    faults.cut_short,
    faults.failures,
    faults.broken_links,
    left_out.by_robots,
    left_out.by_scope,
    left_out.by_budget,
)


def render_report(run: Run) -> str:
    with Evidence(run) as evidence:
        sections = {s.title.lower().replace(" ", "-"): s for make in _SECTIONS if (s := make(evidence))}
        return template("report.html").format(
            style=template("report.css"),
            job=run.job,
            run=run.name,
            began=parse_timestamp(run.name),
            ending=overview.ending(evidence),
            figures=overview.figures(evidence),
            contents=joined(part("entry", id=name, title=s.title) for name, s in sections.items()),
            sections=joined(
                part(
                    "section", id=name, title=s.title, body=s.body, width="narrow" if s.is_narrow else "wide"
                )
                for name, s in sections.items()
            ),
        )
