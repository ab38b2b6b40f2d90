"""`heritrix-py crawl`: capture sites into a collection."""

from pathlib import Path
from typing import Any

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_options import crawl_options, dry_run_option
from heritrix_py.commands.crawl_plan import plan_crawl, rehearse
from heritrix_py.commands.crawl_running import require_whole, run_crawl, suggest_more
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import say


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@crawl_options
@dry_run_option
@collection_option
@json_option
def crawl(collection_dir: Path, urls: tuple[str, ...], dry_run: bool, as_json: bool, **options: Any) -> None:
    """Capture sites into WARC files.

    By default this takes what lies under each URL's folder, with everything that those pages need,
    obeying robots.txt. Ctrl-C stops it, and the same command resumes it.

    \b
    Examples:
      heritrix-py crawl https://example.org/docs/ --max-pages 100
      heritrix-py crawl --seeds sites.xlsx --profile mine.toml --job weekly
      heritrix-py crawl --job weekly
    """
    plan = plan_crawl(collection_dir, urls, **options)
    if dry_run:
        rehearse(plan, as_json)
        return
    summary = run_crawl(plan, as_json)
    if not as_json:
        suggest_more(plan, summary)
        if summary.totals.pages or not all(seed.problem for seed in summary.seeds):
            say(f"To make it searchable: {command_line('index', collection_dir)}")
    require_whole(summary)
