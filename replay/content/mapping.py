"""The two ways to give archived content an address.

Paths: /t/<token>/web/<timestamp>mp_/<url>. Such a page is sandboxed into an opaque origin, so its fonts,
modules and `fetch` need CORS and carry no password. The token stands in for the password.

Isolated origins: <timestamp>-<origin hash>.<domain>/original/path. What such a page takes from other
sites comes through /_archive_/web/<timestamp>mp_/<url> on its own origin, and so needs no CORS.

Wherever a timestamp stands in these addresses, it may be a moment as `addresses.write_moment` gives it.
"""

from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import urlsplit

from markupsafe import Markup

from heritrix_py.archive.totals import origin_digest
from heritrix_py.web.timestamps import END_OF_TIME
from heritrix_py.web.urls import resolve, split
from replay.addresses import Links, Mode, as_requested, read_moment, write_moment
from replay.content.injected import script_element
from replay.rewriting import OriginMapping, PathMapping, UrlMapping
from replay.server import policy
from replay.server.origins import Isolation, KnownOrigins

TOKEN_FOLDER = "/t/"
GATEWAY = "/_archive_"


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
        return _under(self.root, url, timestamp, mode)

    def static(self, name: str) -> str:
        """One of our static files, reachable without the password."""
        return Links(self.root).static(name)

    def announcement(self, url: str, timestamp: str | None, moment: str | None = None) -> Markup:
        """The element that starts every page in the frame. It is ASCII, to suit any page's encoding."""
        url, shown = as_requested(url), timestamp or END_OF_TIME
        return script_element(self.root, url, shown, self.links.framed(url, timestamp), moment or shown)

    def for_references(self, timestamp: str, keep_relative: bool) -> UrlMapping:
        """The mapping for one document's references.

        Relative ones can be kept only if the document is served under the token and under its own URL.
        """
        return PathMapping(f"{self.root}/web", timestamp, keep_relative)

    def vouches(self, origin: str, url: str) -> bool:
        """Every sandboxed page has the origin "null", so there is nothing to check."""
        return True


@dataclass(frozen=True, slots=True)
class Origins:
    """Writes the addresses of isolated origins, for the app and for frames that move between them."""

    sandbox: ClassVar[str] = policy.ISOLATED_SANDBOX

    isolation: Isolation
    known: KnownOrigins

    def content(self, url: str, timestamp: str | None, mode: Mode = Mode.REWRITTEN) -> str:
        """The address of the content of `url` near `timestamp`."""
        requested = resolve(url)
        if requested is None:
            return _under(self.isolation.app_origin + self.isolation.app_prefix, url, timestamp, mode)
        parts, moment = split(requested), write_moment(read_moment(timestamp or END_OF_TIME))
        self.known.note(parts.origin)
        home = self.isolation.origin_for(parts.origin, moment)
        if mode is Mode.REWRITTEN and not is_reserved(parts.target):
            return home + parts.target
        return _under(home + GATEWAY, url, moment, mode)

    def vouches(self, origin: str, url: str) -> bool:
        """Whether a frame that the browser says has `origin` can be showing `url`."""
        try:
            label = self.isolation.read(urlsplit(origin).hostname or "")
        except ValueError:
            return False
        requested = resolve(url)
        return bool(label and requested and label[1] == origin_digest(split(requested).origin))


@dataclass(frozen=True, slots=True)
class OneOrigin:
    """Writes addresses for the pages of the isolated origin that stands in for `site` at `moment`."""

    origins: Origins
    links: Links
    site: str
    moment: str

    @property
    def home(self) -> str:
        return self.origins.isolation.origin_for(self.site, self.moment)

    def content(self, url: str, timestamp: str | None, mode: Mode = Mode.REWRITTEN) -> str:
        """The address of the content of `url` near `timestamp`. A frame is sent on from there."""
        return _under(GATEWAY, url, timestamp, mode)

    def static(self, name: str) -> str:
        return Links(GATEWAY).static(name)

    def announcement(self, url: str, timestamp: str | None, moment: str | None = None) -> Markup:
        """See `TokenPaths.announcement`. The moment is the origin's."""
        url, shown = as_requested(url), timestamp or read_moment(self.moment).timestamp
        address = self.links.framed(url, timestamp)
        return script_element(GATEWAY, url, shown, address, self.moment, self.site)

    def for_references(self, timestamp: str, keep_relative: bool) -> UrlMapping:
        """All references take the origin's moment, so that a module has one address however it is named."""
        others = f"{self.home}{GATEWAY}/web/{self.moment}{Mode.REWRITTEN}/"
        return OriginMapping(self.site, self.home, others, keep_relative)


def is_reserved(target: str) -> bool:
    """Whether a path on an isolated origin is the archive's, and not the site's."""
    return target.startswith(f"{GATEWAY}/")


def _under(root: str, url: str, timestamp: str | None, mode: Mode) -> str:
    return f"{root}/web/{timestamp or END_OF_TIME}{mode}/{as_requested(url)}"
