"""Number the graph's nodes. They are in the order of their keys, however the index was built up."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, compress, count, islice

from heritrix_py.web.urls import host_of
from indexer.links.container import SectionWriter
from indexer.links.edges import looked_up
from indexer.links.keys import host_key, page_key
from indexer.links.numbering import Numbering
from indexer.links.scratch import Scratch, Spool
from indexer.links.sheets import name_columns, plainest
from indexer.links.surroundings import Survey
from indexer.links.values import NO_NODE, NODES_IN_A_BLOCK, Kind

MOST_REDIRECTS = 20


class Nodes:
    """The pages, the URLs that they link to, and the redirects that lead to either.

    Every key first gets a number as a name. The names of redirects that lead nowhere are then left out.
    The nodes' keys and URLs go straight into `file`, and so do the nodes that each sheet's names stand for.
    """

    def __init__(
        self, file: SectionWriter, sheets: int, survey: Survey, seeds: Iterable[str], scratch: Scratch
    ) -> None:
        names, spool = Numbering(scratch), Spool(scratch)
        for sheet in range(sheets):
            names.add(*file.value(f"names/{sheet}"))
        redirects = list(_add_redirects(survey, names, spool))
        kinds, parts = bytearray(), []
        for keys, pieces in names.parts():
            best = plainest(chain.from_iterable(zip(*piece, strict=True) for piece in pieces))
            kinds.extend([best[key][1] for key in keys])
            parts.append(spool.put((keys, [best[key][0] for key in keys])))

        ends = _ends(kinds, ((names.numbers(run), spool.get(place)) for run, place in redirects))
        kinds = _reached(kinds, ends)
        kept = bytes(
            kinds[end] != Kind.REDIRECT or kind != Kind.REDIRECT
            for kind, end in zip(kinds, ends, strict=True)
        )
        numbers = array("I", accumulate(kept, initial=0))
        for sheet in range(sheets):
            file.add({f"name_nodes/{sheet}": looked_up(numbers, names.numbers(sheet))})
        self.kinds = bytearray(compress(kinds, kept))
        self.destinations = looked_up(numbers, array("I", compress(ends, kept)))
        self.hosts, self.host_pages = array("I"), array("I")
        """Each node's host as a number, and each host's count of pages."""
        rows = compress(chain.from_iterable(zip(*spool.get(place), strict=True) for place in parts), kept)
        self.trusted = self._walk(_written(rows, file), set(map(page_key, seeds)), survey.outside_hosts)
        """Marks the seeds, and the entry pages of outside archives' sites. With no seed, of all sites."""

    def _walk(self, rows: Iterable[tuple[str, str]], seeds: set[str], outside_hosts: set[str]) -> bytearray:
        marks = bytearray(len(self.kinds))
        # Each host's page that is nearest to its root, and whether that is in an outside archive.
        entries, outside = array("I"), bytearray()
        host, nearest = None, (0, 0)
        for node, (key, url) in enumerate(rows):
            if (own_host := host_key(key)) != host:
                host = own_host
                self.host_pages.append(0)
            self.hosts.append(len(self.host_pages) - 1)
            if key in seeds and self.kinds[self.destinations[node]] == Kind.PAGE:
                marks[self.destinations[node]] = 1
            if self.kinds[node] == Kind.PAGE:
                standing = key.count("/"), len(key)
                self.host_pages[-1] += 1
                if is_first := self.host_pages[-1] == 1:
                    entries.append(node)
                    outside.append(0)
                if is_first or standing < nearest:
                    nearest, entries[-1], outside[-1] = standing, node, host_of(url) in outside_hosts
        for node in compress(entries, outside) if 1 in marks else entries:
            marks[node] = 1
        return marks


def _add_redirects(survey: Survey, names: Numbering, spool: Spool) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yields each block's run of names, and the place of its steps: (from, to) as places in that run."""
    for block in survey.redirects():
        named = (((key, url), (target_key, target)) for url, key, _, target, target_key in block)
        columns = name_columns((key, url, Kind.REDIRECT) for key, url in chain.from_iterable(named))
        places = dict(zip(columns[0], count()))
        yield (
            names.add(*columns),
            spool.put([(places[key], places[target]) for _, key, _, _, target in block]),
        )


def _ends(kinds: bytearray, blocks: Iterable[tuple["array[int]", list[tuple[int, int]]]]) -> "array[int]":
    """Where each name's latest redirects lead. A URL that was ever captured as a page keeps its links.

    A loop, or a chain that no browser would follow, leads nowhere else.
    """
    steps = array("I", [NO_NODE]) * len(kinds)
    for numbers, block in blocks:
        for source, target in block:
            if source != target and kinds[numbers[source]] != Kind.PAGE:
                steps[numbers[source]] = numbers[target]
    ends = array("I", range(len(kinds)))
    for start in compress(count(), map(NO_NODE.__ne__, steps)):
        name = start
        for _ in range(MOST_REDIRECTS):
            name = steps[name]
            if steps[name] == NO_NODE:
                ends[start] = name
                break
    return ends


def _reached(kinds: bytearray, ends: "array[int]") -> bytearray:
    """The kinds, once a link to a redirect counts for where that ends."""
    reached = kinds.replace(bytes([Kind.LINKED]), bytes([Kind.REDIRECT]))
    for end in compress(ends, kinds):
        reached[end] = reached[end] or Kind.LINKED
    return reached


def _written(rows: Iterator[tuple[str, str]], file: SectionWriter) -> Iterator[tuple[str, str]]:
    """Store the nodes' keys and URLs as they pass."""
    first_keys: list[str] = []
    while block := list(islice(rows, NODES_IN_A_BLOCK)):
        keys, urls = zip(*block, strict=True)
        file.add({f"keys/{len(first_keys)}": keys, f"urls/{len(first_keys)}": urls})
        first_keys.append(keys[0])
        yield from block
    file.add({"first_keys": first_keys})
