"""The access policy: the one object that says which captures may be shown.

It joins the collection's blocks and the rules of any pywb collections in it. `Connection` enforces it.
"""

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from heritrix_py.archive.blocks import Block, BlockKind, BlockList, blocks_path, read_blocks
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.pywb_folders import Folders, folder_of, folders_path, read_folders, rules_by_folder
from heritrix_py.archive.pywb_rules import PywbRules
from heritrix_py.web.normaliser import INDEX_FILES
from heritrix_py.web.surt import LAST_CHARACTER, surt_host, surt_key
from heritrix_py.web.timestamps import now, to_timestamp

WITHHELD = "[withheld]"
"""Stands wherever an address that may not be shown would."""

# Crawlers store records about a page or a host under names such as `urn:text:URL` and `dns:HOST`.
_DERIVED = ("dns:", "metadata:", "screenshot:", "thumbnail:", "urn:", "youtube-dl:")
_INNER_URL = re.compile(r"https?://.*|(?<=^metadata:)//.*")
_LEAST_PAUSE = 0.2
_PATIENCE = 0.5

_published: set[str] = set()


class Scope(NamedTuple):
    """A stretch of SURT keys in which captures may be hidden."""

    first: str
    last: str
    period: tuple[str, str] | None = None
    """If given, all captures of this period are hidden, and none needs asking about."""
    only_noisy: bool = False
    """Only keys with one of the `NOISE_MARKS` can be."""


class AccessPolicy:
    """The rules as they stood at one time. Threads share it, and a change of rules makes a new one."""

    def __init__(
        self,
        blocks: BlockList | None = None,
        pywb: Mapping[str, tuple[PywbRules, ...]] | None = None,
        hides_logins: bool = False,
    ) -> None:
        self._blocks = blocks or BlockList()
        self._pywb = pywb or {}
        self._pywb_rules = list({id(each): each for some in self._pywb.values() for each in some}.values())
        self.hides_logins = hides_logins
        """Whether the captures that were made with a login are hidden too. The capture index lists those."""
        self.has_rules = bool(self._blocks.blocks or self._pywb)
        self.in_force = self.has_rules or hides_logins
        self.depends_on_files = bool(self._pywb)
        self.digests = [block for block in self._blocks.blocks if block.kind is BlockKind.DIGEST]
        self.problems = sorted({problem for rules in self._pywb_rules for problem in rules.problems})

    def hides(self, key: str, timestamp: str, digest: str = "", source: str | bytes = "") -> bool:
        """Whether a capture is hidden. `source` is the capture index's name for its file."""
        if key.startswith(_DERIVED):
            key = _subject_of(key)
        if self._blocks.blocks and self._blocks.covering(key, timestamp, digest):
            return True
        some = self._pywb.get(folder_of(os.fsdecode(source)), ()) if source else ()
        return any(rules.hides(key, timestamp) for rules in some)

    def covers(self, url: str, timestamp: str | None = None, digest: str = "") -> bool:
        """Whether a rule names a URL, captured or not, at a time that is now by default."""
        if not self.has_rules:
            return False
        key = surt_key(url)
        is_blocked = self.hides(key, timestamp or to_timestamp(now()), digest)
        return is_blocked or any(rules.singles_out(key) for rules in self._pywb_rules)

    def covers_site(self, root: str) -> bool:
        """Whether a rule names every URL of a site now."""
        return self.covers(f"{root}%00")

    def named_urls(self) -> Iterator[str]:
        """The URLs, and starts of URLs, that the rules were written for."""
        for block in self._blocks.blocks:
            if block.kind is not BlockKind.DIGEST:
                yield f"http://{block.value}/" if block.kind is BlockKind.SITE else block.value
        for key in (key for rules in self._pywb_rules for key in rules.denied_keys()):
            authority, _, path = key.partition(")")
            host, colon, port = authority.partition(":")
            yield f"http://{'.'.join(reversed(host.strip(',').split(',')))}{colon}{port}{path or '/'}"

    def scopes(self) -> set[Scope]:
        """Where the captures that it hides by their URLs lie."""
        starts = {start for rules in self._pywb_rules for start in rules.starts()}
        scopes = {Scope(start, start + LAST_CHARACTER) for start in (*starts, *_DERIVED) if self.has_rules}
        return scopes.union(*map(_scopes_of, self._blocks.blocks))


def _subject_of(key: str) -> str:
    if inner := _INNER_URL.search(key):
        return surt_key(inner[0] if inner[0].startswith("http") else f"http:{inner[0]}")
    # No URL has this key, so only a rule for the whole host covers it.
    return f"{surt_host(key.removeprefix('dns:'))})/ " if key.startswith("dns:") and ")" not in key else key


def _scopes_of(block: Block) -> Iterator[Scope]:
    for start in block.starts():
        yield Scope(start, start + LAST_CHARACTER, None if block.has_query else block.period)
    # The other spellings of its pages: with an index file, with tags, and with a session ID in the path.
    for key in block.exact_keys():
        path, mark, query = key.partition("?")
        folder = path.removesuffix("/")
        for page in (path, *(f"{folder}/{name}" for name in INDEX_FILES)):
            yield Scope(page + mark + query, page + mark + query)
            yield Scope(f"{page}?", f"{page}?{LAST_CHARACTER}", only_noisy=not block.has_query)
            yield Scope(f"{page};", f"{page};{LAST_CHARACTER}")
        while folder:
            yield from (Scope(folder + sign, folder + sign + LAST_CHARACTER) for sign in (";", "/;", "/("))
            folder = folder.rpartition("/")[0]


class PolicyWatch:
    """Gives any thread the policy that is in force. pywb's files are looked at a few times a second."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._paths = str(blocks_path(collection)), str(folders_path(collection))
        self._lock = threading.Lock()
        self._stamps: object = None
        self._blocks = BlockList()
        self._folders: Folders = {}
        self._pywb: dict[str, tuple[PywbRules, ...]] = {}
        self._next_look = float("inf")
        self._policy = AccessPolicy()

    def current(self) -> AccessPolicy:
        """Raises `HeritrixError` while the blocks can't be read."""
        stamps = file_stamp(self._paths[0]), file_stamp(self._paths[1]), self._paths[0] in _published
        if stamps != self._stamps:
            self._load(stamps)
        elif time.monotonic() > self._next_look:
            self._next_look = float("inf")
            # Their disk may have stalled. The rules last read hold until it answers.
            (looking := threading.Thread(target=self._look_again, daemon=True)).start()
            looking.join(_PATIENCE)
        return self._policy

    def _load(self, stamps: tuple[object, object, bool]) -> None:
        with self._lock:
            if stamps == self._stamps:
                return
            self._blocks, folders = BlockList(read_blocks(self._collection)), read_folders(self._collection)
            if folders != self._folders:
                self._pywb, self._folders = rules_by_folder(self._collection, folders), folders
                self._next_look = time.monotonic() + _LEAST_PAUSE
            self._policy, self._stamps = AccessPolicy(self._blocks, self._pywb, stamps[2]), stamps

    def _look_again(self) -> None:
        began, folders = time.monotonic(), self._folders
        try:
            pywb = rules_by_folder(self._collection, folders)
            with self._lock:
                if folders is self._folders and pywb != self._pywb:
                    self._pywb, self._policy = (
                        pywb,
                        AccessPolicy(self._blocks, pywb, self._policy.hides_logins),
                    )
        finally:
            ended = time.monotonic()
            self._next_look = ended + min(max(_LEAST_PAUSE, 20 * (ended - began)), 10)


def withhold_logins(collection: Collection) -> None:
    """From now on this process shows nothing of a collection that was captured with a login."""
    _published.add(str(blocks_path(collection)))


@lru_cache(maxsize=16)
def policy_watch(collection: Collection) -> PolicyWatch:
    """One for each collection in a process."""
    return PolicyWatch(collection)


def file_stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when a file is written or replaced. Every query asks, so it is spared a `Path`."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
