from heritrix_py.extract.document import Anchor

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

    def anchors(
        self, targets: list[str | None], own_url: str, longest: int, anchor_type: type[Anchor]
    ) -> tuple[Anchor, ...]:
        """Each distinct pair of a link's target and its first `longest` characters, but for `own_url`."""

def tidy(text: str, keep_lines: bool = False) -> str: ...
