"""What a run's frontier and WARCs say about a URL, once its redirects have been followed."""

from dataclasses import dataclass

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.statuses import is_gone
from heritrix_py.crawl.summary import seed_report
from heritrix_py.crawl.work.metadata import metadata_at
from heritrix_py.warc.records import OPEN_SUFFIX
from heritrix_py.web.normaliser import Normaliser

_NOFOLLOW = "robots.obey_nofollow"
_CHOICES = ("no-offsite", "exclude:", "operator-exclude:", "custom:", "scope.")
"""The rules that leave out only what the operator chose to. What any other rule stops is a loss."""


@dataclass(frozen=True, slots=True)
class Fetched:
    """Where a link ends. It has a `capture` of a successful response, or else a `problem`."""

    addresses: tuple[str, ...]
    """The link, and each URL that it led to."""
    capture: Capture | None = None
    problem: str = ""
    is_refused: bool = False
    """By robots.txt, or by a page's nofollow."""
    is_gone: bool = False
    """The server says that there is no such thing."""
    is_ruled_out: bool = False
    """The operator's own settings left it out."""
    entry: Entry | None = None

    @property
    def url(self) -> str:
        return self.addresses[-1]


class RunReader:
    """Looks up the URLs of a run whose WARCs are in the capture index."""

    def __init__(self, frontier: FrontierView, captures: CaptureIndex, profile: Profile) -> None:
        self.captures = captures
        self._urls = frontier.urls
        self._normalise = Normaliser(profile.scope.strip_sessions, profile.scope.strip_parameters)
        self._known: dict[str, Fetched] = {}

    def fetched(self, url: str) -> Fetched:
        if url not in self._known:
            self._known[url] = self._look_up(url)
        return self._known[url]

    def outlinks(self, entry: Entry, capture: Capture) -> tuple[Outlink, ...]:
        """The links that the crawl chose from a captured page."""
        if not entry.metadata_offset:
            return ()
        return metadata_at(entry.candidate.url, capture.path, entry.metadata_offset).content.outlinks

    def _look_up(self, url: str) -> Fetched:
        chain = self._urls.follow_redirects(url)
        if chain and chain[0].state is State.REJECTED and not chain[0].attempts:
            # It may have been fetched under another session ID.
            chain = self._urls.follow_redirects(self._urls.variant_of(self._normalise(url)) or url)
        if not chain:
            return Fetched((url,), problem="the crawl did not reach it")
        last = chain[-1]
        addresses = tuple(dict.fromkeys([url, *(entry.candidate.url for entry in chain)]))
        if last.state is not State.CAPTURED or not 200 <= (last.status or 0) < 300:
            return Fetched(
                addresses,
                problem=_problem(last),
                is_refused=last.state is State.DISALLOWED or last.rule == _NOFOLLOW,
                is_gone=is_gone(last.status),
                is_ruled_out=last.state is State.REJECTED and last.rule.startswith(_CHOICES),
            )
        if capture := self._capture_of(last):
            return Fetched(addresses, capture, entry=last)
        if self.captures.withholds(last.candidate.url):
            return Fetched(addresses, problem='it is blocked; "heritrix-py block" lists the blocks')
        return Fetched(addresses, problem=f"its record cannot be read from {last.filename}")

    def _capture_of(self, entry: Entry) -> Capture | None:
        """The response lies just before its metadata record."""
        before = [
            capture
            for capture in self.captures.of_url(entry.candidate.url)
            if capture.url == entry.candidate.url
            and capture.source.name.removesuffix(OPEN_SUFFIX) == entry.filename
            and capture.offset < (entry.metadata_offset or 0)
            and 200 <= capture.status < 300
        ]
        return max(before, key=lambda capture: capture.offset, default=None)


def _problem(entry: Entry) -> str:
    if entry.rule == _NOFOLLOW:
        return f"its page is marked nofollow ({_NOFOLLOW})"
    if entry.state is State.REJECTED and entry.rule == "harvest":
        return "it does not look like a download, so only --check-all-links requests it"
    if entry.state is State.OVER_BUDGET:
        return f"a limit was reached first ({entry.rule})"
    url = entry.candidate.url
    problem = seed_report(url, entry, None).problem or f"it gave no document (status {entry.status})"
    return problem.removeprefix(f"{url}: ").rstrip(".")
