"""The `trend` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json
from indexer.commands.search import TakesExclusions

if TYPE_CHECKING:
    from indexer.results import Period


@click.command(cls=TakesExclusions)
@click.argument("queries", metavar="QUERY...", nargs=-1, required=True)
@click.option("--any", "any_word", is_flag=True, help="Count pages that have any of a query's words.")
@click.option(
    "--by", type=click.Choice(["month", "year"]), default="month", show_default=True, help="The period."
)
@collection_option
@json_option
def trend(
    queries: tuple[str, ...], any_word: bool, by: "Period", collection_dir: Path, as_json: bool
) -> None:
    """Chart how common some words were over time.

    For each month or year, it gives the share of the pages captured then that match. Each argument is one
    query, as for "search".

    \b
    Examples:
      heritrix-py trend ferry bridge --by year
      heritrix-py trend '"spring tide" site:example.org'
    """
    from indexer.commands.caveats import warn_if_behind
    from indexer.commands.charts import trend_charts
    from indexer.searching.searcher import Searcher

    with Searcher(collection_dir) as searcher:
        trends = searcher.trend(*(query.strip() for query in queries), any_word=any_word, by=by)
    warn_if_behind(collection_dir)
    if as_json:
        print_json({"trends": [one.as_json() for one in trends]})
    else:
        click.echo(trend_charts(trends))
