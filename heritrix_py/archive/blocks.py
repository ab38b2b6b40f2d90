"""Blocks: what the collection's keeper has taken out of sight. They live in `state/blocks.json`.

Crawls ask a `BlockList` what not to collect. What may be shown is for the `AccessPolicy` to say.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from pathlib import Path

from heritrix_py.archive.collection import Collection
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.storage.files import new_file
from heritrix_py.warc.digests import normalise_digest
from heritrix_py.web.normaliser import page_key
from heritrix_py.web.surt import LAST_CHARACTER, surt_host, surt_key, surt_starts
from heritrix_py.web.timestamps import now, pad_timestamp, to_timestamp
from heritrix_py.web.urls import from_user, host_of

FORMAT_VERSION = 1


class BlockKind(StrEnum):
    URL = "url"
    """One URL, in any spelling that has its `page_key`."""
    PREFIX = "prefix"
    SITE = "site"
    """A host on any port, with its subdomains."""
    DIGEST = "digest"
    """A payload, at whatever URL."""


@dataclass(frozen=True, slots=True)
class Block:
    """Hides captures made from `first` to `last`. Once `lifted`, it is only a record of what was done."""

    number: int
    kind: BlockKind
    value: str
    first: str | None
    last: str | None
    reason: str
    added: str
    lifted: str | None = None
    lifted_reason: str = ""

    def exact_keys(self) -> set[str]:
        """The keys that it covers one by one. A key is also covered if its `page_key` is."""
        if self.kind not in (BlockKind.URL, BlockKind.PREFIX):
            return set()
        key = surt_key(self.value)
        return {key} if self.has_query else {key, page_key(key)}

    def starts(self) -> list[str]:
        """What the other keys that it covers start with, if they `fit`."""
        if self.kind is BlockKind.SITE:
            return [surt_host(self.value) + mark for mark in "),:"]
        if self.has_query:
            key = surt_key(self.value.partition("?")[0])
            return [f"{each}?" for each in {key, page_key(key)}]
        return surt_starts(self.value) if self.kind is BlockKind.PREFIX else []

    def fits(self, key: str) -> bool:
        """Keys sort their parameters, so those of a prefix may stand anywhere among them."""
        if not self.has_query:
            return True
        *whole, begun = _parameters_of(self.value)
        found = key.partition("?")[2].split("&")
        return all(each in found for each in whole if each) and any(each.startswith(begun) for each in found)

    @property
    def has_query(self) -> bool:
        return self.kind is BlockKind.PREFIX and bool(self.value.partition("?")[2])

    @property
    def period(self) -> tuple[str, str]:
        """What the timestamps that it covers sort between."""
        return self.first or "", self.last or LAST_CHARACTER

    def applies_at(self, timestamp: str) -> bool:
        first, last = self.period
        return first <= timestamp <= last


@lru_cache(maxsize=1024)
def _parameters_of(url: str) -> tuple[str, ...]:
    """Each as a key spells it, in the URL's own order."""
    page, _, query = url.partition("?")
    return tuple(surt_key(f"{page}?{each}").partition("?")[2] for each in query.split("&"))


class BlockList:
    """The blocks in force, arranged so that a thousand cost hardly more than one."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = tuple(block for block in blocks if not block.lifted)
        self._exact: defaultdict[str, list[Block]] = defaultdict(list)
        self._starts: defaultdict[str, list[Block]] = defaultdict(list)
        for block in self.blocks:
            if block.kind is BlockKind.DIGEST:
                self._exact[block.value].append(block)
            for key in block.exact_keys():
                self._exact[key].append(block)
            for start in block.starts():
                self._starts[start].append(block)
        self._lengths = sorted({len(start) for start in self._starts})

    def covering(self, key: str, timestamp: str, digest: str = "") -> Block | None:
        """The block that hides a capture with this SURT key, time and payload digest."""
        for spelling in {key, page_key(key)}:
            groups = [self._exact.get(spelling, ()), self._exact.get(digest, ())]
            groups += [self._starts.get(spelling[:length], ()) for length in self._lengths]
            for block in chain(*groups):
                if block.applies_at(timestamp) and block.fits(spelling):
                    return block
        return None

    def covering_url(self, url: str, timestamp: str | None = None, digest: str = "") -> Block | None:
        """The same for a URL, by default as if it were captured now."""
        return self.covering(surt_key(url), timestamp or to_timestamp(now()), digest) if self.blocks else None


def blocks_path(collection: Collection) -> Path:
    return collection.state_dir / "blocks.json"


def read_blocks(collection: Collection) -> list[Block]:
    """Every block ever made. A file that can't be read stops everything, rather than unblock it all."""
    path = blocks_path(collection)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise HeritrixError(f"{path} was written by a newer heritrix-py. Upgrade it.")
        return [Block(**entry | {"kind": BlockKind(entry["kind"])}) for entry in stored["blocks"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError) as error:
        raise HeritrixError(f"{path} is damaged ({error}). Nothing is shown until it is mended.") from None


def add_block(
    collection: Collection,
    kind: BlockKind,
    value: str,
    reason: str,
    first: str | None = None,
    last: str | None = None,
) -> Block:
    """`value` is as a person typed it. `first` and `last` are timestamps of any length, and both count."""
    value = _checked_value(kind, value)
    first, last = first and pad_timestamp(first), last and pad_timestamp(last, end=True)
    if first and last and first > last:
        raise BadInput("The block's period ends before it begins.")
    with collection.lock("blocks"):
        blocks = read_blocks(collection)
        block = Block(len(blocks) + 1, kind, value, first or None, last or None, reason, to_timestamp(now()))
        _write(collection, [*blocks, block])
    return block


def lift_block(collection: Collection, number: int, reason: str = "") -> Block:
    with collection.lock("blocks"):
        blocks = read_blocks(collection)
        found = next((block for block in blocks if block.number == number and not block.lifted), None)
        if found is None:
            raise BadInput(f'No block number {number} is in force. "heritrix-py block" lists them.')
        lifted = replace(found, lifted=to_timestamp(now()), lifted_reason=reason)
        _write(collection, [lifted if block is found else block for block in blocks])
    return lifted


def _checked_value(kind: BlockKind, value: str) -> str:
    if kind is BlockKind.DIGEST:
        if digest := normalise_digest(value):
            return digest
        raise BadInput(f'"{value}" is not a payload digest. One looks like sha1: and 32 letters and digits.')
    url = from_user(value.removesuffix("*") if kind is BlockKind.PREFIX else value)
    return host_of(url) if kind is BlockKind.SITE else url


def _write(collection: Collection, blocks: list[Block]) -> None:
    stored = {"format": FORMAT_VERSION, "blocks": [asdict(block) for block in blocks]}
    with new_file(blocks_path(collection), replace=True) as file:
        file.write(json.dumps(stored, indent=2).encode())
