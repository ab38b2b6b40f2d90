"""Collect every version's outgoing links as numbers, reading the packs only for versions that are new."""

from array import array
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from indexer.links.container import Sections
from indexer.links.values import NO_NODE, LinkSource
from indexer.store.packs import PackReader


@dataclass(frozen=True, slots=True)
class Gathered:
    """Version v has the links from `starts[v]` to `starts[v + 1]`. Their numbers index the two lists."""

    starts: "array[int]"
    link_spellings: "array[int]"
    link_texts: "array[int]"
    spellings: list[str]
    texts: list[str]


def gather(
    folder: Path, sources: Mapping[int, LinkSource], version_count: int, old: Sections | None
) -> Gathered:
    """The links of `sources`, which is keyed by version ID."""
    if old and _is_continued_by(old, sources):
        starts = old.numbers("starts", "Q")
        link_spellings, link_texts = old.numbers("link_spellings", "I"), old.numbers("link_texts", "I")
        spellings, texts = _numbering(old.value("spellings")), _numbering(old.value("texts"))
    else:
        starts, link_spellings, link_texts = array("Q", [0]), array("I"), array("I")
        spellings, texts = _numbering([]), _numbering([])
    with closing(PackReader(folder)) as packs:
        for version in range(len(starts) - 1, version_count):
            if version in sources and (anchors := packs.open(sources[version].text).anchors()):
                urls, words = zip(*anchors, strict=True)
                link_spellings.extend(map(spellings.__getitem__, urls))
                link_texts.extend(map(texts.__getitem__, words))
            starts.append(len(link_texts))
    return Gathered(starts, link_spellings, link_texts, list(spellings), list(texts))


def _is_continued_by(old: Sections, sources: Mapping[int, LinkSource]) -> bool:
    """Whether versions were only added. Otherwise the old lists hold URLs that nothing links to any more."""
    nodes = old.numbers("version_nodes", "I")
    return all((node != NO_NODE) == (version in sources) for version, node in enumerate(nodes))


def _numbering(known: list[str]) -> defaultdict[str, int]:
    """Gives each new string the next number."""
    return defaultdict(count(len(known)).__next__, zip(known, count()))
