from collections.abc import Callable

from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]

class Flow:
    text: str
    unlinked: int
    headings: list[tuple[int, int]]
    links: list[tuple[str, int, int]]
    regions: list[tuple[int, int, int, int]]
    metadata: list[LexborNode]

def read_flow(root: LexborNode, role_of: Callable[[str, Attributes], int]) -> Flow: ...
def tidy(text: str, keep_lines: bool = False) -> str: ...
