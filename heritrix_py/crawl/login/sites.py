"""The sites at which a crawl has a login."""

import time
from collections.abc import Iterable

from heritrix_py.crawl.fetch.cookie_files import origins_with_storage, read_cookie_file
from heritrix_py.crawl.fetch.values import HostAccess
from heritrix_py.crawl.login.cookie_names import is_no_login, is_session
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.scope.sites import site_of
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import host_of


class LoginSites:
    """A login counts for its whole registered domain, since that is how far its session may reach.

    Making this raises `BadInput` if a file of cookies is unusable.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        cookies_file, state = profile.fetch.cookies_file, profile.browser.login_state
        self._cookies = read_cookie_file(cookies_file) if cookies_file else []
        if cookies_file and not self._cookies:
            raise BadInput(f"{cookies_file} holds no cookie. Log in, and export the site's cookies again.")
        hosts: set[str] = set()
        if state:
            hosts.update(cookie.domain.lstrip(".") for cookie in read_cookie_file(state))
            hosts.update(map(host_of, origins_with_storage(state)))
        hosts.update(
            host_of(f"http://{name.removeprefix('*.')}/")
            for name, own in profile.hosts.items()
            if _has_secret(own)
        )
        names = [(site_of(cookie.domain.lstrip(".")), cookie.name) for cookie in self._cookies]
        others = set(map(site_of, hosts))
        self._sites = others | {site for site, _ in names}
        self._without_login = self._sites - others - {site for site, name in names if not is_no_login(name)}
        self._with_session = {site for site, name in names if is_session(name)}

    def __bool__(self) -> bool:
        return bool(self._sites)

    def covers(self, url: str) -> bool:
        if not self._sites:
            return False
        host = host_of(url)
        # A section such as `*.gov.uk` names many sites.
        return site_of(host) in self._sites or _has_secret(self._profile.for_host(host))

    def is_surely_no_login(self, host: str) -> bool:
        """Whether a host gets nothing but cookies that are known for something else, such as a consent."""
        return site_of(host) in self._without_login and not _has_secret(self._profile.for_host(host))

    def has_session(self, site: str) -> bool:
        """Whether the cookies file has a cookie for a site that is named as a session's."""
        return site in self._with_session

    def warning(self, seeds: Iterable[str]) -> str | None:
        """A warning if the cookies file can do nothing for the seeds."""
        if not self._cookies:
            return None
        sites = {site_of(host_of(seed)) for seed in seeds}
        fitting = [cookie for cookie in self._cookies if site_of(cookie.domain) in sites]
        if not all(cookie.has_expired(time.time()) for cookie in fitting):
            return None
        what = "only expired cookies" if fitting else "no cookie"
        return f"{self._profile.fetch.cookies_file} has {what} for the seeds. Log in, and export it again."


def _has_secret(profile: Profile) -> bool:
    fetch = profile.fetch
    return HostAccess("", fetch.username, fetch.password, fetch.headers).is_login
