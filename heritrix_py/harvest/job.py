"""One harvest: which run serves it, and the steps from that run's end to files, manifests and history."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.updating import Progress, update_captures
from heritrix_py.crawl.completeness import Incompleteness, incompleteness_of
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.jobs import Run, runs_of
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.seeds import SeedList, SeedRow
from heritrix_py.harvest.criteria import Criteria, Field
from heritrix_py.harvest.delivery import Change, Delivery, deliver
from heritrix_py.harvest.early import deliver_early
from heritrix_py.harvest.fetched import RunReader
from heritrix_py.harvest.findings import Findings, Miss, Outcome
from heritrix_py.harvest.folder import Folder
from heritrix_py.harvest.formats import Body
from heritrix_py.harvest.gathering import Gatherer
from heritrix_py.harvest.history import History, history_name, history_path, read_history, write_history
from heritrix_py.harvest.manifest import JSONL, MANIFESTS, write_manifests, write_so_far
from heritrix_py.harvest.walking import Walk
from heritrix_py.storage.files import new_file

Stages = Callable[[str, str], Progress]
"""Given a stage's label and unit, gives the function to call with how much is done, and of how much."""


@dataclass(frozen=True, slots=True)
class Result:
    """What a harvest gave, for each seed row and for each document."""

    run: Run
    rows: list[tuple[SeedRow, Findings]]
    delivery: Delivery
    incomplete: Incompleteness | None

    def outcomes(self) -> dict[Outcome, int]:
        counts = Counter(findings.outcome for _, findings in self.rows)
        return {outcome: counts[outcome] for outcome in Outcome}

    def changes(self) -> dict[Change, int]:
        counts = Counter(change for _, change in self.delivery.documents)
        return {change: counts[change] for change in Change}

    def empty_fields(self, fields: Iterable[Field]) -> list[Field]:
        """Those whose selector gave no text for any document, if there is a document."""
        finds = [find for _, findings in self.rows for find in findings.finds]
        return [each for each in fields if finds and not any(find.fields.get(each.name) for find in finds)]

    def rows_short_of(self, expected: int) -> list[SeedRow]:
        return [row for row, findings in self.rows if len(findings.finds) < expected]


@dataclass(frozen=True, slots=True)
class Harvest:
    """All that the user asked for. Its methods are to be called under `lock`."""

    collection: Collection
    job: str
    seeds: SeedList
    profile: Profile
    criteria: Criteria
    fields: tuple[Field, ...]
    folder: Path
    with_requisites: bool = True
    _bodies: dict[str, Body] = field(default_factory=dict, init=False)

    def lock(self) -> AbstractContextManager[None]:
        """Be the only harvest into this folder."""
        return self.collection.lock(f"harvest-{history_name(self.collection, self.folder)}", wait=False)

    def guide(self) -> Guide:
        return self._walk().guide()

    def crawl_profile(self) -> Profile:
        """A hop limit counts pages, and the last page's documents lie one hop further. Scripts go unread."""
        profile, hops = self.profile, self.profile.scope.max_hops
        scope = replace(profile.scope, max_hops=None if hops is None else hops + 1)
        return replace(profile, scope=scope, discovery=replace(profile.discovery, scripts=False))

    def undelivered_run(self) -> Run | None:
        """The run that this same harvest finished crawling, if it was stopped before it had saved all."""
        delivered = read_history(self._history_path).run
        run = self._last_run()
        if run is None or delivered == f"{run.job}/{run.name}":
            return None
        if run.frontier_damage(thorough=True) or not run.is_finished():
            return None
        is_same = self._began() == (self._criteria_digest, history_name(self.collection, self.folder))
        return run if is_same and set(self.seeds.urls) <= set(run.seeds()) else None

    def lacks_history(self) -> bool:
        """Whether the folder holds a harvest of which the collection knows nothing."""
        return (self.folder / JSONL).exists() and not self._history_path.exists()

    def may_resume(self) -> bool:
        """A run that chose its links by other criteria cannot be carried on."""
        return self._last_run() is None or self._began()[0] == self._criteria_digest

    def note_beginning(self) -> None:
        """Record what the job's latest run is for. It must exist, so that this is never said of another."""
        with new_file(self._known_run().harvest_path, replace=True) as file:
            file.write(f"{self._criteria_digest} {history_name(self.collection, self.folder)}\n".encode())

    def deliver(self, stages: Stages) -> Result:
        """Derive files and manifests from the latest run, whose WARCs must be in the capture index."""
        run, history = self._known_run(), read_history(self._history_path)
        with self._gathered(history, stages) as (findings, folder):
            saving = stages("Saving", "documents")
            delivery = deliver(findings, history.records, folder, self._criteria_digest, saving)
        rows = self._rows(findings)
        write_manifests(self.folder, rows, delivery, [each.name for each in self.fields])
        # Last of all: until this is written, the same command delivers the same run again.
        write_history(self._history_path, History(run=f"{run.job}/{run.name}", records=delivery.records))
        return Result(run, rows, delivery, incompleteness_of(run))

    def deliver_early(self, stages: Stages) -> int:
        """Save the new documents of the latest run, which is unfinished. Returns how many it has so far."""
        history = read_history(self._history_path)
        update_captures(self.collection, stages("Indexing", "bytes"), outside=False)
        with self._gathered(history, stages) as (findings, folder):
            saving = stages("Saving", "documents")
            delivery = deliver_early(findings, history.records, folder, self._criteria_digest, saving)
        if delivery.saved:
            write_history(self._history_path, History(run=history.run, records=delivery.records))
            write_so_far(self.folder, self._rows(findings), delivery, [each.name for each in self.fields])
        return len(delivery.saved)

    @contextmanager
    def _gathered(self, history: History, stages: Stages) -> Iterator[tuple[dict[str, Findings], Folder]]:
        """What the latest run has for each seed, and the folder to save it into."""
        progress, seeds, findings = stages("Reading", "seeds"), self.seeds.urls, {}
        with closing(CaptureIndex(self.collection)) as captures:
            with FrontierView(self._known_run().frontier_path) as frontier:
                reader, hops = RunReader(frontier, captures, self.profile), self.profile.scope.max_hops
                gatherer = Gatherer(reader, self._walk(), self.fields, hops, self._bodies)
                for done, seed in enumerate(seeds, 1):
                    findings[seed] = gatherer.gather(seed)
                    progress(done, len(seeds))
            names = [*MANIFESTS, *(record.current.file for record in history.records)]
            yield findings, Folder(self.folder, captures, names)

    def _rows(self, findings: dict[str, Findings]) -> list[tuple[SeedRow, Findings]]:
        return [(row, findings[row.url] if row.url else _without_seed(row)) for row in self.seeds.rows]

    def _walk(self) -> Walk:
        return Walk.from_seeds(self.criteria, self.seeds.urls, self.with_requisites)

    @property
    def _history_path(self) -> Path:
        return history_path(self.collection, self.folder)

    @property
    def _criteria_digest(self) -> str:
        scope = self.profile.scope
        reach = (self.criteria, scope.max_hops, scope.offsite, scope.exclude)
        return hashlib.sha256(ascii(reach).encode()).hexdigest()[:16]

    def _last_run(self) -> Run | None:
        return next(iter(runs_of(self.collection, self.job, latest=1)), None)

    def _known_run(self) -> Run:
        return runs_of(self.collection, self.job, latest=1)[0]

    def _began(self) -> tuple[str, str]:
        """The criteria and the folder that the latest run was for."""
        path = self._known_run().harvest_path
        criteria, _, folder = (path.read_text("utf-8").strip() if path.exists() else "").partition(" ")
        return criteria, folder


def _without_seed(row: SeedRow) -> Findings:
    return Findings(unread=[Miss(row.text, "", row.problem)])
