"""What a worker and the engine say to each other while a browser shows a page.

A page's requests can't be known when it is leased, so the worker asks about each one. Like leases, these
values are plain and can be pickled.
"""

from collections.abc import Callable
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import LeaseResult, RobotsPointer, Task


@dataclass(frozen=True, slots=True)
class Enquiry:
    """May the page of a lease make this request?"""

    lease_id: int
    candidate: Candidate
    method: str
    may_be_page: bool


@dataclass(frozen=True, slots=True)
class Clearance:
    """Leave to make a request now, under this robots.txt."""

    task: Task
    robots: RobotsPointer
    stored_at: tuple[str, int] | None = None
    """The file and offset of this run's capture of the URL, which makes the request needless."""


@dataclass(frozen=True, slots=True)
class Line:
    """A worker's line to the engine, for any thread."""

    ask: Callable[[Enquiry], Clearance | None]
    """Waits for the answer. None is a refusal, which the engine has accounted for."""
    report: Callable[[LeaseResult], None]
    """Hands in the outcome of a cleared request, before its lease is over."""
