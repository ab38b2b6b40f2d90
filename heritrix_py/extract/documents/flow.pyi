from collections.abc import Callable

from selectolax.lexbor import LexborNode

from heritrix_py.extract.document import Anchor

Attributes = dict[str, str | None]

class Flow:
    text: str
    unlinked: int
    headings: list[tuple[int, int]]
    links: list[tuple[str, int, int]]
    regions: list[tuple[int, int, int, int]]
    metadata: list[LexborNode]

    def anchors(
        self, targets: list[str | None], own_url: str, longest: int, anchor_type: type[Anchor]
    ) -> tuple[Anchor, ...]:
        """Each distinct pair of a link's target and its first `longest` characters, but for `own_url`."""

def read_flow(root: LexborNode, role_of: Callable[[str, Attributes], int]) -> Flow: ...
def tidy(text: str, keep_lines: bool = False) -> str: ...
