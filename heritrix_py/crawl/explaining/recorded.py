"""What the runs of a collection did about a URL. This reads frontiers only, so it runs no profile's code."""

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.explaining import wording
from heritrix_py.crawl.explaining.values import Explanation, Fate, Finding, Step
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.frontier.urls import Entry, Urls
from heritrix_py.crawl.jobs import Run, check_job_name, runs_of

_HOP_NAMES = {
    "": "seed",
    "L": "link",
    "E": "requisite",
    "X": "guess",
    "R": "redirect",
    "P": "prerequisite",
    "I": "inferred",
    "M": "listed",
}
UNSEEN = Finding(Fate.NOT_DISCOVERED, "", "No page that was crawled leads to it.", "Give it as a seed.")


def explain_recorded(runs: list[Run], url: str) -> Explanation | None:
    """The account of the first of `runs` that captured `url`, or else of the first that came across it.

    `url` is absolute and normalised. Raises HeritrixError for a frontier that can't be read.
    """
    newest = None
    for run in runs:
        found = explain_in_run(run, url)
        if found.recorded.fate is Fate.CAPTURED:
            return found
        if newest is None and found.recorded is not UNSEEN:
            newest = found
    return newest


def explain_in_run(run: Run, url: str) -> Explanation:
    """One run's account, which is `UNSEEN` if it never came across `url`."""
    with FrontierView(run.frontier_path) as frontier:
        if (entry := frontier.urls.get(url)) is None:
            return Explanation(url, UNSEEN, run.job, run.name)
        path = _path(frontier.urls, entry.candidate)
    return Explanation(url, _finding(entry), run.job, run.name, entry.status, path)


def newest_runs(
    collection: Collection, job: str | None, of_each: int | None = None, in_all: int | None = None
) -> list[Run]:
    """The runs of one job or of all, the newest first, without any whose frontier is not made yet.

    The limits are for callers that cannot wait for every frontier to be opened.
    """
    jobs = [path.name for path in collection.crawls_dir.glob("*")] if job is None else [check_job_name(job)]
    runs = [run for name in jobs for run in runs_of(collection, name, of_each)]
    runs.sort(key=lambda run: (run.name, run.job), reverse=True)
    return list(filter(_has_tables, runs[:in_all]))


def _has_tables(run: Run) -> bool:
    if not run.frontier_path.exists():
        return False
    with FrontierView(run.frontier_path) as frontier:
        return frontier.is_made


def _finding(entry: Entry) -> Finding:
    match entry.state:
        case State.CAPTURED:
            reason = f"The server answered with status {entry.status}"
            reason += f", a redirect to {entry.redirect}" if entry.redirect else "."
            return Finding(Fate.CAPTURED, entry.rule, f"{reason} {entry.problem or ''}".strip())
        case State.FAILED:
            advice = "Crawl again when that is mended, or when the site answers."
            return Finding(Fate.FAILED, entry.rule, entry.problem or entry.rule, advice)
        case State.REJECTED:
            return wording.rejected(entry.rule)
        case State.DISALLOWED:
            return wording.disallowed(entry.rule, entry.candidate.is_requisite)
        case State.OVER_BUDGET:
            return wording.over_budget(entry.rule)
    reason = "It waits to be tried again." if entry.attempts else "It is in scope, and waits for its turn."
    return Finding(Fate.QUEUED, entry.rule, reason, "Let the crawl finish, or resume it if it has stopped.")


def _path(urls: Urls, last: Candidate) -> tuple[Step, ...]:
    steps: dict[str, Step] = {}
    candidate: Candidate | None = last
    while candidate and candidate.url not in steps:
        hop = candidate.hops[-1:]
        steps[candidate.url] = Step(candidate.url, _HOP_NAMES.get(hop, hop), candidate.context)
        referrer = urls.get(candidate.via)
        candidate = referrer.candidate if referrer else None
    return tuple(reversed(steps.values()))
