"""Gives a run an order from outside its process, and waits to hear whether it was taken."""

import re
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from heritrix_py.crawl.control.desk import Action, Desk
from heritrix_py.crawl.control.presence import is_running
from heritrix_py.crawl.jobs import Run
from heritrix_py.errors import BadInput, HeritrixError

_PATIENCE = 30.0
_POLL = 0.05


@dataclass(frozen=True, slots=True)
class Receipt:
    """What came of an order. One that was not taken stays on file until the crawl reads it."""

    job: str
    run: str
    action: Action
    taken: bool
    message: str


def give_order(run: Run, action: Action, arguments: Sequence[str] = ()) -> Receipt:
    """Raises `HeritrixError` if the order can never be carried out. Seeds must be normalised URLs."""
    if action is Action.EXCLUDE:
        for pattern in arguments:
            _check_pattern(pattern)
    _refuse_if_finished(run)
    if action is Action.STOP and not is_running(run):
        raise HeritrixError(f'The job "{run.job}" is not running, so there is nothing to stop.')
    with closing(Desk(run.control_path)) as desk:
        number = desk.place(action, arguments)
        until = time.monotonic() + _PATIENCE
        while (is_there := is_running(run)) and not desk.answer_to(number) and time.monotonic() < until:
            time.sleep(_POLL)
        answer = desk.answer_to(number)
    if answer:
        # The job is free again by the time that a script goes on to its next command.
        while action is Action.STOP and is_running(run) and time.monotonic() < until:
            time.sleep(_POLL)
        return Receipt(run.job, run.name, action, True, answer)
    _refuse_if_finished(run)
    if is_there:
        message = "The crawl has not answered yet. The order is on file, and holds once the crawl reads it."
    elif action is Action.STOP:
        message = "The crawl had already stopped."
    else:
        message = f"The job is not running. The order holds once you resume it: {run.command('crawl')}"
    return Receipt(run.job, run.name, action, False, message)


def _refuse_if_finished(run: Run) -> None:
    if run.is_finished():
        raise HeritrixError(f'Run {run.name} of job "{run.job}" has finished, and takes no more orders.')


def _check_pattern(pattern: str) -> None:
    try:
        matches_all = re.search(pattern, "") is not None
    except (re.error, OverflowError, RecursionError) as error:
        raise BadInput(f'"{pattern}" is not a regular expression ({error}; `.*` matches anything).') from None
    if matches_all:
        raise BadInput(f'"{pattern}" matches even an empty URL. To end the crawl, use "control stop".')
    if not pattern.isprintable():
        raise BadInput("The pattern holds a control character or a line break, which no URL does.")
