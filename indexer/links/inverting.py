"""Invert the links of a whole index, at the end of a build."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from heritrix_py.archive.collection import Collection
from indexer.errors import IndexDamaged
from indexer.links.container import SUFFIX, Sections, write_sections
from indexer.links.edges import Inlinks, Outlinks
from indexer.links.gathering import gather
from indexer.links.nodes import Nodes
from indexer.links.signals import anchor_text, page_priors
from indexer.links.surroundings import Survey, seeds_of, survey_captures
from indexer.links.values import NO_NODE, Kind, LinkFiles, LinkSource
from indexer.segments.builder import SegmentBuilder
from indexer.segments.errors import DamagedSegment
from indexer.segments.reader import Segment
from indexer.store.files import new_file_name

DAMPING = 0.85
ANCHORS_SUFFIX = ".anchors"


def invert_links(
    collection: Collection,
    folder: Path,
    sources: Iterable[LinkSource],
    version_count: int,
    previous: LinkFiles | None = None,
) -> LinkFiles:
    """Write the link files for all the versions that have a capture, whose IDs are below `version_count`.

    `previous` spares reading what it has read, and is returned if it is still right. If it is damaged, the
    files are made anew from the packs.
    """
    by_version = {source.version: source for source in sources}
    old = _intact(folder, previous) if previous else None
    survey = survey_captures(collection, Survey(**old.value("survey")) if old else None)
    seeds = seeds_of(collection)
    inputs = version_count, sorted(by_version), sorted(survey.redirects.items()), survey.outside_hosts, seeds
    fingerprint = sha256(ascii(inputs).encode()).hexdigest()
    if previous and old and old.value("fingerprint") == fingerprint:
        return previous

    links = gather(folder, by_version, version_count, old)
    nodes = Nodes((source.url for source in by_version.values()), links.spellings, survey.redirects)
    version_nodes = array("I", [NO_NODE]) * version_count
    for version, source in by_version.items():
        version_nodes[version] = nodes.number_of(source.url)
    spelling_nodes = array("I", map(nodes.number_of, links.spellings))
    inlinks = Outlinks(
        starts=links.starts,
        spellings=links.link_spellings,
        texts=links.link_texts,
        version_nodes=version_nodes,
        spelling_nodes=spelling_nodes,
        destinations=nodes.destinations,
        text_count=len(links.texts),
    ).inverted()
    ranks = inlinks.ranks(bytes(kind != Kind.REDIRECT for kind in nodes.kinds), DAMPING)
    incoming, outgoing = inlinks.degrees()
    priors = page_priors(ranks, outgoing, nodes.kinds)
    files = LinkFiles(new_file_name(SUFFIX), _write_anchors(folder, inlinks, nodes, links.texts, by_version))
    sections = {
        "fingerprint": fingerprint,
        "survey": asdict(survey),
        "starts": links.starts,
        "link_spellings": links.link_spellings,
        "link_texts": links.link_texts,
        "spellings": links.spellings,
        "texts": links.texts,
        "version_nodes": version_nodes,
        "spelling_nodes": spelling_nodes,
        "keys": nodes.keys,
        "urls": nodes.urls,
        "kinds": nodes.kinds,
        "destinations": nodes.destinations,
        "incoming": incoming,
        "pagerank": ranks,
        "trust": inlinks.ranks(nodes.trusted(seeds, survey.outside_hosts), DAMPING),
        "priors": array("f", (0 if node == NO_NODE else priors[node] for node in version_nodes)),
    }
    write_sections(folder / files.graph, sections)
    return files


def _intact(folder: Path, files: LinkFiles) -> Sections | None:
    try:
        sections = Sections(folder / files.graph)
        sections.verify()
        if files.anchors:
            Segment(folder / files.anchors).verify()
    except (IndexDamaged, DamagedSegment):
        return None
    return sections


def _write_anchors(
    folder: Path, inlinks: Inlinks, nodes: Nodes, texts: list[str], sources: Mapping[int, LinkSource]
) -> str | None:
    versions: dict[int, list[int]] = {}
    for version, source in sources.items():
        versions.setdefault(nodes.number_of(source.url), []).append(version)
    builder = SegmentBuilder()
    for node, weights in enumerate(inlinks.weighed_anchors(*nodes.hosts())):
        if node in versions and (text := anchor_text(weights, texts)):
            for version in versions[node]:
                builder.add(version, text)
    if not len(builder):
        return None
    name = new_file_name(ANCHORS_SUFFIX)
    builder.write(folder / name)
    return name
