"""What a block leaves in sight, though whoever made it may have meant that too."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from heritrix_py.archive.blocks import Block, BlockKind, BlockList
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.web.surt import LAST_CHARACTER, surt_key

_MOST_SEARCHED = 1000


class OtherCopy(NamedTuple):
    """A URL that is still shown. Without the `digest` of a blocked payload, it only has the blocked path."""

    url: str
    digest: str


def other_copies(collection: Collection, block: Block) -> list[OtherCopy]:
    """The URLs with a payload that the block hides, and then a blocked page's URL with other parameters."""
    own = BlockList([block])
    with closing(CaptureIndex(collection)) as shown, closing(CaptureIndex(collection, True)) as every:
        hidden = filter(None, map(every.get, shown.blocked_ids()))
        found = shown.sharing_payloads(c.id for c in hidden if own.covering(c.key, c.timestamp, c.digest))
        if block.kind is BlockKind.URL:
            path, _, query = surt_key(block.value).partition("?")
            wanted = set(filter(None, query.split("&")))
            keys = KeyRange(f"{path}?", f"{path}?{LAST_CHARACTER}").during(*block.period)
            for capture in islice(shown.within(keys), _MOST_SEARCHED):
                if wanted <= set(capture.key.partition("?")[2].split("&")):
                    found.setdefault(capture.url, "")
    return sorted((OtherCopy(*each) for each in found.items()), key=lambda copy: (not copy.digest, copy.url))
