"""`heritrix-py explain`: why a URL was or wasn't fetched."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, printable

if TYPE_CHECKING:
    from heritrix_py.crawl.explaining.values import Explanation, Finding


@click.command()
@click.argument("url")
@click.option("--job", metavar="NAME", help="Look only at this job's runs.")
@click.option("--profile", metavar="NAME|FILE", help="Say what these settings would do.")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Say what this change would do.")
@collection_option
@json_option
def explain(
    url: str,
    collection_dir: Path,
    job: str | None,
    profile: str | None,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Say why a URL was or wasn't fetched.

    It names the scope rule or robots.txt line, the path from a seed, and what to change. It makes no
    request, and works while a crawl runs.

    \b
    Example:
      heritrix-py explain https://example.org/blog/ --set scope.kind=host
    """
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.explaining import forecast
    from heritrix_py.crawl.seeds import seed_from_text

    url = seed_from_text(url)
    # Settings can be tried before any crawl, but a folder that was named must be a collection.
    source = click.get_current_context().get_parameter_source("collection_dir")
    is_needed = collection_dir.exists() or job is not None or source is not click.core.ParameterSource.DEFAULT
    collection = Collection.open(collection_dir) if is_needed else None
    explanation = forecast.explain(collection, url, job, profile, overrides)
    if as_json:
        print_json(dataclasses.asdict(explanation))
    else:
        click.echo(printable("\n".join(_lines(explanation))))


def _lines(explanation: "Explanation") -> list[str]:
    where = f'Run {explanation.run} of job "{explanation.job}"' if explanation.run else "So far"
    lines = [explanation.url, "", *_finding_lines(where, explanation.recorded)]
    if explanation.path:
        lines += ["", "Path from the seed:"]
    for step in explanation.path:
        lines.append(f"  {step.hop:<12} {step.url}" + (f"  ({step.context})" if step.context else ""))
    if since := explanation.since:
        lines += ["", *_finding_lines(f"The job's last run, {since.run}", since.recorded)]
    if explanation.forecast:
        premise = (
            "If a seed linked to it" if explanation.run and not explanation.path else "With these settings"
        )
        lines += ["", *_finding_lines(premise, explanation.forecast)]
    return lines


def _finding_lines(heading: str, finding: "Finding") -> list[str]:
    rule = "" if finding.rule == finding.reason else finding.rule
    details = {"Why": finding.reason, "Rule": rule, "To get it": finding.advice}
    return [
        f"{heading}: {finding.fate.replace('-', ' ')}",
        *(f"  {label + ':':<12} {text}" for label, text in details.items() if text),
    ]
