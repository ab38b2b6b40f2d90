"""Jobs and their runs: their names, their folders, and what a run keeps of its seeds and settings."""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from heritrix_py.archive.collection import Collection
from heritrix_py.command_lines import command_line
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.errors import BadInput
from heritrix_py.storage.database import DatabaseDamaged
from heritrix_py.storage.files import write_text
from heritrix_py.web.timestamps import now, parse_timestamp, to_timestamp
from heritrix_py.web.urls import split

_JOB_NAME = re.compile(r"\w(?:[\w.-]{0,58}[\w-])?")
_RUN_NAME = re.compile(r"[0-9]{14}")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Run:
    """One crawl of a job. It is named by the time at which it began."""

    collection: Collection
    job: str
    name: str

    @property
    def folder(self) -> Path:
        return self.collection.crawls_dir / self.job / self.name

    @property
    def warcs_dir(self) -> Path:
        return self.collection.warcs_dir

    @property
    def frontier_path(self) -> Path:
        return self.folder / "frontier.sqlite"

    @property
    def log_path(self) -> Path:
        return self.folder / "crawl.log"

    @property
    def profile_path(self) -> Path:
        return self.folder / "profile.toml"

    @property
    def seeds_path(self) -> Path:
        return self.folder / "seeds.txt"

    @property
    def control_path(self) -> Path:
        return self.folder / "control.sqlite"

    @property
    def workers_path(self) -> Path:
        """Exists while other processes may be at work on the run."""
        return self.folder / "workers.json"

    @property
    def harvest_path(self) -> Path:
        """Exists if a harvest chose the run's links, and says which."""
        return self.folder / "harvest.txt"

    @property
    def cookies_path(self) -> Path:
        """In the collection's state, because a run's folder gets passed around."""
        return self.collection.state_dir / "cookies" / f"{self.job}-{self.name}.sqlite"

    @property
    def patch_of(self) -> str | None:
        """For a patch run, the name of the run that it mends."""
        return next(iter(_lines(self.folder / "patch-of.txt")), None)

    def command(self, name: str, *arguments: str) -> str:
        """A command on this run's job, for the user to paste."""
        return command_line(name, self.collection.root, *arguments, "--job", self.job)

    def patched_run(self) -> "Run | None":
        name = self.patch_of
        return Run(self.collection, self.job, name) if name else None

    def mark_as_patch_of(self, earlier: "Run") -> None:
        write_text(self.folder / "patch-of.txt", f"{earlier.name}\n")

    def withheld_settings(self) -> list[str]:
        """The names of the secret settings that the run had, and that its saved profile lacks."""
        return _lines(self.folder / "withheld.txt")

    def contact(self) -> str:
        """The operator's contact in the saved profile."""
        return str(tomllib.loads(self.profile_path.read_text("utf-8")).get("operator", {}).get("contact", ""))

    def seeds(self) -> list[str]:
        return self.seeds_path.read_text("utf-8").split() if self.seeds_path.exists() else []

    def is_finished(self) -> bool:
        if not self.frontier_path.exists():
            return False
        with FrontierView(self.frontier_path) as frontier:
            return bool(frontier.fact("finished"))

    def is_over(self) -> bool:
        """Whether the run will never be resumed: it is finished, or its frontier is damaged."""
        try:
            return self.is_finished()
        except DatabaseDamaged:
            return True

    def frontier_damage(self, thorough: bool = False) -> DatabaseDamaged | None:
        """What is wrong with the frontier's file. Only a `thorough` look reads all of it."""
        try:
            self.is_finished()
            if thorough and self.frontier_path.exists():
                with FrontierView(self.frontier_path) as frontier:
                    frontier.connection.check_integrity(quick=True)
        except DatabaseDamaged as damage:
            return damage
        return None

    def save(self, seeds: Sequence[str], profile_toml: str, withheld: Sequence[str] = ()) -> None:
        """Keep the seeds and the resolved profile. The seeds come last: with them, the run exists."""
        if withheld:
            write_text(self.folder / "withheld.txt", "\n".join([*withheld, ""]))
        write_text(self.profile_path, profile_toml)
        self.save_seeds(seeds)

    def save_seeds(self, seeds: Sequence[str]) -> None:
        write_text(self.seeds_path, "\n".join([*seeds, ""]))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines() if path.exists() else []


def check_job_name(name: str) -> str:
    """A job's name becomes a folder and part of file names, on any system."""
    if not _JOB_NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name) or len(name.encode()) > 150:
        raise BadInput(
            f'"{name}" cannot name a job. Use up to 60 letters, digits, dots, dashes or underscores.'
        )
    return name


def job_name_for(seeds: Sequence[str]) -> str:
    """A readable name that is the same for the same seeds in any order, and differs for other seeds."""
    ordered = sorted(set(seeds))
    first = split(ordered[0])
    words = re.sub(r"[^a-z0-9.]+", "-", f"{first.authority}{first.path}".lower())[:48].strip("-.")
    if ordered == [f"https://{words}/"] and not _WINDOWS_DEVICE.fullmatch(words):
        return words
    mark = hashlib.sha256("\n".join(ordered).encode()).hexdigest()[:6]
    name = f"{words or 'crawl'}-{mark}"
    return f"site-{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def each_run(collection: Collection, job: str, *, newest_first: bool) -> Iterator[Run]:
    """A watch makes thousands of runs, so a run's folder is looked into only when its turn comes."""
    folder = collection.crawls_dir / job
    try:
        names = sorted(os.listdir(folder), reverse=newest_first)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    for name in filter(_RUN_NAME.fullmatch, names):
        if os.path.exists(f"{folder}/{name}/seeds.txt"):  # noqa: PTH110
            yield Run(collection, job, name)


def runs_of(collection: Collection, job: str, latest: int | None = None) -> list[Run]:
    """A job's runs, or so many of the `latest`, the oldest first."""
    return list(islice(each_run(collection, job, newest_first=True), latest))[::-1]


def run_named(collection: Collection, job: str, name: str) -> Run | None:
    run = Run(collection, job, name)
    return run if _RUN_NAME.fullmatch(name) and run.seeds_path.exists() else None


def latest_runs(collection: Collection) -> list[Run]:
    """The latest run of each job that has one, in the order of the jobs' names."""
    names = sorted(path.name for path in collection.crawls_dir.glob("*"))
    return [run for name in names for run in runs_of(collection, name, latest=1)]


def job_names(collection: Collection) -> list[str]:
    """The jobs that have a run."""
    return [run.job for run in latest_runs(collection)]


def known_runs(collection: Collection, job: str) -> list[Run]:
    """The runs of a job that the user named. Raises `BadInput` if there is no such job."""
    if runs := runs_of(collection, check_job_name(job)):
        return runs
    names = job_names(collection)
    # A name that was made from the seeds is easier to begin than to spell out.
    close = [name for name in names if job.lower() in name.lower()] or get_close_matches(job, names, 1)
    if len(close) == 1:
        advice = f'Did you mean "{close[0]}"?'
    elif names:
        advice = f"To list the jobs: {command_line('status', collection.root)}"
    else:
        advice = "A job begins with a crawl of some URLs."
    raise BadInput(f'There is no job "{job}" in {collection.root}. {advice}')


def next_run(collection: Collection, job: str) -> Run:
    """A new run, whose name sorts after the earlier ones even if the clock was set back."""
    earliest = [
        parse_timestamp(run.name) + timedelta(seconds=1) for run in runs_of(collection, job, latest=1)
    ]
    return Run(collection, job, to_timestamp(max([now(), *earliest])))
