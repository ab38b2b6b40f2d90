"""Patch runs. One starts from a copy of the last run's frontier, and queues again what that run lacks."""

from collections.abc import Iterator
from contextlib import closing

from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.control.desk import Action, Desk
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import Frontier
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.reports.truncations import truncated_urls
from heritrix_py.crawl.rescoping import was_dropped
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import is_gone


def prepare_patch(earlier: Run, run: Run) -> None:
    """Give a new run the earlier one's frontier and exclusions, and mark it as a patch."""
    with closing(Frontier(earlier.frontier_path)) as frontier:
        frontier.copy_for_new_run(run.frontier_path)
    with (
        closing(Desk(earlier.control_path, read_only=True)) as before,
        closing(Desk(run.control_path)) as desk,
    ):
        if patterns := before.exclusions():
            desk.place(Action.EXCLUDE, patterns)
    run.mark_as_patch_of(earlier)


def queue_what_is_lacking(run: Run, ledger: Ledger, scope: Scope) -> None:
    """Queue each lacking URL that today's scope accepts, by its old path. Only a first sitting does so."""
    if run.patch_of is None or ledger.frontier.fact("patch_queued") is not None:
        return
    queued = 0
    for entry in _lacking(run, ledger):
        if (decision := scope.decide(entry.candidate)).accepted:
            ledger.queue_again(entry, decision.rule)
            queued += 1
    ledger.frontier.set_fact("patch_queued", queued)


def _lacking(run: Run, ledger: Ledger) -> Iterator[Entry]:
    yield from filter(_is_worth_another_try, ledger.urls.without_success())
    for url in truncated_urls(run):
        if (entry := ledger.urls.get(url)) and entry.state is State.CAPTURED:
            yield entry


def _is_worth_another_try(entry: Entry) -> bool:
    last_hop = entry.candidate.last_hop
    if last_hop == Hop.PREREQUISITE:
        return False
    if entry.state in (State.REJECTED, State.DISALLOWED):
        return was_dropped(entry) or (last_hop == Hop.EMBED and not entry.rule.startswith("same-as:"))
    # Nothing linked to a guess, so its 404 leaves no hole.
    is_guess = last_hop in (Hop.GUESS, Hop.INFERRED)
    return not (is_guess and is_gone(entry.status))
