from collections.abc import Callable

from heritrix_py.extract.documents.flow import Flow

def read_flow(markup: bytes, role_of: Callable[[str, dict[str, str]], int], xhtml: bool = False) -> Flow:
    """Lay out a page in valid UTF-8. A block becomes a region when `role_of(tag, attributes)` is not zero."""
