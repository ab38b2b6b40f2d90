"""From seeds and settings to an engine that is ready: the job's lock, and the run to start or resume."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.locks import LockBusy
from heritrix_py.crawl.engine import Engine
from heritrix_py.crawl.jobs import Run, next_run, runs_of
from heritrix_py.crawl.profile import Profile, profile_to_toml
from heritrix_py.crawl.recovery import seal_warcs
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.work.worker import Assignment, Worker
from heritrix_py.errors import HeritrixError
from heritrix_py.web.urls import host_of


@dataclass(frozen=True, slots=True)
class Launch:
    """A run that is ready to be crawled."""

    engine: Engine
    run: Run
    is_resumed: bool
    has_new_settings: bool
    """The run is resumed under other settings than it last had."""


@contextmanager
def launch(
    collection: Collection, job: str, seeds: Sequence[str], profile: Profile, new: bool
) -> Iterator[Launch]:
    """Hold a job, and resume its unfinished run or begin the next. A resumed run gains any new seeds."""
    with _only_writer(collection, job):
        last = next(reversed(runs_of(collection, job)), None)
        is_resumed = last is not None and not new and not last.is_finished()
        if last and new:
            seal_warcs(last)
        run = last if last and is_resumed else next_run(collection, job)
        seeds = list(dict.fromkeys([*run.seeds(), *seeds]))
        scope = Scope(profile, seeds)
        seed_hosts = frozenset(map(host_of, seeds))
        assignment = Assignment(profile, seed_hosts, job, run.name, run.warcs_dir, run.folder)
        with closing(Worker(assignment)) as worker:
            settings = profile_to_toml(profile)
            has_new_settings = is_resumed and run.profile_path.read_text("utf-8") != settings
            run.warcs_dir.mkdir(exist_ok=True)
            run.save(seeds, settings)
            yield Launch(Engine(run, profile, scope, worker), run, is_resumed, has_new_settings)


@contextmanager
def _only_writer(collection: Collection, job: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(collection.lock(f"job-{job}", wait=False))
        except LockBusy:
            raise HeritrixError(
                f'The job "{job}" is being crawled by another process. Wait, or name another with --job.'
            ) from None
        yield
