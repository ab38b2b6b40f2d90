"""A commit's totals without what is blocked, at a cost in step with what is."""

from collections import Counter
from collections.abc import Iterable

from heritrix_py.archive.captures import CaptureIndex
from indexer.attributes.table import Attributes
from indexer.attributes.values import Totals
from indexer.store.catalog import Catalog
from indexer.store.manifest import Manifest

_LOOK_UP_COST = 200
"""Looking one capture up takes as long as counting this many versions afresh."""


def visible_totals(
    catalog: Catalog, manifest: Manifest, captures: CaptureIndex, hidden: frozenset[int]
) -> Totals:
    """`hidden` is what `hidden_captures` gave."""
    totals = manifest.totals
    if totals and not hidden:
        return totals
    if totals and len(hidden) * _LOOK_UP_COST < totals.versions:
        urls = captures.blocked_urls()
        # A capture that went away has no URL to look up.
        if urls.keys() == hidden:
            return _less(totals, catalog, catalog.attributes(), hidden, set(urls.values()))
    return catalog.attributes().without(hidden).totals()


def _less(
    totals: Totals, catalog: Catalog, attributes: Attributes, hidden: frozenset[int], urls: set[str]
) -> Totals:
    def any_is_shown(versions: Iterable[int]) -> bool:
        return any(not hidden.issuperset(attributes.captures_of(version)) for version in versions)

    columns = attributes.columns
    touched = {version for url in urls for version in catalog.versions_at(url)}
    lost = [version for version in touched if not any_is_shown([version])]
    kept_urls = {columns.urls[version] for version in touched.difference(lost)}
    texts = {columns.texts[version]: version for version in lost}
    return Totals(
        urls=totals.urls - len({columns.urls[version] for version in lost} - kept_urls),
        versions=totals.versions - len(lost),
        distinct_texts=totals.distinct_texts
        - sum(not any_is_shown(catalog.versions_with_text_of(version)) for version in texts.values()),
        captures=totals.captures
        - sum(len(hidden.intersection(attributes.captures_of(one))) for one in touched),
        types=_fewer(totals.types, columns.type_names, (columns.types[version] for version in lost)),
        languages=_fewer(totals.languages, columns.language_names, (columns.languages[one] for one in lost)),
    )


def _fewer(counts: dict[str, int], names: list[str], lost: Iterable[int]) -> dict[str, int]:
    return dict((Counter(counts) - Counter(names[number] for number in lost)).most_common())
