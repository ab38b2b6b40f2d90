"""Which links that don't match as written are requested all the same, to see where they lead."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import unquote

from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.harvest.criteria import Criteria
from heritrix_py.harvest.formats import type_named_by
from heritrix_py.web.media import is_html
from heritrix_py.web.urls import host_of, split

FEW_LINKS = 50
_DOWNLOAD = re.compile(
    r"download|attach|redirect|bitstream|fetch|export|full.?text|pdf|report|rapport|bericht|informe"
    r"|t[eé]l[eé]charg|descarg|herunterlad|scarica|baixar"
    r"|(?<![a-z])(?:get|dl|doi|hdl|handle|purl|urn|ark|docs?|documents?|files?|media|go|out)(?![a-z])|getfile",
    re.IGNORECASE,
)
_SHORTENERS = frozenset(["bit.ly", "tinyurl.com", "t.co", "ow.ly", "is.gd", "perma.cc"])
_NOT_DOCUMENTS = ("image/", "audio/", "video/", "font/", "text/css")


def worth_probing(
    criteria: Criteria, page: str, links: Sequence[str], has_match: bool, text_of: Callable[[str], str]
) -> set[str]:
    """Those of a page's other links that may well end at a document.

    The links to the page's own site are all tried when that is cheap, or when the page would give nothing.
    """
    if criteria.check_all_links or criteria.keep_text or criteria.within:
        return set(links)
    home = registered_domain(host_of(page))
    own = {
        link
        for link in links
        if registered_domain(host_of(link)) == home and not type_named_by(link).startswith(_NOT_DOCUMENTS)
    }
    chosen = own if len(own) <= FEW_LINKS or not has_match else set()
    return chosen | {link for link in links if link not in chosen and _suggests_a_file(link, text_of)}


def _suggests_a_file(link: str, text_of: Callable[[str], str]) -> bool:
    named, host = type_named_by(link), host_of(link)
    if named.startswith(_NOT_DOCUMENTS):
        return False
    if (named and not is_html(named)) or host in _SHORTENERS:
        return True
    is_bare_site = split(link).path == "/" and "?" not in link
    return not is_bare_site and bool(_DOWNLOAD.search(unquote(link)) or _DOWNLOAD.search(text_of(link)))
