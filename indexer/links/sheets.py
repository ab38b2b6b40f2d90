"""The workers' part: all that follows from some versions' own links, as sheets of a bounded size.

A sheet is a few sections of the link file. It knows nothing of other sheets, so a later build copies it.

    versions, own            for each row, its version ID and the name of its own URL
    starts                   row r has the links from starts[r] to starts[r + 1]
    link_names, link_texts   for each link, a place in `names` and one in `texts`
    names                    three lists: page keys, ascending; the plainest URL of each; their kinds
    texts                    the links' words, ascending
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from indexer.links.container import frame_of
from indexer.links.edges import looked_up
from indexer.links.keys import page_key
from indexer.links.values import NO_TEXT, Kind, LinkSource
from indexer.store.packs import PackReader

PARTS = "versions", "own", "starts", "link_names", "link_texts", "names", "texts"

Sheet = list[bytes]
"""The frame of each part."""


@dataclass(frozen=True, slots=True)
class ReadLinks:
    """Turn stored links into sheets. A sheet ends with the page that takes it past a limit."""

    folder: Path
    sources: list[LinkSource]
    most_links: int
    most_strings: int

    def run(self, begin_step: Callable[[int, float], None]) -> list[Sheet]:
        sheets, draft = [], _Draft()
        with closing(PackReader(self.folder)) as packs:
            for source in self.sources:
                if len(draft.link_texts) >= self.most_links or draft.string_count() >= self.most_strings:
                    sheets.append(draft.finished())
                    draft = _Draft()
                draft.add(source, packs.open(source.text).anchors())
        return [*sheets, draft.finished()]


def plainest(names: Iterable[tuple[str, str, int]]) -> dict[str, tuple[str, int]]:
    """From (key, URL, kind): each key's highest kind and shortest URL. A page's own URLs come first."""
    best: dict[str, tuple[str, int]] = {}
    for key, url, kind in names:
        if known := best.get(key):
            other, other_kind = known
            if (other_kind != Kind.PAGE, len(other), other) < (kind != Kind.PAGE, len(url), url):
                url = other
            kind = max(kind, other_kind)
        best[key] = url, kind
    return best


def name_columns(names: Iterable[tuple[str, str, int]]) -> tuple[list[str], list[str], list[int]]:
    """The different keys, ascending, with their URLs and kinds."""
    best = plainest(names)
    keys = sorted(best)
    return keys, [best[key][0] for key in keys], [int(best[key][1]) for key in keys]


class _Draft:
    def __init__(self) -> None:
        self._versions, self._own, self._starts = array("I"), array("I"), array("Q", [0])
        self._link_urls, self.link_texts = array("I"), array("I")
        # Each gives a new string the next number.
        self._urls: defaultdict[str, int] = defaultdict(count().__next__)
        self._texts: defaultdict[str, int] = defaultdict(count().__next__)

    def string_count(self) -> int:
        return max(len(self._urls), len(self._texts))

    def add(self, source: LinkSource, anchors: list[list[str]]) -> None:
        self._versions.append(source.version)
        self._own.append(self._urls[source.url])
        if anchors:
            urls, words = zip(*anchors, strict=True)
            self._link_urls.fromlist(list(map(self._urls.__getitem__, urls)))
            self.link_texts.fromlist(list(map(self._texts.__getitem__, words)))
        self._starts.append(len(self.link_texts))

    def finished(self) -> Sheet:
        keys, own = list(map(page_key, self._urls)), set(self._own)
        kinds = (Kind.PAGE if number in own else Kind.LINKED for number in range(len(keys)))
        names = name_columns(zip(keys, self._urls, kinds, strict=True))
        texts = sorted(filter(str.strip, self._texts))
        name_places = array("I", map(dict(zip(names[0], count())).__getitem__, keys))
        places = dict(zip(texts, count()))
        text_places = array("I", (places.get(text, NO_TEXT) for text in self._texts))
        parts = (
            self._versions,
            looked_up(name_places, self._own),
            self._starts,
            looked_up(name_places, self._link_urls),
            looked_up(text_places, self.link_texts),
            names,
            texts,
        )
        return list(map(frame_of, parts))
