"""The `search` command."""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import print_json, say

if TYPE_CHECKING:
    from indexer.results import Sort


class TakesExclusions(click.Command):
    """Lets `-word` reach the query instead of being read as a row of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        names = {name for option in options for name in option.opts}
        takes_value = {name for option in options if not option.is_flag for name in option.opts}
        shielded = [
            f" {arg}"
            if arg[:1] == "-" and arg[:2] != "--" and arg not in names and before not in takes_value
            else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, shielded)


@click.command(cls=TakesExclusions)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--any", "any_word", is_flag=True, help="Rank pages that have any of the words, not only all.")
@click.option(
    "--limit",
    type=whole_number(0),
    default=10,
    metavar="N",
    help="How many hits to show.  [default: 10]",
)
@click.option("--offset", type=whole_number(0), default=0, metavar="N", help="Skip the first N hits.")
@click.option(
    "--sort",
    type=click.Choice(["relevance", "newest", "oldest"]),
    default="relevance",
    show_default=True,
    help="The order of the hits.",
)
@click.option("--facets", is_flag=True, help="Also count the hits by site, type, language, year and month.")
@collection_option
@json_option
def search(
    words: tuple[str, ...],
    any_word: bool,
    limit: int,
    offset: int,
    sort: "Sort",
    facets: bool,
    collection_dir: Path,
    as_json: bool,
) -> None:
    """Search the text of a collection.

    A query has words, "exact phrases", "near words"~5, prefix*, AND, OR, NOT, -word and (brackets), and the
    fields title:, url:, site:, type:, lang:, linksto:, after: and before:. Case and accents do not count.

    \b
    Examples:
      heritrix-py search tide tables
      heritrix-py search ferry site:example.org after:2020 --sort oldest --facets
      heritrix-py search '"spring tide" (harbour OR quay) -ferry' --json
    """
    from indexer.commands.caveats import warn_if_behind
    from indexer.commands.charts import facet_charts
    from indexer.commands.hit_list import hit_list
    from indexer.searching.searcher import Searcher

    query = " ".join(word.strip() for word in words)
    with Searcher(collection_dir) as searcher:
        results = searcher.search(query, any_word, limit, offset, sort=sort)
    warn_if_behind(collection_dir)
    if as_json:
        print_json(results.as_json())
        return
    width = min(shutil.get_terminal_size((100, 24)).columns, 110)
    click.echo(hit_list(results, query, any_word, offset, width))
    if facets and results.total:
        click.echo("\n" + facet_charts(results))
    if results.hits and sys.stdout.isatty():
        say(f"To open them in a browser: {command_line('serve', collection_dir)}")
