"""What the scanner finds: URL references as a page wrote them, and where."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import lru_cache


class LinkKind(StrEnum):
    """Why a page names a URL. The crawler chooses by this."""

    NAVIGATION = "navigation"
    """Somewhere a reader can go: an anchor, a meta refresh, ``<link rel=next>``."""
    EMBED = "embed"
    """A requisite, needed to show the page: an image, style sheet, script, font or frame."""
    MEDIA = "media"
    """Audio or video that the page plays: a requisite too, but often huge."""
    FORM = "form"
    """Where a form or a ping is sent. Fetching it may change something on the server."""
    HINT = "hint"
    """Not needed to show or browse the site: a base, a preconnect, a service's endpoint."""


class Syntax(Enum):
    """A language whose escapes apply to a span of text."""

    HTML = auto()
    CSS = auto()
    JSON = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A sort of place where URLs are written. Places compare by identity, which makes them cheap keys."""

    context: str
    """Heritrix's name for it, such as ``a/@href``."""
    kind: LinkKind
    syntaxes: tuple[Syntax, ...]
    """Innermost first: a URL in a style attribute is in CSS, in HTML."""


@lru_cache(maxsize=4096)
def place(context: str, kind: LinkKind, *syntaxes: Syntax) -> Place:
    """The one `Place` with these values."""
    return Place(context, kind, syntaxes)


Reference = tuple[int, int, str, Place]
"""Start, end, text with escapes decoded, and place. A plain tuple, because a page has thousands."""


@dataclass(slots=True)
class Findings:
    """All that one scan of a document found. Offsets are into the UTF-8 bytes that were scanned."""

    groups: list[tuple[str | None, list[Reference]]] = field(default_factory=list)
    """References under the base URL that they resolve against; None when it is not http(s)."""
    restraints: list[tuple[int, int, tuple[Syntax, ...]]] = field(default_factory=list)
    """Values, with their quotes, that make a browser refuse rewritten content: hashes and policies."""
    scripts: list[tuple[int, int]] = field(default_factory=list)
    """The text of inline scripts, which the scanner does not read."""
    nofollow_for: set[str] = field(default_factory=set)
    """The names of the meta elements that say "nofollow": `robots`, or one crawler's. In lower case."""
    referrer_policy: str = ""
    """The one that a meta element names."""
    tag_policies: list[tuple[int, int, str]] = field(default_factory=list)
    """The tags that have a referrer policy of their own."""
    head: int = 0
    """Where markup can be inserted to come before every script."""
    charset_tag: tuple[int, int] | None = None
    """The first meta element that declares the encoding."""
