"""From a profile to the settings that the fetcher takes."""

from collections.abc import Iterator
from pathlib import Path

from heritrix_py.crawl.fetch.values import FetchSettings, HostAccess
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.work.identity import user_agent


def fetch_settings(
    profile: Profile, authority: str, seed_origins: frozenset[str], spool: Path
) -> FetchSettings:
    """The settings for requests to one `host` or `host:port`; for "", those of the fetcher as a whole."""
    own = profile.for_host(authority)
    fetch = own.fetch
    return FetchSettings(
        user_agent=user_agent(own),
        timeout=fetch.deadline,
        idle_timeout=fetch.timeout,
        max_size=fetch.max_size,
        verify_certificates=fetch.verify_certificates,
        allow_old_tls=fetch.allow_old_tls,
        ca_file=fetch.ca_file or None,
        proxy=fetch.proxy or None,
        access=tuple(_access(profile, authority)),
        login_over_http=fetch.login_over_http,
        mask_credentials=fetch.mask_credentials,
        allow_private=fetch.allow_private_addresses,
        seed_origins=seed_origins,
        seed_hosts_only=not profile.scope.offsite,
        cookies_file=fetch.cookies_file or None,
        spool_dir=str(spool),
        max_idle_connections=profile.politeness.total_connections,
    )


def _access(profile: Profile, authority: str) -> Iterator[HostAccess]:
    """Port by port, since what is meant for https must not go out over http."""
    has_port = ":" in authority.rpartition("]")[2]
    for host in [authority] if has_port else [f"{authority}:443", f"{authority}:80"]:
        fetch = profile.for_host(host).fetch
        if fetch.username or fetch.password or fetch.headers:
            yield HostAccess(host, fetch.username, fetch.password, fetch.headers)
