"""Make the next commit's attributes from the last one's."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from indexer.attributes.columns import Columns
from indexer.attributes.sites import site_name
from indexer.attributes.table import Attributes
from indexer.attributes.values import to_moment


class Described(NamedTuple):
    """A new version. `same_url` and `same_text` are the numbers of its URL and its text."""

    id: int
    same_url: int
    same_text: int
    url: str
    media_type: str
    language: str


def extended(
    old: Attributes,
    count: int,
    versions: Iterable[Described],
    captures: Iterable[tuple[int, str, int, int]],
    dropped: Iterable[int],
) -> Columns:
    """The columns of `count` version IDs: the old ones and the new versions, less the `dropped` captures.

    `captures` are added: (version, timestamp, ID, ID of the payload's holder), in that order.
    """
    numbers = [
        array("I", column.tobytes() + bytes(4 * (count - len(old)))) for column in old.columns.numbers()
    ]
    urls, texts, sites, types, languages = numbers
    site_numbers, type_numbers, language_numbers = (
        {name: number for number, name in enumerate(names)} for names in old.columns.names()
    )
    for version in versions:
        urls[version.id], texts[version.id] = version.same_url, version.same_text
        sites[version.id] = site_numbers.setdefault(site_name(version.url), len(site_numbers))
        types[version.id] = type_numbers.setdefault(version.media_type, len(type_numbers))
        languages[version.id] = language_numbers.setdefault(version.language, len(language_numbers))
    added = array("Q")
    for number, timestamp, capture, holder in captures:
        added.extend((number, to_moment(timestamp), capture, holder))
    starts, log = old.log.rewritten(count, added, array("Q", sorted(dropped)))
    return Columns(
        starts=memoryview(starts).cast("Q"),
        urls=memoryview(urls),
        texts=memoryview(texts),
        sites=memoryview(sites),
        types=memoryview(types),
        languages=memoryview(languages),
        log=memoryview(log),
        site_names=list(site_numbers),
        type_names=list(type_numbers),
        language_names=list(language_numbers),
    )
