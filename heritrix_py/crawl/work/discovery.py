"""Every way of finding URLs in a response: markup, scripts, listings, headers and the operator's own."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from heritrix_py.crawl.candidate import Candidate, Hop, with_note
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.profile import Profile
from heritrix_py.extract.header_links import header_links, header_says_nofollow
from heritrix_py.extract.links import Link, LinkKind, PageLinks, find_links, has_links
from heritrix_py.extract.listings import Listing, Role, may_be_listing, read_listing
from heritrix_py.extract.scanner.source import Source
from heritrix_py.extract.scripts import ScriptLink, script_links
from heritrix_py.web.codings import GZIP_MAGIC
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import is_html, is_script, is_xml
from heritrix_py.web.referrers import is_default, policy_named

if TYPE_CHECKING:
    from heritrix_py.crawl.topic.pages import PageWords

# Forms and hints are absent: fetching a form's address may change something on the server.
_HOPS = {
    LinkKind.NAVIGATION: Hop.LINK.value,
    LinkKind.EMBED: Hop.EMBED.value,
    LinkKind.MEDIA: Hop.EMBED.value,
}
_DEEPEST_SITEMAP = 5
POLICY_NOTE = "referrerpolicy"


class Content(NamedTuple):
    """What a response holds."""

    media_type: str
    outlinks: tuple[Outlink, ...] = ()
    nofollow: bool = False
    problem: str | None = None
    robots_body: bytes = b""
    modified: tuple[tuple[str, float], ...] = ()
    relevance: float | None = None
    words: "PageWords | None" = None
    interstitial: str = ""
    signature: str = ""
    login: str = ""


LinkChooser = Callable[[str, bytes, str | None, Content], tuple[Outlink, ...]]
"""Given a URL, its decoded body, its charset label and what was found in it, says which links count.

The body is empty for a type that holds no links.
"""


def may_name_urls(candidate: Candidate, media_type: str, start: bytes) -> bool:
    """Whether a body that starts so is worth decoding to its end."""
    return has_links(media_type) or is_script(media_type) or _may_list(candidate, media_type, start)


def expects_listing(candidate: Candidate) -> bool:
    """Whether a URL was named as a sitemap, or is called like one."""
    url = candidate.url.lower()
    return candidate.last_hop == Hop.INFERRED or "sitemap" in url or ".xml.gz" in url


def discover_in_head(candidate: Candidate, headers: Headers, media_type: str, profile: Profile) -> Content:
    robots = profile.robots
    nofollow = robots.obey_nofollow and header_says_nofollow(headers, robots.agent)
    return Content(media_type, tuple(_followed(header_links(candidate.url, headers))), nofollow)


def discover_in_body(
    candidate: Candidate,
    body: bytes,
    media_type: str,
    charset: str | None,
    profile: Profile,
    headers: Headers,
) -> Content:
    url = candidate.url
    policy = policy_named(headers.tokens("referrer-policy")) if "referrer-policy" in headers else ""
    if _may_list(candidate, media_type, body) and (listing := read_listing(url, body, charset)):
        return _from_listing(candidate, listing, media_type)
    if is_script(media_type):
        page_url = _page_running(candidate)
        found = script_links(Source(body, charset, media_type).data, url, page_url)
        outlinks, problem = _from_scripts(found, "script", profile)
        return Content(media_type, _with_policies(outlinks, PageLinks(), policy), problem=problem)
    page = find_links(url, body, media_type, charset, profile.robots.agent)
    outlinks, problem = _from_scripts(page.script_links, "script/#text", profile)
    nofollow = profile.robots.obey_nofollow and page.nofollow
    return Content(
        media_type, _with_policies(_followed(page.links) + outlinks, page, policy), nofollow, problem
    )


def _followed(links: Iterable[Link]) -> list[Outlink]:
    return [(url, _HOPS[kind], context) for url, kind, context in links if kind in _HOPS]


def _with_policies(outlinks: list[Outlink], page: PageLinks, of_header: str) -> tuple[Outlink, ...]:
    """Each link with a note of its referrer policy, where that is not the default."""
    general = page.referrer_policy or of_header
    if is_default(general) and not page.link_policies:
        return tuple(outlinks)
    policies = (page.link_policies.get(url, general) for url, _, _ in outlinks)
    return tuple(
        (url, hop, context if is_default(policy) else with_note(context, POLICY_NOTE, policy))
        for (url, hop, context), policy in zip(outlinks, policies, strict=True)
    )


def _may_list(candidate: Candidate, media_type: str, start: bytes) -> bool:
    """A sitemap is often sent under the wrong type, but a link from a page seldom leads to one."""
    if media_type.startswith("image/"):
        return False
    if expects_listing(candidate) and (start.startswith(GZIP_MAGIC) or not start.lstrip().startswith(b"<")):
        # XML too may start otherwise: with a byte order mark, or a warning that the server printed.
        is_text = media_type.startswith("text/plain") or is_html(media_type) or is_xml(media_type)
        return is_text or start.startswith(GZIP_MAGIC)
    is_named = candidate.stands_for_seed or expects_listing(candidate)
    return (is_named or is_xml(media_type)) and may_be_listing(start)


def _from_listing(candidate: Candidate, listing: Listing, media_type: str) -> Content:
    """A further sitemap may lie anywhere. Everything else that is listed is for the scope to judge."""
    nests = listing.format == "sitemap" and candidate.hops.count(Hop.INFERRED) < _DEEPEST_SITEMAP
    further, listed = (Hop.INFERRED if nests else Hop.MANIFEST).value, Hop.MANIFEST.value
    entries = listing.entries
    return Content(
        "application/xml" if is_html(media_type) else media_type,
        tuple(
            (each.url, further if each.role is Role.LISTING else listed, listing.format) for each in entries
        ),
        problem=listing.problem and f"the {listing.format} was read only in part: {listing.problem}",
        modified=tuple((each.url, each.modified.timestamp()) for each in entries if each.modified),
    )


def _page_running(script: Candidate) -> str:
    """The page against which a script's strings resolve. Behind an import or a redirect, the seed."""
    if script.context.startswith(("script/@", "script/#", "link/@")):
        return script.via
    return script.seed or script.url


def _from_scripts(
    links: Iterable[ScriptLink], context: str, profile: Profile
) -> tuple[list[Outlink], str | None]:
    """The imports, and the first guesses. With them, what was left out, if anything."""
    found = dict.fromkeys(links)
    if not found:
        return [], None
    outlinks = [(url, Hop.EMBED.value, f"{context}/import") for url, is_guess in found if not is_guess]
    if not profile.discovery.scripts:
        return outlinks, None
    guesses = [url for url, is_guess in found if is_guess]
    limit = profile.discovery.max_guesses
    outlinks += [(url, Hop.GUESS.value, context) for url in guesses[:limit]]
    if len(guesses) > limit:
        return outlinks, f"{len(guesses) - limit} guesses were not tried (discovery.max_guesses)"
    return outlinks, None
