"""A full-text index over a collection's WARC files. docs/python-api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from indexer.building.coordinator import build_index
    from indexer.building.report import IndexReport
    from indexer.errors import NotIndexed, QueryError
    from indexer.results import Hit, Results, Version
    from indexer.searching.positions import InvertedIndex, Position
    from indexer.searching.searcher import Searcher

__all__ = [
    "Hit",
    "IndexReport",
    "InvertedIndex",
    "NotIndexed",
    "Position",
    "QueryError",
    "Results",
    "Searcher",
    "Version",
    "build_index",
]

# Loaded on first use, so that a search never pays for the imports of a build.
_HOMES = {
    "Hit": "results",
    "IndexReport": "building.report",
    "InvertedIndex": "searching.positions",
    "NotIndexed": "errors",
    "Position": "searching.positions",
    "QueryError": "errors",
    "Results": "results",
    "Searcher": "searching.searcher",
    "Version": "results",
    "build_index": "building.coordinator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
