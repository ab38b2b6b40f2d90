"""`heritrix-py watch`: recrawl a job, and tell people what changed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heritrix_py.commands.crawl_help import with_own_profile
from heritrix_py.commands.crawl_options import crawl_options, dry_run_option
from heritrix_py.commands.crawl_plan import Plan, plan_crawl, rehearse
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, say, warn
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.watch.subscriptions import Subscription
    from heritrix_py.watch.watcher import Schedule

_FILE = click.Path(dir_okay=False, path_type=Path)


@with_own_profile("watch", refused="--patch")
@click.command()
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
    "--public-url",
    "--base-url",
    "base_url",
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
@dry_run_option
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
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Crawl again and again, and send a notice for each page that is new, changed or gone.

    The first run is a quiet baseline. Notices wait in an outbox until their receivers take them.

    \b
    Examples:
      heritrix-py watch https://example.org/recalls/ --every 6h --notify jsons://example.org/hook
      heritrix-py watch --job example.org --once --subscriptions readers.toml
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.commands.crawl_running import refuse_stopped_harvest
    from heritrix_py.commands.watch_running import Session
    from heritrix_py.watch.changes.rules import Rules
    from heritrix_py.watch.delivering import Courier
    from heritrix_py.watch.watcher import watching

    schedule, base_url = _schedule(every, once, max_rest), _checked_base_url(base_url)
    readers = _subscriptions(notify, subscriptions)
    courier = Courier(readers, base_url)
    plan = _plan(collection_dir, **options)
    _check_feed_file(feed)
    if dry_run:
        _rehearse(plan, readers, as_json)
        return
    collection = Collection.create(collection_dir)
    if not new:
        refuse_stopped_harvest(collection, plan.job)
    with watching(collection, plan.job, Rules.of_profile(plan.settings), courier, schedule) as watcher:
        session = Session(watcher, plan.seeds.urls, plan.settings, base_url, feed, new, as_json)
        if schedule.every is not None:
            session.repeat(schedule.every, has_receivers=bool(readers))
        elif not session.visit():
            raise click.exceptions.Exit(1)


def _schedule(every: str | None, once: bool, max_rest: str) -> "Schedule":
    from heritrix_py.crawl.profile.quantities import parse_duration
    from heritrix_py.watch.watcher import Schedule

    if once and every is not None:
        raise BadInput("Give --every or --once, not both.")
    for option, text in (("--every", every), ("--max-rest", max_rest)):
        if text and parse_duration(text) and not any(map(str.isalpha, text)):
            raise BadInput(f"{option} needs a unit, such as {text}m, {text}h or {text}d.")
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
            '--public-url takes an address with no "?", "#" or login, as https://example.org/archive/.'
        )
    return from_user(text)


def _check_feed_file(path: Path | None) -> None:
    if path and path.is_file():
        with path.open("rb") as file:
            start = file.read(200)
        if start and b"www.w3.org/2005/Atom" not in start:
            raise BadInput(f"{path} exists and is not a feed. Give --feed another name.")


def _subscriptions(notify: tuple[str, ...], path: Path | None) -> "list[Subscription]":
    from heritrix_py.watch.subscription_files import load_subscriptions
    from heritrix_py.watch.subscriptions import Subscription

    everything = [Subscription("--notify", notify)] if notify else []
    return [*everything, *(load_subscriptions(path) if path else [])]


def _rehearse(plan: Plan, subscriptions: "list[Subscription]", as_json: bool) -> None:
    """A misspelt site would leave its readers without notices for ever, and nothing would fail."""
    rehearse(plan, as_json)
    for each in subscriptions:
        say(f'"{each.name}" has {counted(len(each.receivers), "receiver")}. Nothing was sent.')
        for site in each.sites_without(plan.seeds.urls):
            warn(f'"{each.name}" asks for {site}, but no seed is on that site. Is it spelt right?')


def _plan(collection_dir: Path, profile: str | None, patch: bool, **options: Any) -> Plan:
    """With only `--job`, the seeds and settings are those of its last full run."""
    if patch:
        raise BadInput('A watch makes whole runs. To mend one, use "heritrix-py crawl --patch".')
    if options["urls"] or options["seed_files"]:
        profile = profile or "watch"
    return plan_crawl(collection_dir, profile=profile, new=True, **options)
