"""`heritrix-py watch`: recrawl a job, and tell people what changed."""

import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heritrix_py.commands.crawl_options import crawl_options, overrides_for
from heritrix_py.commands.crawl_running import crawl_with_progress
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from heritrix_py.commands.seed_options import read_seeds
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.crawl.guide import Guide
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.seeds import Selection
    from heritrix_py.watch.delivering import Courier, Dispatch
    from heritrix_py.watch.noticing import News
    from heritrix_py.watch.watcher import Schedule, Watcher

_FILE = click.Path(dir_okay=False, path_type=Path)
_OUTBOX_SECONDS = 2.0
_MOST_WARNINGS = 10


@click.command(short_help="Recrawl on a schedule, and send notices of what changed.")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--every", metavar="DURATION", help="The time between visits, as 15m or 1d.  [default: 1h]")
@click.option("--once", is_flag=True, help="Visit once and end, as for cron.")
@click.option(
    "--notify",
    multiple=True,
    metavar="APPRISE_URL",
    envvar="HERITRIX_PY_NOTIFY",
    show_envvar=True,
    help="Send every notice here. May be repeated.",
)
@click.option("--subscriptions", type=_FILE, metavar="FILE", help="Who gets which notices, and when.")
@click.option(
    "--base-url",
    default="http://localhost:8080/",
    show_default=True,
    metavar="URL",
    help='Where readers reach "heritrix-py serve", for the links in notices.',
)
@click.option("--feed", type=_FILE, metavar="FILE", help="Write this job's Atom feed here too.")
@click.option(
    "--max-rest",
    default="1d",
    show_default=True,
    metavar="DURATION",
    help="The longest that a page which seldom changes is left out. With 0, none ever is.",
)
@collection_option
@crawl_options
@json_option
def watch(
    collection_dir: Path,
    every: str | None,
    once: bool,
    notify: tuple[str, ...],
    subscriptions: Path | None,
    base_url: str,
    feed: Path | None,
    max_rest: str,
    new: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Crawl again and again, and send a notice for each page that is new, changed or gone.

    The first run is a quiet baseline. Notices wait in an outbox until their receivers take them.
    The profile is "watch" unless you name another.

    \b
    Examples:
      heritrix-py watch https://example.org/recalls/ --every 6h --notify jsons://example.org/hook
      heritrix-py watch --job example.org --once --subscriptions readers.toml
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.watch.changes.rules import Rules
    from heritrix_py.watch.watcher import watching

    schedule, base_url = _schedule(every, once, max_rest), _checked_base_url(base_url)
    courier = _courier(notify, subscriptions, base_url)
    job, seeds, settings = _job(collection_dir, **options)
    if settings.uses_browser:
        warn("Pages are compared as the server sends them, so a change that only scripts show may be missed.")
    _check_feed_file(feed)
    collection = Collection.create(collection_dir)
    with watching(collection, job, Rules.of_profile(settings), courier, schedule) as watcher:
        session = _Session(watcher, seeds, settings, base_url, feed, new, as_json)
        if schedule.every is not None:
            session.repeat(schedule.every)
        elif not session.visit():
            raise click.exceptions.Exit(1)


@dataclass(slots=True)
class _Session:
    """A watcher, with what the terminal is told of its work."""

    watcher: "Watcher"
    seeds: list[str]
    settings: "Profile"
    base_url: str
    feed: Path | None
    new: bool
    as_json: bool
    is_fruitless: bool = False

    def repeat(self, every: float) -> None:
        """Visit for ever. A visit that fails must not end the watch, as nobody may be there to restart it."""
        while True:
            began = time.time()
            try:
                self.visit()
            except (HeritrixError, OSError) as error:
                warn(str(error))
            say(f"The next visit is at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(began + every))}.")
            while began <= time.time() < began + every:
                time.sleep(max(min(_OUTBOX_SECONDS, began + every - time.time()), 0))
                if sent := self._deliver(patient=True).sent:
                    say(f"Sent {counted(sent, 'notice')}.")

    def visit(self) -> bool:
        """Whether all went well. The outbox is emptied even if the crawl fails."""
        try:
            news = self.watcher.visit(self._crawl)
        finally:
            dispatch = self._deliver()
        self._print(news, dispatch)
        self.watcher.write_feed(self.base_url, self.feed)
        self._index()
        return not (self.is_fruitless or dispatch.problems)

    def _crawl(self, guide: "Guide") -> None:
        from heritrix_py.crawl.summary import Ending

        new, self.new, watcher = self.new, False, self.watcher
        summary = crawl_with_progress(
            watcher.collection, watcher.job, self.seeds, self.settings, new, guide=guide
        )
        if summary.ending is Ending.INTERRUPTED:
            raise click.Abort
        if summary.ending is Ending.FAULT:
            raise HeritrixError(f"The crawl had to stop: {summary.fault}. Mend that, and it is resumed.")
        _warn_of([seed.problem for seed in summary.seeds if seed.problem])
        self.is_fruitless = summary.is_fruitless

    def _deliver(self, patient: bool = False) -> "Dispatch":
        dispatch = self.watcher.deliver(patient)
        _warn_of(dispatch.problems)
        return dispatch

    def _index(self) -> None:
        """The indexer lies above this package, so it is reached as a command."""
        for point in entry_points(group="heritrix_py.commands", name="index"):
            with redirect_stdout(sys.stderr):
                click.get_current_context().invoke(point.load(), collection_dir=self.watcher.collection.root)
            return

    def _print(self, news: "News", dispatch: "Dispatch") -> None:
        _warn_of(news.warnings)
        job = self.watcher.job
        if self.as_json:
            notices = [asdict(each) | {"replay": each.replay_link(self.base_url)} for each in news.notices]
            figures = {"resting": news.resting, "sent": dispatch.sent, "waiting": dispatch.waiting}
            print_json({"job": job, "baseline": news.is_baseline, "notices": notices, **figures})
            return
        for notice in news.notices:
            click.echo(printable(f"{notice.kind:<8} {notice.url}\n         {notice.text}"))
        parts = [counted(len(news.notices), "notice"), f"{dispatch.sent:,} sent"]
        parts += [f"{dispatch.waiting:,} waiting in the outbox"] if dispatch.waiting else []
        parts += [f"{counted(news.resting, 'page')} left to rest"] if news.resting else []
        baseline = " This run is the baseline for the next." if news.is_baseline else ""
        click.echo(printable(f"{job}: {', '.join(parts)}.{baseline}"))


def _warn_of(problems: Sequence[str]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        warn(problem)
    if len(problems) > _MOST_WARNINGS:
        warn(f"There are {len(problems) - _MOST_WARNINGS:,} more like these.")


def _schedule(every: str | None, once: bool, max_rest: str) -> "Schedule":
    from heritrix_py.crawl.profile.quantities import parse_duration
    from heritrix_py.watch.watcher import Schedule

    if once and every is not None:
        raise BadInput("Give --every or --once, not both.")
    seconds, rest = parse_duration("1h" if every is None else every), parse_duration(max_rest)
    if seconds is None or seconds < 1:
        raise BadInput(f'--every takes a second or more, such as 30m, 6h or 1d, and not "{every}".')
    if rest is None:
        raise BadInput(f'--max-rest takes a duration, such as 12h, 1w or 0, and not "{max_rest}".')
    return Schedule(None if once else seconds, rest)


def _checked_base_url(text: str) -> str:
    from heritrix_py.web.urls import from_user

    if any(mark in text for mark in "?#@"):
        raise BadInput(
            '--base-url takes an address with no "?", "#" or login, as https://example.org/archive/.'
        )
    return from_user(text)


def _check_feed_file(path: Path | None) -> None:
    if path and path.is_file():
        with path.open("rb") as file:
            start = file.read(200)
        if start and b"www.w3.org/2005/Atom" not in start:
            raise BadInput(f"{path} exists and is not a feed. Give --feed another name.")


def _courier(notify: tuple[str, ...], path: Path | None, base_url: str) -> "Courier":
    from heritrix_py.watch.delivering import Courier
    from heritrix_py.watch.subscription_files import load_subscriptions
    from heritrix_py.watch.subscriptions import Subscription

    everything = [Subscription("--notify", notify)] if notify else []
    return Courier([*everything, *(load_subscriptions(path) if path else [])], base_url)


def _job(
    collection_dir: Path,
    urls: Sequence[str],
    seed_files: Sequence[str],
    selection: "Selection | None",
    profile: str | None,
    overrides: Sequence[str],
    job: str | None,
    patch: bool,
    **shortcuts: Any,
) -> tuple[str, list[str], "Profile"]:
    """The job's name, seeds and settings. With only `--job`, they are those of its last full run."""
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.precautions import require_secrets
    from heritrix_py.crawl.jobs import check_job_name, job_name_for, known_runs
    from heritrix_py.crawl.profile import load_profile

    if patch:
        raise BadInput('A watch makes whole runs. To mend one, use "heritrix-py crawl --patch".')
    model = None
    if job is not None and not urls and not seed_files:
        runs = known_runs(Collection.open(collection_dir), job)
        model = next((run for run in reversed(runs) if not run.patch_of), runs[-1])
        urls, profile = model.seeds(), profile or str(model.profile_path)
    seeds = read_seeds(urls, seed_files, selection).urls
    settings = load_profile(profile or "watch", [*overrides, *overrides_for(**shortcuts)])
    if model:
        require_secrets(model, settings)
    return job_name_for(seeds) if job is None else check_job_name(job), seeds, settings
