"""`heritrix-py block`: take captures out of sight, and bring them back."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import counted, print_json, printable, say
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.archive.blocks import Block


@click.command(short_help="Take a URL, prefix, site or payload out of sight.")
@click.argument("url", required=False)
@click.option("--prefix", metavar="URL", help="Block every URL that starts like this.")
@click.option("--site", metavar="HOST", help="Block a host and its subdomains.")
@click.option("--digest", metavar="DIGEST", help="Block a payload, at whatever URL.")
@click.option("--from", "first", metavar="TIMESTAMP", help="Only captures from this time on.")
@click.option("--to", "last", metavar="TIMESTAMP", help="Only captures up to this time, itself included.")
@click.option("--reason", default="", metavar="TEXT", help="Why. It is recorded, and never shown to readers.")
@click.option("--undo", type=int, metavar="NUMBER", help="Lift the block with this number.")
@collection_option
@json_option
def block(
    first: str | None,
    last: str | None,
    reason: str,
    undo: int | None,
    collection_dir: Path,
    as_json: bool,
    **targets: str | None,
) -> None:
    """Take captures out of replay, search, exports and later crawls, at once. The WARCs are left alone.

    With nothing to block, this lists the blocks, lifted ones too. A URL that ends in * is a prefix.

    \b
    Examples:
      heritrix-py block https://example.org/people/ --reason "Request of 2 May"
      heritrix-py block --site example.org --from 2019 --to 2020
      heritrix-py block --undo 2
    """
    from heritrix_py.archive.blocks import BlockKind, add_block, lift_block, read_blocks
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection

    chosen = {BlockKind(kind): value for kind, value in targets.items() if value is not None}
    if len(chosen) + (undo is not None) > 1 or ((first or last) and not chosen):
        raise BadInput("Give exactly one of URL, --prefix, --site, --digest and --undo.")
    collection = Collection.open(collection_dir)
    if undo is not None:
        blocks = [lift_block(collection, undo, reason)]
    elif chosen:
        kind, value = chosen.popitem()
        kind = BlockKind.PREFIX if kind is BlockKind.URL and value.endswith("*") else kind
        blocks = [add_block(collection, kind, value, reason, first, last)]
    else:
        blocks = read_blocks(collection)
    hidden = len(CaptureIndex(collection).blocked_ids())
    if as_json:
        print_json({"blocks": [dataclasses.asdict(entry) for entry in blocks], "captures_hidden": hidden})
        return
    for entry in blocks:
        click.echo(printable(_describe(entry)))
    say(f"In all, blocks now hide {counted(hidden, 'capture')}." if blocks else "Nothing is blocked.")


def _describe(block: "Block") -> str:
    period = (f" from {block.first}" if block.first else "") + (f" to {block.last}" if block.last else "")
    lines = [
        f"{block.number}. {block.kind} {block.value}{period}",
        f"   blocked {block.added}  {block.reason}",
    ]
    if block.lifted:
        lines.append(f"   lifted  {block.lifted}  {block.lifted_reason}")
    return "\n".join(line.rstrip() for line in lines)
