"""Where a page's URLs point in the archive."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from heritrix_py.extract.references import LinkKind


class Form(Enum):
    """How much of its URL a reference takes from the page that holds it."""

    RELATIVE = auto()
    """``a.png``, ``../a.png`` or ``?page=2``, staying within the site's root."""
    ROOTED = auto()
    """``/a.png``, or a relative reference that climbs above the root."""
    ABSOLUTE = auto()
    """``https://host/a.png`` or ``//host/a.png``."""


class UrlMapping(Protocol):
    """Maps the live web's URLs to the archive's."""

    def keeps(self, form: Form) -> bool:
        """Whether references of this form reach the archive as written. Those are never resolved."""

    def replace(self, reference: str, url: str, kind: LinkKind) -> str | None:
        """The text for `reference`, whose absolute URL without fragment is `url`; None leaves it.

        The rewriter adds the fragment and escapes the result.
        """


@dataclass(frozen=True, slots=True)
class PathMapping:
    """Maps a URL to ``<prefix>/<timestamp>mp_/<url>``, where `prefix` is such as ``/web``."""

    prefix: str
    timestamp: str
    keep_relative: bool = True

    def keeps(self, form: Form) -> bool:
        return self.keep_relative and form is Form.RELATIVE

    def replace(self, reference: str, url: str, kind: LinkKind) -> str:
        return f"{self.prefix}/{self.timestamp}mp_/{url}"


@dataclass(frozen=True, slots=True)
class OriginMapping:
    """Maps the URLs of the origin `site` to the same paths at `home`, and puts `others` before the rest."""

    site: str
    home: str
    others: str
    keep_relative: bool = True

    def keeps(self, form: Form) -> bool:
        # A rooted reference is another site's under a foreign <base>, or in a foreign style sheet.
        return self.keep_relative and form is Form.RELATIVE

    def replace(self, reference: str, url: str, kind: LinkKind) -> str | None:
        if not url.startswith(f"{self.site}/"):
            return self.others + url
        target = url[len(self.site) :]
        return None if reference == target else self.home + target
