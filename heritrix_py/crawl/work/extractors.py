"""Link extractors that the operator wrote in Python and named in the profile."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.user_code import load_function
from heritrix_py.web.urls import resolve

_HOPS = {"link": Hop.LINK.value, "embed": Hop.EMBED.value}


class Extractor(NamedTuple):
    """A function of a URL, its decoded body and its media type. It gives links, or `(url, "embed")` pairs."""

    name: str
    function: Callable[[str, bytes, str], Iterable[str | tuple[str, str]] | None]


def load_extractor(reference: str) -> Extractor:
    """The extractor at `file.py:name` or `module:name`."""
    name, function = load_function("discovery.extractors", reference)
    return Extractor(f"custom:{name}", function)


def run_extractors(
    extractors: Iterable[Extractor], url: str, body: bytes, media_type: str
) -> tuple[tuple[Outlink, ...], str | None]:
    """What they find, and how one failed, if any did. A failure costs no link that was found otherwise."""
    outlinks, problem = [], None
    for name, function in extractors:
        try:
            found = function(url, body, media_type) or ()
            for item in [found] if isinstance(found, str) else found:
                written, kind = (item, "link") if isinstance(item, str) else item
                if link := resolve(written, url):
                    outlinks.append((link, _HOPS[kind], name))
        except Exception as error:
            problem = f"the extractor {name} failed with {error!r:.200}"
    return tuple(outlinks), problem
