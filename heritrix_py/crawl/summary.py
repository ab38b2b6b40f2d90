"""What a run has done: the figures shown while it goes, and the account at its end."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice

from heritrix_py.crawl.blocking import RULE_PREFIX
from heritrix_py.crawl.completeness import Incompleteness
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.reports import report_path
from heritrix_py.crawl.reports.evidence import Evidence
from heritrix_py.crawl.reports.gaps import Shortfall, find_gaps
from heritrix_py.crawl.statuses import Status, is_redirect, is_server_trouble

_MOST_PROBLEMS = 5


class Ending(StrEnum):
    """Why a run stopped. After the last two it can be resumed, and some incomplete ones can."""

    FINISHED = "finished"
    MAX_PAGES = "max_pages"
    MAX_BYTES = "max_bytes"
    MAX_TIME = "max_time"
    INCOMPLETE = "incomplete"
    INTERRUPTED = "interrupted"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Progress:
    """A run's figures, over all its sittings."""

    pages: int
    captured: int
    bytes: int
    queued: int
    failed: int
    disallowed: int
    out_of_scope: int
    over_budget: int
    seconds: float


@dataclass(frozen=True, slots=True)
class SeedReport:
    """What became of a seed, after its redirects."""

    url: str
    final_url: str
    status: int | None
    reached: bool
    """The site gave a real answer, be it only a 404."""
    problem: str | None
    """A sentence that names the seed."""


@dataclass(frozen=True, slots=True)
class Summary:
    """The account of a run."""

    job: str
    run: str
    ending: Ending
    fault: str | None
    totals: Progress
    statuses: dict[int, int]
    problems: list[tuple[str, int]]
    """The commonest reasons for which URLs failed."""
    seeds: list[SeedReport]
    log: str
    report: str
    unchanged: int
    """Captures that were stored as revisits."""
    failed_guesses: int
    """Failed URLs that no page named, such as guesses from scripts. `problems` leaves them out."""
    missing_requisites: Shortfall | None
    """None until the run is finished, like the next two."""
    uncaptured_video: Shortfall | None
    truncated: Shortfall | None
    """Captures that were cut short. Its `pages` count URLs of any type."""
    unchecked: int
    """Captures whose outlinks could not be read back, so that the counts of pages may be too low."""
    blocked: int = 0
    """URLs that a block left out. `totals` does not count them as out of scope."""
    on_topic: int | None = None
    """In a focused crawl, the pages whose relevance reached the threshold."""
    incomplete: Incompleteness | None = None

    @property
    def is_fruitless(self) -> bool:
        """Whether every seed failed."""
        return all(seed.problem and not seed.reached for seed in self.seeds)


def progress_of(ledger: Ledger, seconds: float) -> Progress:
    counts = ledger.counts
    return Progress(
        pages=ledger.budgets.run.pages,
        captured=counts[State.CAPTURED],
        bytes=ledger.budgets.run.bytes,
        queued=counts[State.QUEUED],
        failed=counts[State.FAILED],
        disallowed=counts[State.DISALLOWED],
        out_of_scope=counts[State.REJECTED],
        over_budget=counts[State.OVER_BUDGET],
        seconds=round(seconds, 3),
    )


def summarise(
    ledger: Ledger,
    run: Run,
    ending: Ending,
    fault: str | None,
    seconds: float,
    warnings: Mapping[str, str | None],
    incomplete: Incompleteness | None,
) -> Summary:
    """The account of a run, whose frontier has just been committed."""
    with Evidence(run) as evidence:
        gaps, tally = find_gaps(evidence), evidence.tally
        blocked = evidence.outcomes.count(State.REJECTED, RULE_PREFIX)
        problems = list(islice(evidence.outcomes.problems(), _MOST_PROBLEMS))
        on_topic = _pages_on_topic(evidence) if evidence.is_focused else None
    chains = ((seed, ledger.urls.follow_redirects(seed)) for seed in run.seeds())
    totals = progress_of(ledger, seconds)
    return Summary(
        run.job,
        run.name,
        ending,
        fault,
        replace(totals, out_of_scope=totals.out_of_scope - blocked),
        ledger.urls.count_by_status(),
        problems,
        [seed_report(seed, chain[-1], warnings.get(seed)) for seed, chain in chains],
        str(run.log_path),
        str(report_path(run)),
        tally.unchanged,
        tally.failed_guesses,
        gaps.requisites if gaps else None,
        gaps.video if gaps else None,
        gaps.truncated if gaps else None,
        gaps.unreadable if gaps else 0,
        blocked,
        on_topic,
        incomplete,
    )


def _pages_on_topic(evidence: Evidence) -> int | None:
    from heritrix_py.crawl.reports.relevance import pages_over_time

    judged = pages_over_time(evidence)
    return sum(is_on_topic for _, is_on_topic in judged) if judged else None


def seed_report(seed: str, last: Entry, warning: str | None) -> SeedReport:
    url, status = last.candidate.url, last.status or 0
    reached = (
        last.state is State.CAPTURED and not last.redirect and status != 403 and not is_server_trouble(status)
    )
    problem = problem_of(last)
    if problem and not (warning and last.state is State.REJECTED):
        where = seed if url == seed else f"{seed} redirects to {url}"
        warning = f"{where}: {problem.rstrip('.')}."
    return SeedReport(seed, url, last.status, reached, warning)


def problem_of(entry: Entry) -> str | None:
    """Why a URL gave no page. One that a budget or a stop left unfetched has no problem of its own."""
    match entry.state:
        case State.FAILED if entry.status in (Status.HOST_GIVEN_UP, Status.ROBOTS_UNREACHABLE):
            return entry.rule
        case State.FAILED if entry.filename:
            return f"the server answers with {entry.problem}"
        case State.FAILED:
            return entry.problem
        case State.DISALLOWED:
            return f"it is disallowed by {entry.rule}"
        case State.REJECTED if entry.rule.startswith(RULE_PREFIX):
            return f'it is blocked ({entry.rule}); "heritrix-py block" lists the blocks'
        case State.REJECTED:
            return f"it is out of scope ({entry.rule})"
        case State.CAPTURED if entry.redirect:
            return "the redirects go round in a loop"
        case State.CAPTURED if (status := entry.status or 0) >= 400 or is_redirect(status):
            return f"the server answers with status {status}"
    return None
