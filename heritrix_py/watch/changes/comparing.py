"""Comparing two runs of a job, or two dates. For two captures, see `pages.compare_captures`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import KeyRange
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.database import variant_of
from heritrix_py.crawl.jobs import job_names, runs_of
from heritrix_py.errors import BadInput
from heritrix_py.extract.documents import has_text
from heritrix_py.watch.changes.pages import as_last_told, what_became
from heritrix_py.watch.changes.rounds import Round, latest_job, outages_among, place_of, rounds_of
from heritrix_py.watch.changes.rules import Rules
from heritrix_py.watch.changes.texts import Texts
from heritrix_py.watch.changes.values import Change, ChangeReport, Finding
from heritrix_py.web.media import is_html, is_json, is_xml
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import now, pad_timestamp, to_timestamp
from heritrix_py.web.urls import split

_EVERY_KEY = KeyRange("", "\U0010ffff")
_NOT_DOCUMENTS = ("application/zip", "application/octet-stream")

_Sides = tuple[list[Capture], list[Capture]]
"""One page's earlier and later captures, each oldest first."""


def find_changes(
    collection: Collection,
    texts: Texts,
    job: str | None = None,
    start: str | None = None,
    end: str | None = None,
    adjust: Callable[[Rules], Rules] = lambda rules: rules,
    rules: Rules | None = None,
) -> ChangeReport:
    """What changed from `start` to `end`, each a run's name or a date. By default, in a job's last two runs.

    Without `job`, dates cover the whole collection. `rules` default to those saved with the later run,
    and `adjust` may alter them. The capture index must be up to date. Raises BadInput.
    """
    named = [name for name in (start, end) if name]
    owner = job or (_job_with_runs(collection, named) if named else latest_job(collection))
    rounds = rounds_of(collection, owner) if owner else []
    if rounds and all(place_of(rounds, name) is not None for name in named):
        last = (place_of(rounds, end) or 0) if end else len(rounds) - 1
        first = (place_of(rounds, start) or 0) if start else last - 1
        if first >= last:
            raise BadInput("--from must name an earlier run than --to. A patch counts with the run it mends.")
        rules = adjust(rules or Rules.of_run(rounds[last].runs[-1]))
        return compare_runs(texts, rounds[: first + 1], rounds[first + 1 : last + 1], rules)
    if not start:
        raise BadInput(f'"{end}" names no run. To compare two dates, give --from as well.')
    rules = adjust(rules or (Rules.of_run(rounds[-1].runs[-1]) if rounds else Rules()))
    return compare_dates(texts, start, end, rules, rounds)


def compare_runs(
    texts: Texts,
    earlier: list[Round],
    later: list[Round],
    rules: Rules,
    told: Mapping[str, float] | None = None,
) -> ChangeReport:
    """The job as it stood after the `earlier` rounds, against what the `later` ones found.

    `told` has the time of the version of each page that readers last heard of, so that small edits add up.
    """
    last = later[-1].runs[-1]
    report = ChangeReport(last.job, earlier[-1].name if earlier else None, later[-1].name)
    was = next(filter(None, (each.outages() for each in reversed(earlier))), dict[str, str | None]())
    sites = _site_findings(texts, was, later[-1].outages())
    report = replace(report, findings=tuple(sites), is_finished=last.is_finished())
    if not earlier:
        return report
    # Rounds are told apart by their files, as two may fall in one second and other jobs share their URLs.
    order = {name: place for place, each in enumerate([*earlier, *later]) for name in each.files()}
    keys = {surt_key(url) for each in [earlier[-1], *later] for url in each.urls()}

    def pages() -> Iterator[_Sides]:
        for key in sorted(keys):
            for history in _by_page(
                c for c in texts.captures.within(KeyRange(key, key)) if c.source.name in order
            ):
                history.sort(key=lambda capture: (order[capture.source.name], capture.date))
                cut = sum(order[capture.source.name] < len(earlier) for capture in history)
                before, url = history[:cut], history[-1].url
                if told and url in told and rules.for_url(url).threshold > 1:
                    before = as_last_told(before, told[url])
                yield before, history[cut:]

    return _judged(report, texts, pages(), rules, last.seeds())


def compare_dates(
    texts: Texts, start: str, end: str | None, rules: Rules, rounds: list[Round] | None = None
) -> ChangeReport:
    """The captures as they stood at the end of two periods. With `rounds`, only the captures of those."""
    first, last = pad_timestamp(start, end=True), pad_timestamp(end, end=True) if end else to_timestamp(now())
    if first >= last:
        raise BadInput(
            f'Nothing lies between the end of "{start}" and {f"that of {end}" if end else "now"}.'
            " Give an earlier --from."
        )
    files = {name for each in rounds or [] for name in each.files()}
    standing: dict[str, str | None] = {}

    def pages() -> Iterator[_Sides]:
        captures = texts.captures.within(_EVERY_KEY.during("", last))
        for history in _by_page(c for c in captures if not rounds or c.source.name in files):
            history.sort(key=lambda capture: (capture.timestamp, capture.date))
            cut = sum(capture.timestamp <= first for capture in history)
            latest = history[-1]
            if cut < len(history) and latest.status and not _is_robots(latest.url):
                for site, why in outages_among([(latest.url, latest.status, None)]).items():
                    standing[site] = standing.get(site, why) and why
            yield history[:cut], history[cut:]

    run = rounds[-1].runs[-1] if rounds else None
    report = ChangeReport(run.job if run else None, first, last, by_date=True)
    report = _judged(report, texts, pages(), rules, run.seeds() if run else [])
    return replace(report, findings=(*_site_findings(texts, {}, standing), *report.findings))


def _job_with_runs(collection: Collection, names: list[str]) -> str | None:
    jobs = job_names(collection)
    return next((job for job in jobs if {run.name for run in runs_of(collection, job)} >= set(names)), None)


def _by_page(captures: Iterable[Capture]) -> Iterator[list[Capture]]:
    """Captures in the order of their keys, as one list for each page."""
    for _, sharing in groupby(captures, lambda capture: capture.key):
        pages: dict[int, list[Capture]] = {}
        for capture in sharing:
            pages.setdefault(variant_of(capture.url), []).append(capture)
        yield from pages.values()


def _judged(
    report: ChangeReport, texts: Texts, pages: Iterable[_Sides], rules: Rules, seeds: list[str]
) -> ChangeReport:
    changes, findings, rest = [], list(report.findings), Counter[str | None]()
    seed_keys = set(map(surt_key, seeds))
    for earlier, later in pages:
        if any(_is_watched(capture, seed_keys) for capture in (*later, *earlier)):
            outcome = what_became(texts, earlier, later, rules.for_url((later or earlier)[-1].url))
            if isinstance(outcome, Change):
                changes.append(outcome)
            elif isinstance(outcome, Finding):
                findings.append(outcome)
            else:
                rest[outcome] += 1
    return replace(
        report,
        changes=tuple(changes),
        findings=tuple(findings),
        unchanged=rest["unchanged"],
        unreached=rest["unreached"],
    )


def _is_watched(capture: Capture, seed_keys: set[str]) -> bool:
    """Pages and documents. Feeds, data and other files serve a page, unless they are seeds themselves."""
    kind = capture.media_type
    if not 200 <= capture.status < 300:
        return False
    if capture.key in seed_keys or is_html(kind):
        return True
    is_data = is_xml(kind) or is_json(kind) or kind in _NOT_DOCUMENTS
    return has_text(kind) and not is_data and not _is_robots(capture.url)


def _is_robots(url: str) -> bool:
    return split(url).path == "/robots.txt"


def _site_findings(
    texts: Texts, was: Mapping[str, str | None], outages: Mapping[str, str | None]
) -> Iterator[Finding]:
    for site, why in outages.items():
        if texts.captures.blocks.covering_url(site):
            continue
        if why:
            yield Finding("down", site, f"The site is down: {why.rstrip('.')}.", is_new=not was.get(site))
        elif was.get(site):
            yield Finding("recovered", site, "The site answers again.")
