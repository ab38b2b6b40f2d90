"""The options that every command shares."""

from pathlib import Path

import click

collection_option = click.option(
    "-c",
    "--collection",
    "collection_dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="collection",
    metavar="DIR",
    help="The collection's folder.  [default: ./collection]",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
