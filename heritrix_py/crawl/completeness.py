"""Whether a run that has nothing more to do holds what it should, and if not, whether it stays open."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TypedDict

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.jobs import Run, each_run
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.outages import Stall
from heritrix_py.crawl.statuses import Status, is_unavailable
from heritrix_py.errors import HeritrixError

MOST_CONTINUATIONS = 2
_LONGEST_OPEN = 12 * 3600.0
"""A scheduled job must go on to its next run, though one of its sites is gone for good."""
_MOST_EXAMPLES = 10


@dataclass(frozen=True, slots=True)
class Incompleteness:
    """Why a run is incomplete."""

    cause: str
    """A sentence without its full stop."""
    lacking: int
    """The known URLs that it should hold and does not. What only they link to is unknown."""
    examples: list[str]
    is_resumable: bool
    """Whether the same command continues the run. If not, a patch fetches what it lacks."""


class _History(TypedDict):
    since: float
    continuations: int
    """Sittings in a row in which the host gave no page."""


def assess(run: Run, ledger: Ledger, stalled: list[Stall], continuations: int) -> Incompleteness | None:
    """Record and return what a run lacks. It stays open for so many `continuations` without progress."""
    frontier = ledger.frontier
    before: dict[str, _History] = frontier.fact("stalled_hosts", {})
    histories = {each.parked.host: _history(before.get(each.parked.host), each) for each in stalled}
    frontier.set_fact("stalled_hosts", histories)
    written_off = _written_off_by_previous(run) if stalled else set()
    is_resumable = any(
        history["continuations"] < continuations
        and time.time() - history["since"] < _LONGEST_OPEN
        and (stall.has_answered or host not in written_off)
        for stall, (host, history) in zip(stalled, histories.items(), strict=True)
    )
    failed = list(lacking_urls(run, ledger))
    if not stalled and not failed:
        return None
    urls = [entry.candidate.url for entry in failed[:_MOST_EXAMPLES]]
    if stalled:
        queued = zip(range(_MOST_EXAMPLES), ledger.urls.unfinished(), strict=False)
        urls = [*(entry.candidate.url for _, entry in queued), *urls][:_MOST_EXAMPLES]
    cause = _cause_of_stall(stalled) if stalled else _cause_of_failures(failed)
    lacking = len(failed) + (ledger.counts[State.QUEUED] if stalled else 0)
    found = Incompleteness(cause, lacking, urls, is_resumable)
    frontier.set_fact("incomplete", asdict(found))
    return found


def incompleteness_of(run: Run) -> Incompleteness | None:
    """What a run lacked when it last ended, unless it has been continued since."""
    with FrontierView(run.frontier_path) as frontier:
        fact = frontier.fact("incomplete")
    return Incompleteness(**fact) if fact else None


def lacking_urls(run: Run, ledger: Ledger) -> Iterator[Entry]:
    """The URLs that the run's own sites could not give just then. A 404 or a 500 is a site's real answer."""
    is_broad = ledger.profile.scope.kind == "any"
    seeds = set()
    for entry in ledger.urls.unavailable():
        candidate = entry.candidate
        is_own = ledger.hosts.queue_of(candidate.url).host.is_seed or not (is_broad or candidate.is_requisite)
        if is_own and candidate.is_named:
            if candidate.stands_for_seed:
                seeds.add(candidate.url)
            yield entry
    yield from (entry for entry in _lost_seeds(run, ledger) if entry.candidate.url not in seeds)


def unreached_seeds(run: Run, ledger: Ledger) -> list[Entry]:
    """The seeds, after their redirects, whose robots.txt could not be had."""
    return [last for last in _seeds(run, ledger) if last.status == Status.ROBOTS_UNREACHABLE]


def _seeds(run: Run, ledger: Ledger) -> list[Entry]:
    chains = filter(None, map(ledger.urls.follow_redirects, run.seeds()))
    return list({chain[-1].candidate.url: chain[-1] for chain in chains}.values())


def _lost_seeds(run: Run, ledger: Ledger) -> Iterator[Entry]:
    """A list may hold seeds that are mistyped, private or dead. One is lacking if it is known to work."""
    seeds = _seeds(run, ledger)
    failed = [last for last in seeds if last.status in (Status.ROBOTS_UNREACHABLE, 403)]
    known = _captured_by_previous(run, [entry.candidate.url for entry in failed]) if failed else set()
    for entry in failed:
        robots = ledger.urls.get(f"{ledger.hosts.queue_of(entry.candidate.url).origin}/robots.txt")
        is_down = robots is not None and is_unavailable(robots.status or 0)
        if is_down or entry.candidate.url in known or len(failed) == len(seeds):
            yield entry


def _history(before: _History | None, stall: Stall) -> _History:
    if before is None or stall.has_answered:
        return _History(since=time.time(), continuations=0)
    return _History(since=before["since"], continuations=before["continuations"] + stall.was_tried)


def _previous(run: Run) -> Run | None:
    return next(
        (each for each in each_run(run.collection, run.job, newest_first=True) if each.name < run.name), None
    )


def _written_off_by_previous(run: Run) -> set[str]:
    if previous := _previous(run):
        with suppress(HeritrixError), FrontierView(previous.frontier_path) as frontier:
            return set(frontier.fact("stalled_hosts", {})) if frontier.fact("finished") else set()
    return set()


def _captured_by_previous(run: Run, urls: list[str]) -> set[str]:
    if previous := _previous(run):
        with suppress(HeritrixError), FrontierView(previous.frontier_path) as frontier:
            entries = filter(None, map(frontier.urls.get, urls if frontier.is_made else []))
            return {entry.candidate.url for entry in entries if entry.status == 200 and not entry.problem}
    return set()


def _cause_of_stall(stalled: list[Stall]) -> str:
    first = stalled[0].parked
    others = f"; {len(stalled):,} hosts are in trouble in all" if len(stalled) > 1 else ""
    return f"{first.host} {first.reason}{others}"


def _cause_of_failures(failed: list[Entry]) -> str:
    first = failed[0]
    why = first.problem or (first.rule if first.state is State.FAILED else f"status {first.status}")
    what = (
        first.candidate.url if len(failed) == 1 else f"{len(failed):,} URLs, such as {first.candidate.url},"
    )
    return f"{what} could not be captured ({why.rstrip('.')})"
