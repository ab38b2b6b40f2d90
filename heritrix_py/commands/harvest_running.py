"""Carrying a harvest out, with its progress on stderr."""

import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click

from heritrix_py.archive.updating import Progress
from heritrix_py.commands.crawl_running import crawl_with_progress, index_with_progress, restore_report
from heritrix_py.commands.harvest_display import print_unfinished
from heritrix_py.commands.output import counted, say, warn, warn_of
from heritrix_py.commands.progress import ProgressLine
from heritrix_py.crawl.summary import Ending, Summary
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.harvest.early import now_and_then
from heritrix_py.harvest.job import Harvest, Result
from heritrix_py.harvest.manifest import SO_FAR


def run_harvest(plan: Harvest, new: bool, patch: bool, as_json: bool) -> Result:
    """Raises `click.Abort` after Ctrl-C, and `HeritrixError` if the harvest could not go on."""
    with plan.lock():
        if (run := plan.undelivered_run()) and not new:
            say(f'Run {run.name} of job "{run.job}" has been crawled. Saving its documents.')
            restore_report(run)
            warn_of(index_with_progress(plan.collection))
        else:
            if plan.lacks_history():
                warn(
                    f"{plan.folder} holds a harvest that the collection at {plan.collection.root} has no "
                    "record of, so every document counts as new. If you meant to repeat that harvest, "
                    "give its collection with -c."
                )
            _require_an_end(plan, _crawl(plan, new, patch), as_json)
        with _saving(plan) as line:
            result = plan.deliver(line.stage)
    for field in result.empty_fields(plan.fields):
        warn(f'The column "{field.name}" is empty: the selector "{field.selector}" found no text.')
    return result


def _crawl(plan: Harvest, new: bool, patch: bool) -> Summary:
    if not plan.may_resume():
        if patch:
            raise BadInput("The job's last run was for other documents. Harvest without --patch.")
        new = True
    _tell_the_cost(plan)
    with ExitStack() as saving:

        def begin() -> None:
            plan.note_beginning()
            saving.enter_context(now_and_then(_early_saver(plan)))

        seeds, profile = plan.seeds.urls, plan.crawl_profile()
        return crawl_with_progress(plan.collection, plan.job, seeds, profile, new, patch, plan.guide(), begin)


def _require_an_end(plan: Harvest, summary: Summary, as_json: bool) -> None:
    if summary.ending is Ending.FAULT:
        raise HeritrixError(
            f"The harvest had to stop: {summary.fault}. Fix that, then run the command again to resume."
        )
    if summary.ending is Ending.INTERRUPTED:
        say("Stopped. The same command resumes the harvest.")
        with _saving(plan) as line:
            count = plan.deliver_early(line.stage)
        say(_so_far(plan, count))
        raise click.Abort
    if summary.incomplete and summary.incomplete.is_resumable:
        with _saving(plan) as line:
            count = plan.deliver_early(line.stage)
        print_unfinished(summary, summary.incomplete, _so_far(plan, count), as_json)
        raise HeritrixError("The harvest is incomplete. Run the same command later to continue it.")
    if summary.ending not in (Ending.FINISHED, Ending.INCOMPLETE):
        warn(f"The crawl ended at a limit (limits.{summary.ending}), so documents may be missing.")


def _tell_the_cost(plan: Harvest) -> None:
    """The number of requests is not known until the pages have been read, but their price is."""
    minutes = round(plan.profile.politeness.min_delay * 1000 / 60)
    if minutes and not plan.criteria.links_only:
        say(
            "Links that may redirect to a document are requested too. Each 1,000 on one host add at least "
            f"{minutes:,} min. --links-only leaves them out, and --within narrows them."
        )


def _early_saver(plan: Harvest) -> Callable[[Progress], None]:
    told = 0

    def look(progress: Progress) -> None:
        nonlocal told
        if (count := plan.deliver_early(lambda label, unit: progress)) > told:
            told = count
            # In a terminal this is written over the crawl's progress line, and must cover it.
            say(
                _so_far(plan, count).ljust(
                    shutil.get_terminal_size().columns - 1 if sys.stderr.isatty() else 0
                )
            )

    return look


def _so_far(plan: Harvest, count: int) -> str:
    if not count:
        return "No new document has been fetched so far."
    return f"Saved {counted(count, 'new document')} so far. See {plan.folder / SO_FAR}."


@contextmanager
def _saving(plan: Harvest) -> Iterator[ProgressLine]:
    try:
        with ProgressLine() as line:
            yield line
    except (OSError, sqlite3.OperationalError) as error:
        raise HeritrixError(
            f"Could not finish saving into {plan.folder}: {error}. "
            "Mend that, and the same command goes on without fetching again."
        ) from None
