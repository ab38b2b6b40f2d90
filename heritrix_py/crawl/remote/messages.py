"""What the coordinator and a worker's station send each other. All of it can be pickled."""

from dataclasses import dataclass, field

from msgspec import structs

from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome, Outlink, Stored


@dataclass(slots=True)
class News:
    """What a worker must learn from the others, and from the operator, before its next lease."""

    cookies: list[SavedCookie] = field(default_factory=list)
    """One that a server has deleted comes as expired."""
    payloads: list[tuple[str, Stored]] = field(default_factory=list)
    """The digests and places of responses that may serve as originals."""
    seed_origins: list[str] = field(default_factory=list)

    def add(self, more: "News") -> None:
        self.cookies += more.cookies
        self.payloads += more.payloads
        self.seed_origins += more.seed_origins


@dataclass(frozen=True, slots=True)
class Batch:
    """Leases for one station, and its leave to go on working."""

    number: int
    """Batches count from 1, so that one which Dask runs a second time is known."""
    until: float
    """Unless another batch has come by then, the station neither sends nor writes after this time."""
    leases: list[Lease]
    news: News
    must_stop: bool = False
    must_cancel: bool = False


@dataclass(frozen=True, slots=True)
class Report:
    """The leases that have ended since the last report. Their records are on disk."""

    results: list[LeaseResult]
    cookies: list[SavedCookie] = field(default_factory=list)


def with_shared_links(results: list[LeaseResult]) -> list[LeaseResult]:
    """Equal results in which equal links are one object, so that pickle sends a site's menu only once."""
    first: dict[Outlink, Outlink] = {}

    def shared(outcome: Outcome) -> Outcome:
        links = outcome.outlinks
        return structs.replace(outcome, outlinks=tuple(map(first.setdefault, links, links)))

    return [structs.replace(result, outcomes=tuple(map(shared, result.outcomes))) for result in results]


class StationGone(Exception):
    """A station's time has run out, or the process that was asked never had it."""
