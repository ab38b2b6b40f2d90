"""The path mapping: archived content lives at /t/<token>/web/<timestamp>mp_/<url>.

Such a page is sandboxed into an opaque origin, so its fonts, modules and `fetch` need CORS and carry no
password. The token stands in for the password.
"""

from dataclasses import dataclass
from typing import ClassVar

from markupsafe import Markup

from replay import policy
from replay.addresses import Links, Mode, as_requested
from replay.rewriting import PathMapping, UrlMapping

TOKEN_FOLDER = "/t/"

_ANNOUNCEMENT = Markup('<script src="{}" data-url="{}" data-timestamp="{}" data-address="{}"></script>')


def split_token(target: str) -> tuple[str | None, str]:
    """The token that a path starts with, if any, and the rest of it."""
    if not target.startswith(TOKEN_FOLDER):
        return None, target
    token, _, rest = target.removeprefix(TOKEN_FOLDER).partition("/")
    return token, f"/{rest}"


@dataclass(frozen=True, slots=True)
class TokenPaths:
    """Writes the addresses that a sandboxed page can load. `token` is None for the front door's."""

    sandbox: ClassVar[str] = policy.SANDBOX

    links: Links
    token: str | None

    @property
    def root(self) -> str:
        return f"{self.links.prefix}{TOKEN_FOLDER}{self.token}" if self.token else self.links.prefix

    def content(self, url: str, timestamp: str | None, mode: Mode = Mode.REWRITTEN) -> str:
        """The address of the content of `url` near `timestamp`."""
        return f"{self.root}/web/{timestamp}{mode}/{as_requested(url)}"

    def static(self, name: str) -> str:
        """One of our static files, reachable without the password."""
        return Links(self.root).static(name)

    def announcement(self, url: str, timestamp: str | None) -> Markup:
        """The element that starts every page in the frame. It is ASCII, to suit any page's encoding."""
        url = as_requested(url)
        return _ANNOUNCEMENT.format(
            self.static("inside.js"), url, timestamp, self.links.framed(url, timestamp)
        )

    def for_references(self, timestamp: str, keep_relative: bool) -> UrlMapping:
        """The mapping for one document's references.

        Relative ones can be kept only if the document is served under the token and under its own URL.
        """
        return PathMapping(f"{self.root}/web", timestamp, keep_relative)
