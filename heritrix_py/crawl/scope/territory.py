"""The places that the seeds put in scope. A look-up costs the same for one seed or a million."""

from collections import Counter
from urllib.parse import unquote

from heritrix_py.crawl.scope.sites import is_public_suffix, registered_domain, site_and_target, site_host
from heritrix_py.web.urls import resolve

# No path holds this character, so a prefix that ends in it matches one URL only.
_END = "\u2403"


class Territory:
    """Path prefixes on sites, and whole domains. The scheme and `www.` make no difference."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._prefixes: Counter[str] = Counter()
        self._lengths: dict[str, tuple[int, ...]] = {}
        self._domains: set[str] = set()

    def add(self, url: str) -> None:
        """Take in what a seed at `url` stands for."""
        site, target = site_and_target(url)
        self._add_prefix(site, self.prefix_of(target))
        if self._kind == "domain":
            domain = registered_domain(site_host(site))
            # www.gov.uk is one site, and not all of gov.uk.
            if not is_public_suffix(domain):
                self._domains.add(domain)

    def withdraw(self, url: str) -> None:
        """Give up the prefix that `add(url)` took in, unless another seed has it too."""
        site, target = site_and_target(url)
        self._prefixes[site + self.prefix_of(target)] -= 1

    def add_surt(self, surt: str) -> None:
        """Take in a SURT prefix: `http://(org,example,` is a domain, and `org,example)/a/` a path."""
        labels, closed, path = surt.partition(")")
        labels, _, port = labels.rpartition("(")[2].lstrip("+").lower().partition(":")
        host = ".".join(reversed(labels.strip(",").split(",")))
        if not closed:
            self._domains.add(host)
        elif url := resolve(f"http://{host}:{port.strip(',')}{path}"):
            site, target = site_and_target(url)
            self._add_prefix(site, _plain(target))

    def prefix_of(self, target: str) -> str:
        """The prefix that a seed with this path and query stands for."""
        if self._kind == "folder":
            return _plain(target.partition("?")[0].rpartition("/")[0] + "/")
        if self._kind == "page":
            return _plain(target) + _END
        return _plain(target) if self._kind == "prefix" else "/"

    def holds(self, url: str) -> bool:
        site, target = site_and_target(url)
        if lengths := self._lengths.get(site):
            # The slash lets in `/docs`, which is a usual way to link to the folder `/docs/`.
            target = _plain(target) + (_END if self._kind == "page" else "/")
            for length in lengths:
                if length <= len(target) and self._prefixes.get(site + target[:length]):
                    return True
        return self._kind == "any" or self._holds_whole(site)

    def touches(self, url: str) -> bool:
        """Whether any part of the URL's site is in scope."""
        return self._kind == "any" or self.names(url)

    def names(self, url: str) -> bool:
        """Whether a seed or a SURT prefix stands for any part of the URL's site."""
        site = site_and_target(url)[0]
        return site in self._lengths or self._holds_whole(site)

    def _add_prefix(self, site: str, prefix: str) -> None:
        self._prefixes[site + prefix] += 1
        lengths = self._lengths.get(site, ())
        if len(prefix) not in lengths:
            self._lengths[site] = (*lengths, len(prefix))

    def _holds_whole(self, site: str) -> bool:
        host = site_host(site) if self._domains else ""
        if host and "www." + host in self._domains:
            return True
        while host:
            if host in self._domains:
                return True
            host = host.partition(".")[2]
        return False


def _plain(target: str) -> str:
    """`/%7Euser/` and `/~user/` are one place."""
    return unquote(target, "latin-1") if "%" in target else target
