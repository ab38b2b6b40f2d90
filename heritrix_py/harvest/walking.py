"""How a harvest guides its crawl: which links of a page count, and whose links are taken up.

A link to a page that is to be walked through is a `Hop.LINK`. Any other is a `Hop.MANIFEST`: an item that
the page lists, which is fetched for itself. A redirect keeps the letter, so the path says which a URL is.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.scope.rules import ABSTAIN, ACCEPT, REJECT, Verdict
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.harvest.criteria import Criteria
from heritrix_py.harvest.formats import type_named_by
from heritrix_py.harvest.selectors import Markup, link_text
from heritrix_py.web.media import is_html
from heritrix_py.web.urls import host_of

ONLY_A_WAY = "follow"
"""The context of a link that is followed, but whose place or text rules it out as a document."""
REFRESH = "refresh"
"""The context of a page's own way of redirecting, which is followed without being asked for."""

_MENTIONS_REFRESH = re.compile(rb"http-equiv\s*=\s*[\"']?refresh", re.IGNORECASE)
_VIEWERS = ("iframe/", "frame/", "embed/", "object/")


class NestedTooDeeply(Exception):
    """Selectors cannot see all of a page. The crawl records this as that page's problem."""


@dataclass(frozen=True, slots=True)
class Walk:
    """The scope rule and the choice of links of one harvest."""

    criteria: Criteria
    domains: frozenset[str]
    """Those of the seeds."""
    name: str = "harvest"

    @classmethod
    def from_seeds(cls, criteria: Criteria, seeds: Iterable[str]) -> "Walk":
        return cls(criteria, frozenset(map(_domain, seeds)))

    def guide(self) -> Guide:
        return Guide(self, self.choose_links)

    def decide(self, candidate: Candidate) -> Verdict:
        """Accept redirects, and the links of the pages that are walked through."""
        if candidate.is_seed or candidate.hops.endswith(Hop.PREREQUISITE):
            return ABSTAIN
        if candidate.hops.endswith(Hop.REDIRECT):
            return ACCEPT
        if not candidate.hops.endswith((Hop.LINK, Hop.MANIFEST)):
            return REJECT
        is_from_item = candidate.hops[:-1].rstrip("R").endswith(Hop.MANIFEST)
        return ACCEPT if not is_from_item or self.follows(candidate.via) else REJECT

    def follows(self, url: str, page: str | None = None) -> bool:
        """A loose pattern must not walk the whole web, so it reaches another site only by naming it."""
        if not self.criteria.follows(url):
            return False
        domain = _domain(url)
        is_named = any(domain in pattern.replace("\\", "") for pattern in self.criteria.follow)
        return is_named or domain in self.domains or (page is not None and domain == _domain(page))

    def choose_links(self, url: str, body: bytes, charset: str | None, found: Content) -> tuple[Outlink, ...]:
        """The answer does not depend on the path to the page, since a better path may turn up later."""
        eligible = self._eligible(url, body, charset, found)
        # The engine holds back only this kind of link on a page that asks for it.
        item = (Hop.LINK if found.nofollow else Hop.MANIFEST).value
        chosen: dict[str, Outlink] = {}
        for target, hop, context in found.outlinks:
            is_link = hop in (Hop.LINK, Hop.MANIFEST)
            is_eligible = eligible is None or target in eligible
            if (is_link or context.startswith(_VIEWERS)) and self.follows(target, url):
                chosen[target] = (target, Hop.LINK.value, context if is_eligible else ONLY_A_WAY)
            elif is_eligible and self._is_worth_a_request(target, is_link or context.startswith(_VIEWERS)):
                chosen.setdefault(target, (target, item, context))
        onward = [target for target, _, context in found.outlinks if context == "header/refresh"]
        if is_html(found.media_type) and _MENTIONS_REFRESH.search(body):
            onward += Markup(url, body, charset).refreshes()
        chosen |= {target: (target, Hop.LINK.value, REFRESH) for target in onward}
        return tuple(chosen.values())

    def _eligible(self, url: str, body: bytes, charset: str | None, found: Content) -> set[str] | None:
        """The URLs whose links are in the right place and have the right text. None means all."""
        criteria = self.criteria
        if not (criteria.within or criteria.keep_text) or not is_html(found.media_type):
            return set() if criteria.keep_text else None
        markup = Markup(url, body, charset)
        if not markup.is_whole:
            raise NestedTooDeeply
        links = markup.links(criteria.within)
        return {
            target
            for target, elements in links.items()
            if not criteria.keep_text or any(criteria.keeps_text(link_text(each)) for each in elements)
        }

    def _is_worth_a_request(self, url: str, is_link: bool) -> bool:
        """Only a request shows where a link ends. Images and the like must match as they are written."""
        criteria = self.criteria
        if is_link and not criteria.links_only:
            return True
        named = type_named_by(url)
        return criteria.keeps_address(url) and (criteria.keeps_type(named) or (is_link and not named))


def _domain(url: str) -> str:
    return registered_domain(host_of(url))
