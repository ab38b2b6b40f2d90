"""How a harvest guides its crawl: which links of a page count, and whose links are taken up.

A link to a page that is to be walked through is a `Hop.LINK`. Any other is a `Hop.MANIFEST`: an item that
the page lists, which is fetched for itself. A redirect keeps the letter, so the path says which a URL is.
What a page needs in order to display stays a `Hop.EMBED`, and is left to the profile.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.guide import Guide
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.scope.rules import ABSTAIN, ACCEPT, REJECT, Verdict
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.harvest.criteria import Criteria
from heritrix_py.harvest.formats import type_named_by
from heritrix_py.harvest.probing import worth_probing
from heritrix_py.harvest.selectors import Markup, link_text
from heritrix_py.web.media import is_html
from heritrix_py.web.urls import host_of

ONLY_A_WAY = "follow"
"""The context of a link that is followed, but whose place or text rules it out as a document."""
REFRESH = "refresh"
"""The context of a page's own way of redirecting, which is followed without being asked for."""
UNLIKELY = "unlikely"
"""The context of a link that is noted but not requested, as it hardly leads to a document."""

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
    with_requisites: bool = True
    name: str = "harvest"

    @classmethod
    def from_seeds(cls, criteria: Criteria, seeds: Iterable[str], with_requisites: bool = True) -> "Walk":
        return cls(criteria, frozenset(map(_domain, seeds)), with_requisites)

    def guide(self) -> Guide:
        return Guide(self, self.choose_links)

    def decide(self, candidate: Candidate) -> Verdict:
        """Accept redirects, and the links and requisites of the pages that are walked through."""
        if candidate.is_seed or candidate.hops.endswith(Hop.PREREQUISITE):
            return ABSTAIN
        if candidate.hops.endswith(Hop.REDIRECT):
            return ACCEPT
        is_from_item = candidate.hops[:-1].rstrip("R").endswith(Hop.MANIFEST)
        is_from_walk = not is_from_item or self.follows(candidate.via)
        if candidate.hops.endswith(Hop.EMBED):
            is_kept = self.criteria.keep and self.criteria.keeps_address(candidate.via)
            return ABSTAIN if is_from_walk or is_kept else REJECT
        if not candidate.hops.endswith((Hop.LINK, Hop.MANIFEST)) or candidate.context == UNLIKELY:
            return REJECT
        return ACCEPT if is_from_walk else REJECT

    def follows(self, url: str, page: str | None = None) -> bool:
        """A loose pattern must not walk the whole web, so it reaches another site only by naming it."""
        if not self.criteria.follows(url):
            return False
        domain = _domain(url)
        is_named = any(domain in pattern.replace("\\", "") for pattern in self.criteria.follow)
        return is_named or domain in self.domains or (page is not None and domain == _domain(page))

    def choose_links(self, url: str, body: bytes, charset: str | None, found: Content) -> tuple[Outlink, ...]:
        """The answer does not depend on the path to the page, since a better path may turn up later."""
        embeds = [link for link in found.outlinks if link[1] == Hop.EMBED and self.with_requisites]
        if found.media_type == "text/css":
            return tuple(embeds)
        eligible = self._eligible(url, body, charset, found)
        # The engine holds back only this kind of link on a page that asks for it.
        item = (Hop.LINK if found.nofollow else Hop.MANIFEST).value
        chosen: dict[str, Outlink] = {}
        others: dict[str, str] = {}
        has_match = False
        for target, hop, context in found.outlinks:
            is_viewed = context.startswith(_VIEWERS)
            is_link = is_viewed or hop in (Hop.LINK, Hop.MANIFEST)
            is_eligible = eligible is None or target in eligible
            if is_link and self.follows(target, url):
                chosen[target] = (target, Hop.LINK.value, context if is_eligible else ONLY_A_WAY)
            elif is_eligible and self._matches(target, is_link):
                chosen.setdefault(target, (target, item, context))
                has_match = True
            elif is_eligible and is_viewed and not self.criteria.links_only:
                chosen.setdefault(target, (target, item, context))
            elif is_eligible and is_link and not self.criteria.links_only:
                others.setdefault(target, context)
        others = {target: context for target, context in others.items() if target not in chosen}
        text_of = _link_texts(url, body, charset, found)
        probes = worth_probing(self.criteria, url, list(others), has_match, text_of)
        chosen |= {target: (target, item, context) for target, context in others.items() if target in probes}
        onward = [target for target, _, context in found.outlinks if context == "header/refresh"]
        if is_html(found.media_type) and _MENTIONS_REFRESH.search(body):
            onward += Markup(url, body, charset).refreshes()
        chosen |= {target: (target, Hop.LINK.value, REFRESH) for target in onward}
        unlikely = [(target, Hop.MANIFEST.value, UNLIKELY) for target in others if target not in chosen]
        return (*chosen.values(), *(link for link in embeds if link[0] not in chosen), *unlikely)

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

    def _matches(self, url: str, is_link: bool) -> bool:
        """As it is written. Only a request shows the type of a link that names none."""
        criteria, named = self.criteria, type_named_by(url)
        may_be_any_type = is_link and not named and bool(criteria.keep or criteria.links_only)
        return criteria.keeps_address(url) and (criteria.keeps_type(named) or may_be_any_type)


def _link_texts(url: str, body: bytes, charset: str | None, found: Content) -> Callable[[str], str]:
    """What a page's links to a URL say. The page is parsed only when this is first asked."""
    links = cache(lambda: Markup(url, body, charset).links(None) if is_html(found.media_type) else {})
    return lambda target: " ".join(map(link_text, links().get(target, ())))


def _domain(url: str) -> str:
    return registered_domain(host_of(url))
