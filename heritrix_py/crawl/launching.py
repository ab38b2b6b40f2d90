"""From seeds and settings to an engine that is ready: the job's lock, and the run to start or resume."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.updating import Progress, update_captures
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.control.cookie_keeping import CookieKeeper
from heritrix_py.crawl.control.desk import Action, Desk
from heritrix_py.crawl.control.patching import prepare_patch
from heritrix_py.crawl.control.precautions import proxy_warning, require_secrets, secret_settings
from heritrix_py.crawl.control.presence import be_present
from heritrix_py.crawl.control.steering import SteeredScope
from heritrix_py.crawl.engine import Engine
from heritrix_py.crawl.expected_warcs import take_inventory
from heritrix_py.crawl.frontier.store import Frontier
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.jobs import Run, each_run, next_run
from heritrix_py.crawl.login.sites import LoginSites
from heritrix_py.crawl.profile import Profile, profile_to_toml
from heritrix_py.crawl.profile.writing import changed_keys
from heritrix_py.crawl.recovery import seal_warcs
from heritrix_py.crawl.work.worker import Assignment, Worker
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.storage.files import make_folder
from heritrix_py.storage.locks import LockBusy
from heritrix_py.web.urls import split

if TYPE_CHECKING:
    from heritrix_py.crawl.remote.pool import RemotePool


@dataclass(frozen=True, slots=True)
class Launch:
    """A run that is ready to be crawled."""

    engine: Engine
    run: Run
    is_resumed: bool
    changed_settings: list[str]
    """The keys that have other values than when the run was last crawled."""
    is_paused: bool
    warnings: list[str]
    """What the update of the capture index could not read."""


def update_index(
    collection: Collection, outside: bool = False, progress: Progress | None = None
) -> list[str]:
    """Bring the capture index and the fixity records up to date, and say what is lost or unreadable."""
    report = update_captures(collection, progress, outside)
    return [*map(str, report.damage), *report.warnings, *take_inventory(collection, progress)]


@contextmanager
def launch(
    collection: Collection,
    job: str,
    seeds: Sequence[str],
    profile: Profile,
    new: bool,
    patch: bool = False,
    guide: Guide | None = None,
    warn: Callable[[str], None] = lambda _: None,
    update: Callable[[Collection, bool], list[str]] = update_index,
) -> Iterator[Launch]:
    """Hold a job, and resume its unfinished run or begin the next. A resumed run gains any new seeds.

    `warn` hears of doubtful settings, and (perhaps on another thread) of workers lost, refused or awaited.
    `update` may wrap `update_index`, which takes minutes after a large crawl was interrupted.
    """
    if profile.workers.are_remote and profile.uses_browser:
        raise BadInput("A crawl with a browser runs in one process. Leave out --workers and --cluster.")
    guide = guide or Guide()
    topic = None
    if profile.topic.is_given:
        from heritrix_py.crawl.topic.description import describe

        topic = describe(profile.topic)
    logins = LoginSites(profile)
    with _only_writer(collection, job):
        last = next(each_run(collection, job, newest_first=True), None)
        damage = last.frontier_damage(thorough=patch or not (new or last.is_over())) if last else None
        if damage and patch:
            raise damage
        if damage:
            warn(
                f"{damage.path} is damaged ({damage.detail}). That run is passed over; its captures are kept."
            )
        is_resumed = last is not None and not (new or damage or last.is_finished())
        patched = _run_to_patch(job, last, is_resumed) if patch else None
        if last and (is_resumed or patched):
            require_secrets(last, profile)
        if last and last.workers_path.exists():
            from heritrix_py.crawl.remote.horizon import outlast_workers

            outlast_workers(last, warn)
        if last and not is_resumed:
            seal_warcs(last)
            CookieKeeper(last.cookies_path).discard()
        run = last if last and is_resumed else next_run(collection, job)
        seeds = list(dict.fromkeys([*(patched or run).seeds(), *seeds]))
        scope = SteeredScope(profile, seeds, job_rule=guide.rule, logins=logins)
        for warning in filter(None, [logins.warning(seeds), proxy_warning(profile, seeds)]):
            warn(warning)
        _require_examples_in_reach(profile, scope)
        # A recrawl can refer only to the captures that the index knows.
        outside = any(each.recrawl.outside_originals for each in (profile, *profile.hosts.values()))
        warnings = update(collection, outside) if outside or any(run.warcs_dir.glob("*")) else []
        seed_origins = frozenset(split(url).origin for url in [*seeds, *profile.topic.example_urls])
        patch_of = patched.name if patched else run.patch_of
        assignment = Assignment(
            profile,
            seed_origins,
            job,
            run.name,
            run.warcs_dir,
            run.folder,
            collection.root,
            patch_of,
            guide.choose_links,
        )
        with (
            closing(Worker(assignment)) as worker,
            _remote_pool(run, assignment, worker, warn) as remote,
            _attend(run) as desk,
        ):
            settings = profile_to_toml(profile)
            changed = changed_keys(run.profile_path.read_text("utf-8"), settings) if is_resumed else []
            make_folder(run.warcs_dir)
            if patched:
                prepare_patch(patched, run)
            run.save(seeds, settings, secret_settings(profile))
            engine = Engine(run, profile, scope, worker, topic, remote, guide.continuations)
            yield Launch(engine, run, is_resumed, changed, desk.is_paused(), warnings)


@contextmanager
def _remote_pool(
    run: Run, assignment: Assignment, worker: Worker, warn: Callable[[str], None]
) -> Iterator["RemotePool | None"]:
    """Workers in other processes, if the profile asks for any. They are vetted before the run is made."""
    if not assignment.profile.workers.are_remote:
        yield None
        return
    from heritrix_py.crawl.remote.pool import RemotePool, open_posts

    with (
        open_posts(assignment, warn) as posts,
        closing(RemotePool(run, assignment, posts, worker.fetcher, warn)) as pool,
    ):
        pool.start()
        yield pool


def _require_examples_in_reach(profile: Profile, scope: SteeredScope) -> None:
    for url in profile.topic.example_urls:
        if not (decision := scope.decide(Candidate.from_seed(url))).accepted:
            raise BadInput(
                f"The example {url} may not be fetched ({decision.rule}). "
                "Save the page and give the file, or lift that rule."
            )


def _run_to_patch(job: str, last: Run | None, is_resumed: bool) -> Run | None:
    """The run that a new patch starts from; None when an unfinished patch is resumed instead."""
    if last is None:
        raise BadInput(f'The job "{job}" has no run to patch. Crawl it first, without --patch.')
    if is_resumed and last.patch_of:
        return None
    if not last.is_finished():
        raise BadInput(f'Run {last.name} of job "{job}" is unfinished. Resume it first, without --patch.')
    return last


@contextmanager
def _attend(run: Run) -> Iterator[Desk]:
    """Make a run's databases before anyone can look at them, and show that it is being crawled."""
    make_folder(run.folder)
    Frontier(run.frontier_path).close()
    with closing(Desk(run.control_path)) as desk:
        for order in desk.pending():
            if order.action is Action.STOP:
                desk.answer(order.id, "The crawl had already stopped.")
        with be_present(run):
            yield desk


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
