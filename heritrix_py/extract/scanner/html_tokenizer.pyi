from collections.abc import Iterable, Mapping

from heritrix_py.extract.references import Place, Reference

class Tag:
    """A start tag that was watched for, by its name or by one of its attributes."""

    name: str
    start: int
    end: int
    text_end: int
    """From `end` to here lies the text of a script, style or other raw-text element."""
    attributes: dict[str, tuple[int, int, str]]
    """Each attribute that the tokenizer knows: the span of its value, inside any quotes, and the value."""
    inert: bool
    """It is in a template, a conditional comment or fallback content, where browsers don't act on it."""
    foreign: bool
    """It is in SVG, MathML or XML, where an element's text has character references and CDATA."""

class Tokenizer:
    def __init__(
        self,
        places: Mapping[tuple[str, str], Place],
        watched_tags: Iterable[str],
        watched_attributes: Iterable[str],
        other_attributes: Iterable[str],
    ) -> None:
        """`places` names each element and attribute whose whole value is one URL."""

    def scan(self, data: bytes, xml: bool = False) -> tuple[list[Reference], list[Tag], int]:
        """The values at `places`, the watched tags, and the offset where the head's content begins."""
