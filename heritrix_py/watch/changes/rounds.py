"""A job's runs as they are compared: each full run together with its patches."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.frontier.outcomes import Outcomes
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.jobs import Run, known_runs, latest_runs
from heritrix_py.crawl.statuses import is_gone
from heritrix_py.errors import BadInput
from heritrix_py.storage.database import DatabaseDamaged
from heritrix_py.web.urls import split

_Row = TypeVar("_Row")
_TIMESTAMP = re.compile(r"(?<=-)[0-9]{14}(?=-)")


@dataclass(frozen=True, slots=True)
class Round:
    """A run and the patch runs that mend it, the oldest first."""

    runs: tuple[Run, ...]
    damage: dict[str, DatabaseDamaged] = field(default_factory=dict, compare=False)
    """By run, what was found wrong with its frontier. Such a run still has its files, but lists no URL."""

    @property
    def name(self) -> str:
        return self.runs[0].name

    def files(self) -> set[str]:
        """The names of the WARCs that were written."""
        from heritrix_py.crawl.recovery import warcs_of

        names = {name for run in self.runs for name in self._ask(run, Outcomes.files)}
        return names | {path.name for run in self.runs if run.name in self.damage for path in warcs_of(run)}

    def urls(self, limit: int = -1) -> list[str]:
        """The URLs that were answered. A patch's frontier includes those of the run that it mends."""
        return self._ask(self.runs[-1], lambda outcomes: outcomes.answered(limit))

    def outages(self) -> dict[str, str | None]:
        """For each seed's site that was tried: why it gave no page, or None if it answered."""
        tried = self._ask(self.runs[-1], Outcomes.page_attempts)
        sites = {site_of(seed) for seed in self.runs[-1].seeds()}
        return {site: why for site, why in outages_among(tried).items() if site in sites}

    def _ask(self, run: Run, question: Callable[[Outcomes], list[_Row]]) -> list[_Row]:
        if not run.frontier_path.exists():
            return []
        try:
            with FrontierView(run.frontier_path) as frontier:
                return question(Outcomes(frontier.connection)) if frontier.is_made else []
        except DatabaseDamaged as damage:
            self.damage[run.name] = damage
            return []


class Writers:
    """Which of some rounds wrote a capture's WARC. Other jobs may share their URLs, and their runs' names.

    A watch comes to have thousands of rounds. A WARC is named after its run, so only that one is asked.
    """

    def __init__(self, rounds: list[Round]) -> None:
        self._rounds = rounds
        self._places = {run.name: place for place, each in enumerate(rounds) for run in each.runs}
        self._known: dict[str, int | None] = {}

    def place_of(self, capture: Capture) -> int | None:
        name = capture.source.name
        if name not in self._known:
            named = (self._places[run] for run in _TIMESTAMP.findall(name) if run in self._places)
            self._known[name] = next((place for place in named if name in self._rounds[place].files()), None)
        return self._known[name]


def site_of(url: str) -> str:
    return f"{url.partition('://')[0]}://{split(url).authority}/"


def has_answered(status: int) -> bool:
    """Whether a site gave a page, a redirect, or word that there is no such page."""
    return 200 <= status < 400 or is_gone(status)


def outages_among(attempts: Iterable[tuple[str, int, str | None]]) -> dict[str, str | None]:
    """From URLs with their statuses and problems: why each site gave no page, or None if it answered."""
    sites: dict[str, str | None] = {}
    for url, status, problem in attempts:
        if has_answered(status):
            sites[site_of(url)] = None
        else:
            why = f"it answers {status}" if status > 0 else problem or "it cannot be reached"
            sites.setdefault(site_of(url), why)
    return sites


def rounds_of(collection: Collection, job: str) -> list[Round]:
    """The oldest first. Raises BadInput if there is no such job."""
    groups: list[list[Run]] = []
    group_of: dict[str | None, list[Run]] = {}
    for run in known_runs(collection, job):
        group = group_of[run.name] = group_of.get(run.patch_of, [])
        if not group:
            groups.append(group)
        group.append(run)
    return [Round(tuple(group)) for group in groups]


def place_of(rounds: list[Round], run_name: str) -> int | None:
    """Which of the rounds has the run of this name."""
    return next((i for i, each in enumerate(rounds) if any(run.name == run_name for run in each.runs)), None)


def latest_job(collection: Collection) -> str:
    """The job whose last run began last."""
    last_runs = latest_runs(collection)
    if not last_runs:
        raise BadInput("This collection has no crawl jobs. To compare two dates, give --from and --to.")
    return max(last_runs, key=lambda run: (run.name, run.seeds_path.stat().st_mtime)).job
