"""What goes into the browser and what comes out of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from heritrix_py.crawl.fetch.values import HeaderPairs, Request
from heritrix_py.crawl.profile.settings import BrowserSettings


@dataclass(frozen=True, slots=True)
class Answer:
    """A response as the browser is given it: the body is decoded."""

    status: int
    headers: HeaderPairs
    body: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Wish:
    """A request that a page makes. `kind` is the browser's word for its purpose, such as `image` or `xhr`."""

    request: Request
    kind: str
    redirected_from: str = ""


Supplier = Callable[[Wish], Answer | None]
"""Answers a wish, on any of several threads. With None, the page sees a request that failed."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What to do with one page, whose response is already at hand."""

    url: str
    response: Answer
    settings: BrowserSettings
    user_agent: str
    cookies: str = field(repr=False)
    """The page's `Cookie` header, for its scripts to read."""
    delay: float
    """The seconds to pause before a form is submitted."""
    is_action: Callable[[str], bool] | None = None
    """With a login, whether the text of a link or button says that it must not be clicked."""


@dataclass(frozen=True, slots=True)
class Rendering:
    """What a page became. With a `problem`, it is as much as could be had, which may be nothing."""

    html: bytes = field(default=b"", repr=False)
    """The document in UTF-8, followed by the text that was on show only at some other moment."""
    links: tuple[str, ...] = ()
    """Where the page linked or tried to go at any moment."""
    media: tuple[str, ...] = ()
    """The audio and video that it began to load."""
    screenshot: bytes = field(default=b"", repr=False)
    problem: str | None = None

    @property
    def conversions(self) -> list[tuple[str, bytes]]:
        """The media type and bytes of each thing to store."""
        made = [("text/html; charset=utf-8", self.html), ("image/jpeg", self.screenshot)]
        return [(media_type, block) for media_type, block in made if block]
