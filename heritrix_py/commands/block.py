"""`heritrix-py block`: take captures out of sight, and bring them back."""

import dataclasses
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.archive.blocks import Block
    from heritrix_py.archive.collection import Collection


@click.command()
@click.argument("url", required=False)
@click.option("--prefix", metavar="URL", help="Block every URL that starts like this.")
@click.option("--site", metavar="HOST", help="Block a host and its subdomains.")
@click.option("--digest", metavar="DIGEST", help="Block a payload, at whatever URL.")
@click.option("--from", "first", metavar="TIMESTAMP", help="Only captures from this time on.")
@click.option("--to", "last", metavar="TIMESTAMP", help="Only captures up to this time, itself included.")
@click.option("--reason", default="", metavar="TEXT", help="Why. It is recorded, and never shown to readers.")
@click.option("--undo", type=whole_number(1), metavar="NUMBER", help="Lift the block with this number.")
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
    from heritrix_py.archive.collection import Collection

    chosen = {BlockKind(kind): value for kind, value in targets.items() if value is not None}
    if len(chosen) + (undo is not None) > 1 or ((first or last) and not chosen):
        raise BadInput("Give exactly one of URL, --prefix, --site, --digest and --undo.")
    if (url := chosen.get(BlockKind.URL, "")).isdigit():
        raise BadInput(f'"{url}" is not a web address. To lift block {url}, give --undo {url}.')
    collection = Collection.open(collection_dir)
    hidden_before = _count_hidden(collection)
    if undo is not None:
        blocks = [lift_block(collection, undo, reason)]
    elif chosen:
        kind, value = next(iter(chosen.items()))
        kind = BlockKind.PREFIX if kind is BlockKind.URL and value.endswith("*") else kind
        blocks = [add_block(collection, kind, value, reason, first, last)]
    else:
        blocks = read_blocks(collection)
    hidden = _count_hidden(collection)
    if chosen and hidden == hidden_before:
        warn("This block hides no further capture, though it holds for later ones. Is it spelt right?")
    elif undo is not None and (twins := _twins(blocks[0], read_blocks(collection))):
        warn(f"Block {twins[0].number} covers the same, and is still in force.")
    if as_json:
        print_json({"blocks": [dataclasses.asdict(entry) for entry in blocks], "captures_hidden": hidden})
        return
    for entry in blocks:
        click.echo(printable(_describe(entry)))
    say(f"In all, blocks now hide {counted(hidden, 'capture')}." if blocks else "Nothing is blocked.")
    if chosen:
        say(f"To lift it: {command_line('block', collection_dir, '--undo', str(blocks[0].number))}")


def _count_hidden(collection: "Collection") -> int:
    from heritrix_py.archive.captures import CaptureIndex

    with closing(CaptureIndex(collection)) as captures:
        return len(captures.blocked_ids())


def _twins(block: "Block", blocks: "list[Block]") -> "list[Block]":
    return [
        each for each in blocks if (each.kind, each.value) == (block.kind, block.value) and not each.lifted
    ]


def _when(timestamp: str) -> str:
    from heritrix_py.web.timestamps import parse_timestamp

    return f"{parse_timestamp(timestamp):%Y-%m-%d %H:%M} UTC"


def _describe(block: "Block") -> str:
    period = (f" from {block.first}" if block.first else "") + (f" to {block.last}" if block.last else "")
    lines = [
        f"{block.number}. {block.kind} {block.value}{period}",
        f"   blocked {_when(block.added)}  {block.reason}",
    ]
    if block.lifted:
        lines.append(f"   lifted  {_when(block.lifted)}  {block.lifted_reason}")
    return "\n".join(line.rstrip() for line in lines)
