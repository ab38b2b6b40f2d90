"""`heritrix-py watch`: recrawl a job, and tell people what changed."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heritrix_py.commands.crawl_options import crawl_options, overrides_for
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.seed_options import read_seeds
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.seeds import Selection
    from heritrix_py.watch.delivering import Courier
    from heritrix_py.watch.watcher import Schedule

_FILE = click.Path(dir_okay=False, path_type=Path)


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
    from heritrix_py.commands.watch_running import Session
    from heritrix_py.watch.changes.rules import Rules
    from heritrix_py.watch.watcher import watching

    schedule, base_url = _schedule(every, once, max_rest), _checked_base_url(base_url)
    courier = _courier(notify, subscriptions, base_url)
    job, seeds, settings = _job(collection_dir, **options)
    _check_feed_file(feed)
    collection = Collection.create(collection_dir)
    with watching(collection, job, Rules.of_profile(settings), courier, schedule) as watcher:
        session = Session(watcher, seeds, settings, base_url, feed, new, as_json)
        if schedule.every is not None:
            session.repeat(schedule.every, has_receivers=bool(notify or subscriptions))
        elif not session.visit():
            raise click.exceptions.Exit(1)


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
