"""What the runs' frontiers say that the WARCs hold, and fixity records for the files that have none."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.inventory import Inventory
from heritrix_py.archive.updating import Progress
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.locks import LockBusy

if TYPE_CHECKING:
    from heritrix_py.crawl.jobs import Run

_MOST_NAMED = 3


@dataclass(slots=True)
class Accounts:
    """By a WARC's name: how many of its bytes a frontier accounts for, and whose frontier that is."""

    sizes: dict[str, int] = field(default_factory=dict)
    runs: "dict[str, Run]" = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Of the frontiers that could not be read."""


def read_accounts(collection: Collection) -> Accounts:
    from heritrix_py.crawl.frontier.store import FrontierView
    from heritrix_py.crawl.jobs import job_names, runs_of

    accounts = Accounts()
    for run in (run for job in job_names(collection) for run in runs_of(collection, job)):
        if not run.frontier_path.exists():
            continue
        try:
            with FrontierView(run.frontier_path) as frontier:
                sizes = frontier.accounted()
        except HeritrixError as error:
            accounts.problems.append(str(error))
            continue
        # A patch's frontier also names the files of the run that it mends.
        for name in sizes.keys() - accounts.sizes.keys():
            accounts.sizes[name], accounts.runs[name] = sizes[name], run
    return accounts


def take_inventory(collection: Collection, progress: Progress | None = None) -> list[str]:
    """Record the files that have no fixity record, and warn of those that are missing or short.

    Only the files without a record are read, so this is quick after a collection's first use.
    """
    inventory = Inventory(collection, {})
    lacking = set(inventory.lacking())
    if inventory.without_record():
        # Another process may be at the same work, which can take hours.
        with suppress(LockBusy), collection.lock("fixity", wait=False):
            inventory = Inventory(collection, read_accounts(collection).sizes, progress)
            lacking |= {each.name for each in inventory.check(inventory.without_record()) if not each.is_open}
    if not lacking:
        return sorted(inventory.warnings)
    names = sorted(lacking)
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    warning = (
        f"Captures are lost. Missing or short in {collection.warcs_dir}:"
        f" {', '.join(names[:_MOST_NAMED])}{more}."
        ' "heritrix-py verify" says what to do.'
    )
    return [*sorted(inventory.warnings), warning]
