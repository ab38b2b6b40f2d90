"""`heritrix-py block`: take captures out of sight, and bring them back."""

import dataclasses
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option, whole_number
from heritrix_py.commands.output import counted, print_json, printable, say, warn
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.blocks import Block, BlockKind
    from heritrix_py.archive.collection import Collection
    from heritrix_py.archive.other_copies import OtherCopy

_MOST_LISTED = 20
_ONE_OF = "Give exactly one of URL, --prefix, --site, --digest and --undo."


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
      heritrix-py block https://example.org/people/ann.html --reason "Request of 2 May"
      heritrix-py block --prefix https://example.org/people/
      heritrix-py block --site example.org --from 2019 --to 2020
      heritrix-py block --undo 2
    """
    from heritrix_py.archive.blocks import add_block, lift_block, read_blocks
    from heritrix_py.archive.collection import Collection

    target = _target(targets)
    if (target and undo) or ((first or last) and not target) or (reason and not (target or undo)):
        raise BadInput(_ONE_OF)
    collection = Collection.open(collection_dir)
    hidden_before = _count_hidden(collection) if target else None
    if target:
        blocks = [add_block(collection, *target, reason, first, last)]
    elif undo:
        blocks = [lift_block(collection, undo, reason)]
    else:
        blocks = read_blocks(collection)
    if target or undo:
        _rewrite_feeds(collection)
    hidden = _count_hidden(collection)
    twin = _twin(blocks[0], read_blocks(collection)) if target or undo else None
    if hidden == hidden_before:
        cause = f"Block {twin.number} covers the same." if twin else "Is it spelt right?"
        warn(f"This block hides no further capture, though it holds for later ones. {cause}")
    elif undo and twin:
        warn(f"Block {twin.number} covers the same, and is still in force.")
    copies = _other_copies(collection, blocks[0]) if target else []
    if as_json:
        entries = [dataclasses.asdict(entry) for entry in blocks]
        print_json(
            {"blocks": entries, "captures_hidden": hidden, "other_copies": [c._asdict() for c in copies]}
        )
        return
    for entry in blocks:
        click.echo(printable(_describe(entry)))
    say(f"In all, blocks now hide {counted(hidden, 'capture')}." if blocks else "Nothing is blocked.")
    if target:
        if folder := _folder_left_in_sight(collection, blocks[0]):
            period = [*(["--from", first] if first else []), *(["--to", last] if last else [])]
            wider = command_line("block", collection_dir, "--prefix", folder, *period)
            say(f"The URLs below that one are still shown. To block them too: {wider}")
        _list_copies(copies)
        say(f"To lift it: {command_line('block', collection_dir, '--undo', str(blocks[0].number))}")
    if (target or undo) and (collection.index_dir / "text").is_dir():
        say(f"To rank pages by the links that are shown now: {command_line('index', collection_dir)}")


def _rewrite_feeds(collection: "Collection") -> None:
    from heritrix_py.watch.feed import rewrite_feeds

    try:
        rewrite_feeds(collection)
    except (HeritrixError, OSError) as error:
        warn(f"A watch's feed file keeps its old notices until the next visit. {error}")


def _other_copies(collection: "Collection", block: "Block") -> "list[OtherCopy]":
    from heritrix_py.archive.other_copies import other_copies

    return other_copies(collection, block)


def _list_copies(copies: "list[OtherCopy]") -> None:
    if copies:
        say(f"Still shown, and perhaps copies of what you blocked ({counted(len(copies), 'URL')}):")
    for copy in copies[:_MOST_LISTED]:
        why = f"the same payload, {copy.digest}" if copy.digest else "the same path"
        say(f"  {printable(copy.url)}  ({why})")
    if len(copies) > _MOST_LISTED:
        say(f"  and {len(copies) - _MOST_LISTED:,} more")


def _target(given: dict[str, str | None]) -> "tuple[BlockKind, str] | None":
    """What is to be blocked, if anything. A block stays on the list for good, so slips are refused."""
    from heritrix_py.archive.blocks import BlockKind

    chosen = [(BlockKind(kind), value) for kind, value in given.items() if value is not None]
    if len(chosen) > 1:
        raise BadInput(_ONE_OF)
    url = given["url"] or ""
    if url.isdigit():
        raise BadInput(f'"{url}" is not a web address. To lift block {url}, give --undo {url}.')
    if url == "list":
        raise BadInput('"list" is not a web address. To list the blocks, leave it out.')
    return (BlockKind.PREFIX, url) if url.endswith("*") else next(iter(chosen), None)


def _count_hidden(collection: "Collection") -> int:
    from heritrix_py.archive.captures import CaptureIndex

    with closing(CaptureIndex(collection)) as captures:
        return len(captures.blocked_ids())


def _twin(block: "Block", blocks: "list[Block]") -> "Block | None":
    """Another block in force, of the same thing and for all of this one's period."""
    start, end = block.period
    for each in blocks:
        is_alike = (each.kind, each.value) == (block.kind, block.value) and each.number != block.number
        if is_alike and not each.lifted and each.period[0] <= start and end <= each.period[1]:
            return each
    return None


def _folder_left_in_sight(collection: "Collection", block: "Block") -> str | None:
    """Whoever blocks a folder's address may mean all that is in the folder."""
    from heritrix_py.archive.blocks import BlockKind
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.web.surt import surt_key

    if block.kind is not BlockKind.URL or "?" in block.value:
        return None
    folder = block.value.removesuffix("/") + "/"
    with closing(CaptureIndex(collection)) as captures:
        return folder if captures.with_prefix(folder, 1, after_key=surt_key(folder)) else None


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
