"""Write the link graph for other programs, a row or an element at a time."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TextIO

from heritrix_py.text.spreadsheet import write_csv
from heritrix_py.text.xml_characters import NOT_IN_XML
from indexer.links.graph import Graph, Link

MOST_ANCHOR_CHARACTERS = 2_000
"""Of one edge. A spreadsheet spills a very long cell into rows where its text is no longer guarded."""
MOST_URL_CHARACTERS = 16_000

_ESCAPED = re.compile(r"[&<>\"\t\n\r\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_GEXF_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">
<meta><creator>heritrix-py</creator></meta>
<graph mode="static" defaultedgetype="directed">
<attributes class="node">
  <attribute id="0" title="indexed" type="boolean"/>
  <attribute id="1" title="pagerank" type="double"/>
  <attribute id="2" title="trust" type="double"/>
</attributes>
<nodes>
"""


def write_edge_list(graph: Graph, file: TextIO) -> int:
    """Write CSV with a row for each edge, and return their number."""
    count = 0

    def rows() -> Iterator[Iterable[str]]:
        nonlocal count
        yield "source", "target", "anchors"
        for link in graph.links():
            count += 1
            source, target = (_cut(page.url, MOST_URL_CHARACTERS) for page in (link.source, link.target))
            yield source, target, _label(link)

    # Without the mark, Excel reads the file in the system's old code page.
    file.write("\ufeff")
    write_csv(file, rows())
    return count


def write_gexf(graph: Graph, file: TextIO) -> int:
    """Write GEXF 1.2, in which a node's ID is its URL, and return the number of edges."""
    name = lru_cache(1 << 14)(_quoted)
    file.write(_GEXF_HEAD)
    for page in graph.pages():
        values = enumerate([str(page.indexed).lower(), page.pagerank, page.trust])
        listed = "".join(f'<attvalue for="{number}" value="{value}"/>' for number, value in values)
        file.write(
            f"  <node id={name(page.url)} label={name(page.url)}><attvalues>{listed}</attvalues></node>\n"
        )
    file.write("</nodes>\n<edges>\n")
    count = 0
    for count, link in enumerate(graph.links(), 1):
        ends = f"source={name(link.source.url)} target={name(link.target.url)}"
        file.write(f'  <edge id="{count}" {ends} label={_quoted(_label(link))}/>\n')
    file.write("</edges>\n</graph>\n</gexf>\n")
    return count


def _label(link: Link) -> str:
    return _cut(" | ".join(link.anchors), MOST_ANCHOR_CHARACTERS)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _quoted(text: str) -> str:
    escaped = _ESCAPED.sub(lambda found: f"&#{ord(found[0])};", NOT_IN_XML.sub("\ufffd", text))
    return f'"{escaped}"'
