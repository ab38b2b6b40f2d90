"""`heritrix-py harvest`: save the documents that a list of pages link to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heritrix_py.commands.crawl_help import with_own_profile
from heritrix_py.commands.crawl_options import crawl_options, dry_run_option
from heritrix_py.commands.crawl_plan import Plan, plan_crawl, rehearse
from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import counted, print_json
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.harvest.job import Harvest

_CRITERIA = ("keep", "keep_text", "keep_type", "follow", "within", "links_only", "check_all_links")
_CRAWL_OPTIONS = (
    *("seed_files", "selection", "overrides"),
    *("delay", "connections", "max_pages", "max_hops", "no_offsite", "browser"),
)


@with_own_profile("harvest", refused="--example")
@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option(
    "--keep", multiple=True, metavar="REGEX", help="Save documents whose link or final address matches."
)
@click.option("--keep-text", multiple=True, metavar="REGEX", help="Save only those whose link says this.")
@click.option("--keep-type", multiple=True, metavar="TYPE", help="Save only this type, as pdf or image/*.")
@click.option(
    "--follow", multiple=True, metavar="REGEX", help="Walk through the pages whose address matches."
)
@click.option(
    "--within", metavar="SELECTOR", help="Take documents only from this part of a page (CSS or XPath)."
)
@click.option("--links-only", is_flag=True, help="Don't request other links to see where they lead.")
@click.option("--check-all-links", is_flag=True, help="Request every link, even one unlike a download.")
@click.option("--no-requisites", is_flag=True, help="Leave out the pages' images, styles and scripts.")
@click.option("--field", multiple=True, metavar="NAME=SELECTOR", help="A manifest column from the page.")
@click.option("--link-field", multiple=True, metavar="NAME=SELECTOR", help="A column from around the link.")
@click.option(
    "--expect",
    type=whole_number(0),
    default=0,
    metavar="N",
    help="Exit 1 if a seed gives fewer documents.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for files and manifest.",
)
@collection_option
@crawl_options
@dry_run_option
@json_option
def harvest(urls: tuple[str, ...], dry_run: bool, as_json: bool, expect: int, **options: Any) -> None:
    """Save the documents that pages link to, with a manifest.

    Every seed gets an outcome, and all that is fetched goes into the collection. The same command resumes
    a harvest that was stopped, and later reports new, changed and vanished documents.

    \b
    Example:
      heritrix-py harvest --seeds medicines.xlsx --keep 'assessment-report.*\\.pdf' -o reports/
    """
    if options["examples"]:
        raise BadInput(
            "A harvest chooses documents by --keep and --keep-text, not by --example. "
            'For a topic, use "heritrix-py crawl --example".'
        )
    if dry_run:
        _rehearse(urls, options, as_json)
        return
    from heritrix_py.commands.harvest_display import print_result, result_as_json, say_what_next
    from heritrix_py.commands.harvest_running import run_harvest
    from heritrix_py.harvest.findings import Outcome

    plan = _plan(urls, options)
    result = run_harvest(plan, options["new"], options["patch"], as_json)
    if as_json:
        print_json(result_as_json(result, plan.folder, expect))
    else:
        print_result(result, plan.folder)
        say_what_next(result, options["collection_dir"])
    if short := result.rows_short_of(expect):
        raise HeritrixError(
            f"{counted(len(short), 'seed')} gave fewer than {counted(expect, 'document')} (--expect), "
            f"such as {short[0].url or short[0].place}. The manifest says why."
        )
    outcomes = result.outcomes()
    if not outcomes[Outcome.FOUND] and not outcomes[Outcome.NONE_MATCHED]:
        raise HeritrixError("Every seed failed or was refused. The manifest says why.")
    if result.incomplete:
        raise HeritrixError("The harvest is incomplete. The manifest says what it lacks.")


def _plan(urls: Sequence[str], options: dict[str, Any]) -> "Harvest":
    """Check all the input, and only then make the collection and the folder."""
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.jobs import check_job_name
    from heritrix_py.harvest.criteria import Criteria, read_fields
    from heritrix_py.harvest.job import Harvest
    from heritrix_py.harvest.manifest import check_folder

    criteria = Criteria(*(options[name] for name in _CRITERIA))
    fields = read_fields(options["field"], options["link_field"])
    if (folder := options["output"]) is None:
        raise BadInput("Name the folder for the documents with -o, as in -o reports/.")
    crawl, job = _crawl_plan(urls, options), options["job"]
    job = check_job_name(f"{crawl.job[-52:].lstrip('.-')}-harvest" if job is None else job)
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    collection, with_requisites = Collection.create(crawl.collection_dir), not options["no_requisites"]
    return Harvest(collection, job, crawl.seeds, crawl.settings, criteria, fields, folder, with_requisites)


def _crawl_plan(urls: Sequence[str], options: dict[str, Any]) -> Plan:
    if options["job"] and not urls and not options["seed_files"]:
        raise BadInput("A job does not keep its seeds' rows. Give the URLs or --seeds again.")
    given = {name: options[name] for name in _CRAWL_OPTIONS}
    return plan_crawl(options["collection_dir"], urls, profile=options["profile"] or "harvest", **given)


def _rehearse(urls: Sequence[str], options: dict[str, Any], as_json: bool) -> None:
    """The seeds can be looked at before the documents have been chosen."""
    from heritrix_py.harvest.criteria import Criteria, read_fields

    if any(options[name] for name in _CRITERIA):
        Criteria(*(options[name] for name in _CRITERIA))
    read_fields(options["field"], options["link_field"])
    rehearse(_crawl_plan(urls, options), as_json)
