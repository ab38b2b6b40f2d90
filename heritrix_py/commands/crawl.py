"""`heritrix-py crawl`: capture sites into a collection."""

from pathlib import Path
from typing import Any

import click

from heritrix_py.commands.crawl_options import crawl_options, dry_run_option
from heritrix_py.commands.crawl_running import run_crawl
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.seed_options import print_seeds, read_seeds


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@collection_option
@crawl_options
@dry_run_option
@json_option
def crawl(collection_dir: Path, urls: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Capture sites into WARC files.

    By default this takes what lies under each URL's folder, with everything that those pages need,
    obeying robots.txt. Ctrl-C stops it, and the same command resumes it.

    \b
    Example:
      heritrix-py crawl https://example.org/docs/ --max-pages 100
    """
    if dry_run:
        print_seeds(read_seeds(urls, options["seed_files"], options["selection"]), options["as_json"])
    else:
        run_crawl(collection_dir, urls, **options)
