"""Which hosts and addresses a crawl may contact.

A page can link to anything, including the crawler's own machine and the network behind its firewall.
"""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed
from heritrix_py.crawl.scope.sites import site_of
from heritrix_py.web.urls import UrlParts, host_of, without_www

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not on the public internet, though some versions of Python call them global. The last is Azure's host agent.
_ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("192.88.99.0/24"), ip_network("168.63.129.16/32"))


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet. One that wraps an IPv4 address is judged by that."""
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        wrapped = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if wrapped is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = wrapped
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _ALSO_PRIVATE)


def fixed_addresses(host: str) -> tuple[str, ...]:
    """The addresses of a host that needs no look-up: an IP address, or a `localhost` name (RFC 6761)."""
    name = host.removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return ("127.0.0.1", "::1")
    try:
        return (str(ip_address(name.strip("[]"))),)
    except ValueError:
        return ()


def is_address(host: str) -> bool:
    return host.strip("[]") in fixed_addresses(host)


def public_addresses(host: str, addresses: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a host's addresses that are public. Fails when it has only private ones."""
    allowed = tuple(filter(is_public, addresses))
    if addresses and not allowed:
        raise FetchFailed(
            FailureKind.PRIVATE_ADDRESS,
            f"{host} is at the private address {addresses[0]}. "
            "To fetch from it, give it as a seed or set fetch.allow_private_addresses = true.",
        )
    return allowed


class AddressPolicy:
    """Knows the origins that the operator named, with or without `www.`."""

    def __init__(self, seed_origins: Iterable[str], seed_hosts_only: bool) -> None:
        self._seed_hosts: set[str] = set()
        self._seed_origins: set[str] = set()
        self._seed_hosts_only = seed_hosts_only
        self.add_seed_origins(seed_origins)

    def add_seed_origins(self, origins: Iterable[str]) -> None:
        added = [origin.replace("://www.", "://") for origin in origins]
        self._seed_hosts.update(map(host_of, added))
        self._seed_origins.update(added)
        self._plain_sites: dict[str, bool] = {}

    def seeds_say_http(self, parts: UrlParts) -> bool:
        """Whether a seed has this http origin, or all the seeds in its domain use plain http."""
        if parts.origin.replace("://www.", "://") in self._seed_origins:
            return True
        site, known = site_of(parts.host), self._plain_sites
        if site not in known:
            seeds = [seed for seed in self._seed_origins.copy() if site in seed]
            known[site] = {seed[:5] for seed in seeds if site_of(host_of(seed)) == site} == {"http:"}
        return parts.port == 80 and known[site]

    def is_seed_host(self, host: str) -> bool:
        return without_www(host) in self._seed_hosts

    def check_host(self, host: str) -> None:
        """Fail if this host may not even be looked up."""
        if self._seed_hosts_only and not self.is_seed_host(host):
            raise FetchFailed(FailureKind.OFFSITE, f"{host} is not a seed's host, and --no-offsite is set.")
