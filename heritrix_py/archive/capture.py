"""A capture: what the capture index knows about one record."""

from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

GONE = (404, 410)


@dataclass(frozen=True, slots=True)
class Capture:
    """One URL at one moment, and where its record lies.

    `kind` is the record's type: response, revisit, resource or conversion. A revisit has the payload of the
    capture `original_id`, once that is found, and takes from it whatever it doesn't say itself.
    `status` is 0 only for a revisit that has neither. `media_type` is sniffed, and `digest` is the payload's.
    `redirect` is where a redirect leads. `truncated` is the reason given by WARC-Truncated.
    `request_offset` locates the request in the same file if its `method` was not GET.
    `path` is the file to read, which is `source` unless that needed a seekable copy.
    `run` is the same for the captures of one crawl and its patches. `interstitial` says that the site sent
    a bot check or a login page in place of the page.
    """

    id: int
    key: str
    url: str
    timestamp: str
    kind: str
    status: int
    media_type: str
    digest: str
    path: Path
    offset: int
    length: int
    record_id: str
    date: str
    truncated: str | None
    redirect: str | None
    method: str
    request_offset: int | None
    original_id: int | None
    etag: str | None
    last_modified: str | None
    source: Path
    run: str | None = None
    interstitial: str | None = None

    @property
    def is_gone(self) -> bool:
        """Whether the site said that it has no such page."""
        return self.status in GONE and not self.interstitial

    @property
    def has_failed(self) -> bool:
        """Whether the answer says nothing about the page: a refusal, an error or an interstitial."""
        return self.interstitial is not None or (self.status >= 400 and self.status not in GONE)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Every capture is sent to a worker, and a dataclass's own way takes several times as long."""
        return type(self), _values_of(self)


_values_of = attrgetter(*(each.name for each in fields(Capture)))


@dataclass(frozen=True, slots=True)
class Timeline:
    """The captures of a page around one of them."""

    first: Capture
    previous: Capture | None
    next: Capture | None
    last: Capture


@dataclass(frozen=True, slots=True)
class Overview:
    """How many sites there are, and the times of the first capture and the last."""

    sites: int
    first: str | None
    last: str | None


@dataclass(frozen=True, slots=True)
class SiteSummary:
    """What the collection holds of one host and port. `entry_url` is its first captured page, if any."""

    site: str
    captures: int
    pages: int
    first: str
    last: str
    entry_url: str | None


@dataclass(frozen=True, slots=True)
class MonthSummary:
    """The captures of one month (`202601`), and how many of them are HTML pages."""

    month: str
    captures: int
    pages: int
