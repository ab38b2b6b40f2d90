"""The rules of a scope. Each accepts, rejects or abstains, and has the name that goes into the log."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.scope.sites import registered_domain, site_and_target, site_host
from heritrix_py.crawl.scope.territory import Territory


class Verdict(Enum):
    """A rule's opinion of a candidate."""

    ACCEPT = "accept"
    REJECT = "reject"
    ABSTAIN = "abstain"


ACCEPT, REJECT, ABSTAIN = Verdict.ACCEPT, Verdict.REJECT, Verdict.ABSTAIN

_DOCUMENT_TYPES = frozenset("pdf doc docx xls xlsx ppt pptx odt ods odp rtf epub csv tsv txt ps".split())  # noqa: SIM905
_ASSET = re.compile(
    r"\.(?:m?js|css|json|wasm|png|jpe?g|gif|svg|webp|avif|ico|bmp|woff2?|[ot]tf|eot"
    r"|mp[34]|m4[av]|og[agv]|webm|wav|m3u8|mpd|vtt|swf)$",
    re.IGNORECASE,
)
_DEEPEST_OUTSIDE_REQUISITE = 10


class Rule(Protocol):
    """A rule sees one candidate at a time and keeps no count, so a resumed crawl decides alike."""

    @property
    def name(self) -> str: ...

    def decide(self, candidate: Candidate) -> Verdict: ...


@dataclass(frozen=True, slots=True)
class InTerritory:
    """Accept what lies in the seeds' folders, hosts or domains."""

    name: str
    territory: Territory

    def decide(self, candidate: Candidate) -> Verdict:
        return ACCEPT if self.territory.holds(candidate.url) else ABSTAIN


@dataclass(frozen=True, slots=True)
class Requisite:
    """Accept what a captured page needs, wherever it lies, but not a guess made from a guess."""

    territory: Territory
    on_other_sites: bool
    name: str = "requisite"

    def decide(self, candidate: Candidate) -> Verdict:
        if not candidate.is_requisite:
            return ABSTAIN
        since_page = candidate.hops_since_page
        if len(since_page) > _DEEPEST_OUTSIDE_REQUISITE or since_page.count("X") > 1:
            return ABSTAIN
        return ACCEPT if self.on_other_sites or self.territory.touches(candidate.url) else ABSTAIN


@dataclass(frozen=True, slots=True)
class GuessedPage:
    """Reject a guess that may be a page, if it is on another site or was made from another guess.

    Guesses count toward no hop limit or page budget, so nothing else would bound such a chain.
    """

    territory: Territory
    name: str = "guessed-page"

    def decide(self, candidate: Candidate) -> Verdict:
        if not candidate.is_guess:
            return ABSTAIN
        site, target = site_and_target(candidate.url)
        if _ASSET.search(target.partition("?")[0]):
            return ABSTAIN
        is_ours = self.territory.names(candidate.url) or (
            self.territory.holds(candidate.via) and site == site_and_target(candidate.via)[0]
        )
        return ABSTAIN if is_ours and candidate.hops_since_page.count("X") == 1 else REJECT


@dataclass(frozen=True, slots=True)
class RedirectTarget:
    """Accept where a captured link leads, so that it works in replay. That page's links aren't followed."""

    territory: Territory
    on_other_sites: bool
    name: str = "redirect"

    def decide(self, candidate: Candidate) -> Verdict:
        if not candidate.hops.endswith(Hop.REDIRECT):
            return ABSTAIN
        is_wanted = self.on_other_sites or candidate.is_seed_redirect or self.territory.touches(candidate.url)
        return ACCEPT if is_wanted else ABSTAIN


@dataclass(frozen=True, slots=True)
class LinkedDocument:
    """Accept the documents that a page in scope links to under its own domain."""

    territory: Territory
    name: str = "linked-document"

    def decide(self, candidate: Candidate) -> Verdict:
        extension = candidate.url.partition("?")[0].rpartition(".")[2].lower()
        if extension not in _DOCUMENT_TYPES or not candidate.hops.endswith((Hop.LINK, Hop.MANIFEST)):
            return ABSTAIN
        if not self.territory.holds(candidate.via):
            return ABSTAIN
        site, via_site = site_and_target(candidate.url)[0], site_and_target(candidate.via)[0]
        if site == via_site:
            return ACCEPT
        host, via_host = site_host(site), site_host(via_site)
        is_sibling = host != via_host and registered_domain(host) == registered_domain(via_host)
        return ACCEPT if is_sibling else ABSTAIN


@dataclass(frozen=True, slots=True)
class Inferred:
    """Accept the sitemaps and icon of a site in scope, and the further sitemaps that those list."""

    territory: Territory
    with_sitemaps: bool
    name: str = "inferred"

    def decide(self, candidate: Candidate) -> Verdict:
        if not candidate.hops.endswith(Hop.INFERRED):
            return ABSTAIN
        if not self.with_sitemaps and candidate.hops.rstrip("IR").endswith(Hop.PREREQUISITE):
            return ABSTAIN
        is_nested = candidate.hops[:-1].rstrip("R").endswith(Hop.INFERRED)
        is_ours = self.territory.touches(candidate.via) or self.territory.touches(candidate.url)
        return ACCEPT if is_nested or is_ours else ABSTAIN


@dataclass(frozen=True, slots=True)
class Matches:
    """Give a verdict on URLs that contain a match."""

    name: str
    pattern: re.Pattern[str]
    verdict: Verdict

    def decide(self, candidate: Candidate) -> Verdict:
        return self.verdict if self.pattern.search(candidate.url) else ABSTAIN


@dataclass(frozen=True, slots=True)
class MaxHops:
    """Reject pages too many links from a seed. A page's images and styles don't count as a hop."""

    limit: int
    name: str = "max-hops"

    def decide(self, candidate: Candidate) -> Verdict:
        return REJECT if len(candidate.hops) > self.limit < candidate.link_hops else ABSTAIN


@dataclass(frozen=True, slots=True)
class MaxRedirects:
    """Reject the end of too long a chain of redirects."""

    limit: int
    name: str = "max-redirects"

    def decide(self, candidate: Candidate) -> Verdict:
        return REJECT if len(candidate.hops) > self.limit < candidate.redirects else ABSTAIN


@dataclass(frozen=True, slots=True)
class OneSided:
    """Pass on only one of a rule's verdicts, so that its two can stand at different places in the order."""

    name: str
    rule: Rule
    verdict: Verdict

    def decide(self, candidate: Candidate) -> Verdict:
        return self.verdict if self.rule.decide(candidate) is self.verdict else ABSTAIN


class Seed:
    """Accept what the operator asked for by name."""

    name = "seed"

    def decide(self, candidate: Candidate) -> Verdict:
        return ABSTAIN if candidate.hops else ACCEPT


class Prerequisite:
    """Accept robots.txt and its redirects: nothing else on a host can be fetched without it."""

    name = "prerequisite"

    def decide(self, candidate: Candidate) -> Verdict:
        return ACCEPT if candidate.last_hop == Hop.PREREQUISITE else ABSTAIN


@dataclass(frozen=True, slots=True)
class NoOffsite:
    """Reject every host but the seeds', with or without `www.`."""

    seed_hosts: set[str]
    name: str = "no-offsite"

    def decide(self, candidate: Candidate) -> Verdict:
        return ABSTAIN if site_host(site_and_target(candidate.url)[0]) in self.seed_hosts else REJECT


@dataclass(frozen=True, slots=True)
class Example:
    """Accept a topic's example pages wherever they lie, and wherever they redirect to."""

    urls: frozenset[str]
    name = "topic-example"

    def decide(self, candidate: Candidate) -> Verdict:
        return ACCEPT if candidate.seed in self.urls and candidate.stands_for_seed else ABSTAIN
