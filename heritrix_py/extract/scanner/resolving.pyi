from typing import TypeVar

from heritrix_py.extract.references import LinkKind, Reference

_Link = TypeVar("_Link", bound=tuple[str, LinkKind, str])

def resolve_all(references: list[Reference], base: str | None, codec: str) -> list[str | None]:
    """Each reference's URL; None if it is empty, only a fragment, malformed or not http(s)."""

def add_links(
    links: dict[tuple[str, LinkKind], _Link],
    references: list[Reference],
    urls: list[str | None],
    link_type: type[_Link],
) -> None:
    """Add a named tuple of URL, kind and context for each URL and kind that `links` lacks."""

def cleaned(reference: str) -> str:
    """Without the white space that the URL standard ignores."""

def select_forms(
    references: list[Reference], base: str | None, relative: bool, rooted: bool, absolute: bool
) -> list[Reference]:
    """The references of the forms asked for. One that climbs above the root counts as rooted."""
