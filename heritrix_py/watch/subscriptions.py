"""Who wants which notices, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo

from heritrix_py.crawl.topic.description import Description
from heritrix_py.crawl.topic.relevance import relevance
from heritrix_py.text.differences import Piece
from heritrix_py.text.tokens import terms_of, tokenize
from heritrix_py.watch.notices import KINDS, Kind, Notice
from heritrix_py.web.urls import split, without_www


@dataclass(frozen=True, slots=True)
class Subscription:
    """A notice must meet every condition that is given, by any one of its values."""

    name: str
    receivers: tuple[str, ...] = field(repr=False)
    """Apprise URLs, which hold passwords."""
    sites: tuple[str, ...] = ()
    """URLs: each stands for its host, with subdomains, and for what begins with its path."""
    keywords: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = KINDS
    quiet_hours: tuple[time, time] | None = None
    zone: tzinfo = UTC
    digest: time | timedelta | None = None
    """The time of day at which notices are sent together, or how long the first waits for others."""
    topic: Description | None = None
    threshold: float = 0.0
    """The least relevance to the topic of what was added or removed."""

    def wants(self, notice: Notice, pieces: Sequence[Piece]) -> bool:
        """`pieces` say what changed. Words never hold back an alert: a broken site may be hiding them."""
        if notice.kind not in self.kinds:
            return False
        if self.sites and not any(_covers(site, notice) for site in self.sites):
            return False
        if notice.kind == "alert":
            return True
        if self.keywords and not _touches(pieces, self.keywords):
            return False
        if self.topic is None:
            return True
        changed = "\n".join(piece.text for piece in pieces if piece.kind in ("added", "removed"))
        return relevance(changed, self.topic) >= self.threshold

    def sites_without(self, seeds: Sequence[str]) -> list[str]:
        """Those of its sites that have no seed, and are no subdomain of a seed's host."""
        return [
            site for site in self.sites if not any(_is_on(site, seed) or _is_on(seed, site) for seed in seeds)
        ]

    def is_quiet(self, moment: datetime) -> bool:
        """By the clock on the wall, so that a change to or from summer time needs no rule."""
        if self.quiet_hours is None:
            return False
        (start, end), clock = self.quiet_hours, moment.astimezone(self.zone).time()
        return start <= clock < end if start < end else not end <= clock < start

    def release_time(self, noticed: datetime) -> datetime:
        """When the digest is due that begins with a notice of this moment."""
        if self.digest is None:
            return noticed
        if isinstance(self.digest, timedelta):
            return noticed + self.digest
        today = noticed.astimezone(self.zone).date()
        days = (today + timedelta(days=ahead) for ahead in range(3))
        moments = (datetime.combine(day, self.digest, self.zone).astimezone(UTC) for day in days)
        return next(moment for moment in moments if moment >= noticed)


def _covers(site: str, notice: Notice) -> bool:
    is_in_path = notice.kind == "alert" or split(notice.url).path.startswith(split(site).path)
    return is_in_path and _is_on(site, notice.url)


def _is_on(site: str, url: str) -> bool:
    name, authority = without_www(split(site).authority), split(url).authority
    return any(
        host == name or host.endswith(f".{name}") for host in (authority, authority.rpartition(":")[0])
    )


def _touches(pieces: Sequence[Piece], keywords: tuple[str, ...]) -> bool:
    """Whether some keyword, or any part of a phrase, was added or removed."""
    phrases = [terms_of(keyword) for keyword in keywords]
    for side in ("added", "removed"):
        tokens = list(_marked_terms(pieces, side))
        terms = [term for term, _ in tokens]
        for phrase in phrases:
            for start in (index for index, term in enumerate(terms) if term == phrase[0]):
                end = start + len(phrase)
                if terms[start:end] == phrase and any(is_changed for _, is_changed in tokens[start:end]):
                    return True
    return False


def _marked_terms(pieces: Sequence[Piece], side: str) -> Iterator[tuple[str, bool]]:
    """The terms of one of the two texts, each with whether the other text lacks it."""
    for piece in pieces:
        if piece.kind in ("same", side):
            yield from ((term, piece.kind == side) for term, _, _ in tokenize(piece.text))
