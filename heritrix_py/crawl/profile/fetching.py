"""What a profile means for the fetcher."""

from collections.abc import Iterable
from importlib.metadata import version
from urllib.parse import quote

from heritrix_py.crawl.fetch.values import FetchSettings, HostAccess
from heritrix_py.crawl.profile.settings import Profile
from heritrix_py.web.urls import host_of

_PLAIN = "".join(map(chr, range(0x20, 0x7F)))


def user_agent(profile: Profile) -> str:
    """The User-Agent header: the name that robots.txt is read for, our version, and the contact."""
    contact = f" (+{profile.operator.contact})" if profile.operator.contact else ""
    product = f"{profile.robots.agent}/{version('heritrix-py')}"
    return quote(profile.fetch.user_agent or product + contact, safe=_PLAIN)


def fetch_settings(
    profile: Profile, seeds: Iterable[str] = (), spool_dir: str | None = None
) -> FetchSettings:
    """The fetcher's settings for a crawl of `seeds`."""
    fetch = profile.fetch
    access = tuple(
        HostAccess(host, own.fetch.username, own.fetch.password, headers=own.fetch.headers)
        for host, own in profile.hosts.items()
        if own.fetch.username or own.fetch.headers
    )
    return FetchSettings(
        user_agent=user_agent(profile),
        timeout=fetch.deadline,
        idle_timeout=fetch.timeout,
        max_size=fetch.max_size,
        verify_certificates=fetch.verify_certificates,
        allow_old_tls=fetch.allow_old_tls,
        ca_file=fetch.ca_file or None,
        proxy=fetch.proxy or None,
        access=access,
        mask_credentials=fetch.mask_credentials,
        allow_private=fetch.allow_private_addresses,
        seed_hosts=frozenset(map(host_of, seeds)),
        seed_hosts_only=not profile.scope.offsite,
        cookies_file=fetch.cookies_file or None,
        spool_dir=spool_dir,
    )
