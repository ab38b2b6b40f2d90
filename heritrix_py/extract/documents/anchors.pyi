from collections.abc import Callable

from heritrix_py.extract.document import Anchor
from heritrix_py.extract.documents.flow import Flow

def anchors_of(
    flow: Flow, resolve: Callable[[str], str | None], own_url: str, longest: int
) -> tuple[Anchor, ...]:
    """Each distinct pair of a link's target and its first `longest` characters, but for `own_url`."""
