class Flow:
    """A page's text. Positions are character offsets in it, and each list is in the order of end tags."""

    text: str
    title: str | None
    unlinked: int
    """Characters outside links."""
    headings: list[tuple[int, int]]
    links: list[tuple[str, int, int]]
    """(href, start, end)"""
    regions: list[tuple[int, int, int, int]]
    """(role, start, end, characters outside links)"""
    metadata: list[tuple[str, dict[str, str]]]
    """The tag and attributes of <html>, and of each <base> and <meta>."""

def tidy(text: str, keep_lines: bool = False) -> str: ...
