"""Comparing two runs of a job, or two dates."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.interstitials import name_of
from heritrix_py.crawl.jobs import job_names, runs_of
from heritrix_py.errors import BadInput
from heritrix_py.extract.documents import has_text
from heritrix_py.watch.changes.histories import Progress, Sides, across_dates, across_rounds
from heritrix_py.watch.changes.pages import what_became
from heritrix_py.watch.changes.rounds import Round, latest_job, outages_among, place_of, rounds_of
from heritrix_py.watch.changes.rules import Rules
from heritrix_py.watch.changes.texts import Texts
from heritrix_py.watch.changes.values import Change, ChangeReport, Finding
from heritrix_py.web.media import is_html, is_json, is_xml
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import now, pad_timestamp, to_timestamp
from heritrix_py.web.urls import split

_NOT_DOCUMENTS = ("application/zip", "application/octet-stream")


def _unheard(done: int, total: int) -> None:
    """Progress that nobody is shown."""


def find_changes(
    collection: Collection,
    texts: Texts,
    job: str | None = None,
    start: str | None = None,
    end: str | None = None,
    adjust: Callable[[Rules], Rules] = lambda rules: rules,
    rules: Rules | None = None,
    progress: Progress = _unheard,
    most_captures: int | None = None,
) -> ChangeReport:
    """What changed from `start` to `end`, each a run's name or a date. By default, in a job's last two runs.

    Without `job`, dates cover the whole collection. `rules` default to those saved with the later run,
    and `adjust` may alter them. The capture index must be up to date. Raises BadInput, also if either
    side of the comparison has over `most_captures`.
    """
    named = [name for name in (start, end) if name]
    owner = job or (_job_with_runs(collection, named) if named else latest_job(collection))
    rounds = rounds_of(collection, owner) if owner else []
    if rounds and all(place_of(rounds, name) is not None for name in named):
        last = (place_of(rounds, end) or 0) if end else len(rounds) - 1
        first = (place_of(rounds, start) or 0) if start else last - 1
        if first >= last:
            raise BadInput(
                "Compare from an earlier run to a later one. A patch counts with the run it mends."
            )
        rules = adjust(rules or Rules.of_run(rounds[last].runs[-1]))
        earlier, later = rounds[: first + 1], rounds[first + 1 : last + 1]
        _require_few(earlier[-1:], most_captures)
        _require_few(later, most_captures)
        return compare_runs(texts, earlier, later, rules, None, progress)
    if not start:
        raise BadInput(f'"{end}" names no run. To compare two dates, give --from as well.')
    rules = adjust(rules or (Rules.of_run(rounds[-1].runs[-1]) if rounds else Rules()))
    return compare_dates(texts, start, end, rules, rounds, progress, most_captures)


def compare_runs(
    texts: Texts,
    earlier: list[Round],
    later: list[Round],
    rules: Rules,
    told: Mapping[str, float] | None = None,
    progress: Progress = _unheard,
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
    adding_up = {url: time for url, time in (told or {}).items() if rules.for_url(url).threshold > 1}
    pages = across_rounds(texts.captures, earlier, later, adding_up, progress)
    report = _judged(report, texts, pages, rules, last.seeds())
    for each in later:
        for damage in each.damage.values():
            raise damage
    return replace(report, findings=(*report.findings, *_damage_findings(earlier)))


def compare_dates(
    texts: Texts,
    start: str,
    end: str | None,
    rules: Rules,
    rounds: list[Round] | None = None,
    progress: Progress = _unheard,
    most_captures: int | None = None,
) -> ChangeReport:
    """The captures as they stood at the end of two periods. With `rounds`, only the captures of those.

    Raises BadInput if over `most_captures` lie in between, or in the `rounds`.
    """
    first, last = pad_timestamp(start, end=True), pad_timestamp(end, end=True) if end else to_timestamp(now())
    if first >= last:
        until = f"that of {end}" if end else "now"
        raise BadInput(f"Nothing lies between the end of {start} and {until}. Compare from an earlier date.")
    if (
        not rounds
        and most_captures
        and texts.captures.count_since(first, last, most_captures + 1) > most_captures
    ):
        raise BadInput(
            f"Over {most_captures:,} captures lie between those dates."
            ' Choose a job or a shorter period, or run "heritrix-py changes".'
        )
    _require_few(rounds or [], most_captures)
    standing: dict[str, str | None] = {}

    def pages() -> Iterator[Sides]:
        for earlier, later in across_dates(texts.captures, first, last, rounds or [], progress):
            if later and (latest := later[-1]).status and not _is_robots(latest.url):
                for site, why in outages_among([_attempt(latest)]).items():
                    standing[site] = standing.get(site, why) and why
            yield earlier, later

    run = rounds[-1].runs[-1] if rounds else None
    report = ChangeReport(run.job if run else None, first, last, by_date=True)
    report = _judged(report, texts, pages(), rules, run.seeds() if run else [])
    return replace(
        report,
        findings=(*_site_findings(texts, {}, standing), *report.findings, *_damage_findings(rounds or [])),
    )


def damage_finding(run: str) -> Finding:
    message = (
        f"The frontier.sqlite of run {run} is damaged, so it is passed over. The run's captures are kept."
    )
    return Finding("damaged", "", message)


def _damage_findings(rounds: list[Round]) -> list[Finding]:
    return [damage_finding(run) for each in rounds for run in each.damage]


def _attempt(capture: Capture) -> tuple[str, int, str | None]:
    if capture.interstitial:
        return capture.url, 0, f"it answers with {name_of(capture.interstitial)}"
    return capture.url, capture.status, None


def _require_few(rounds: list[Round], most: int | None) -> None:
    """Counting stops at the limit."""
    if most is None:
        return
    room = most
    for each in rounds:
        if (room := room - len(each.urls(room + 1))) < 0:
            raise BadInput(
                f'These runs hold over {most:,} captures. To compare them, run "heritrix-py changes".'
            )


def _job_with_runs(collection: Collection, names: list[str]) -> str | None:
    jobs = job_names(collection)
    return next((job for job in jobs if {run.name for run in runs_of(collection, job)} >= set(names)), None)


def _judged(
    report: ChangeReport, texts: Texts, pages: Iterable[Sides], rules: Rules, seeds: list[str]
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
        if texts.captures.hides_address(site):
            continue
        if why:
            yield Finding("down", site, f"The site is down: {why.rstrip('.')}.", is_new=not was.get(site))
        elif was.get(site):
            yield Finding("recovered", site, "The site answers again.")
