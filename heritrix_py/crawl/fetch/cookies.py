"""The crawl's cookies: one jar for each site, safe for threads."""

import hashlib
import threading
import time
from dataclasses import replace

from heritrix_py.crawl.fetch.addresses import is_address
from heritrix_py.crawl.fetch.cookie_files import read_cookie_file
from heritrix_py.crawl.fetch.set_cookie import parse_set_cookie
from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.scope.sites import site_of
from heritrix_py.web.headers import Headers
from heritrix_py.web.urls import UrlParts

# As in browsers. Without a limit a site could grow our requests until it refuses them.
MAX_COOKIES_FOR_SITE = 180

_Jar = dict[tuple[str, str, str], SavedCookie]
"""Cookies by domain, path and name, the oldest first."""


class CookieStore:
    """A site is a registered domain, which is as far as a cookie can reach."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jars: dict[str, _Jar] = {}
        self._from_files: dict[str, set[SavedCookie]] = {}
        self._logins: dict[str, str] = {}
        """For each site that has a login, the value of `SavedCookie.login`."""

    def load(self, path: str) -> None:
        """Add the operator's cookies from a file. Raises `BadInput` if it is not a cookies file."""
        for cookie in read_cookie_file(path):
            site = site_of(cookie.domain)
            with self._lock:
                self._from_files.setdefault(site, set()).add(self._put(cookie))
                so_far = f"{self._logins.get(site, '')} {cookie.name}={cookie.value}"
                self._logins[site] = hashlib.sha256(so_far.encode()).hexdigest()[:16]

    def note_login(self, host: str) -> None:
        """Treat a site's cookies as secrets from now on: a password or a key may earn a session."""
        self._logins.setdefault(site_of(host), "password")

    def has_login(self, host: str) -> bool:
        return bool(self._logins) and site_of(host) in self._logins

    def restore(self, saved: SavedCookie) -> None:
        """Take up a cookie that a server set, unless the operator has given other cookies since."""
        site = site_of(saved.domain)
        with self._lock:
            if site in self._from_files and saved.login != self._logins[site]:
                return
            if saved.login:
                self._logins.setdefault(site, saved.login)
            self._put(saved)

    def saved(self, host: str | None) -> list[SavedCookie]:
        """The live cookies that servers have set, all or for one host's site."""
        now = time.time()
        with self._lock:
            return [
                replace(cookie, login=self._logins.get(site, ""))
                for site in (list(self._jars) if host is None else [site_of(host)])
                for cookie in self._jars.get(site, {}).values()
                if cookie not in self._from_files.get(site, ()) and not cookie.has_expired(now)
            ]

    def header_for(self, parts: UrlParts, of_browser: str = "") -> str:
        """The value of `Cookie` for a URL, or "". Cookies that only a browser has are added."""
        jar = self._jars.get(site_of(parts.host)) if self._jars else None
        if not jar:
            return of_browser
        now, host, path = time.time(), parts.host, parts.path
        with self._lock:
            cookies = [
                cookie
                for cookie in jar.values()
                if _covers_host(cookie.domain, host)
                and _covers_path(cookie.path, path)
                and not cookie.has_expired(now)
                and (not cookie.secure or parts.scheme == "https")
            ]
        cookies.sort(key=lambda cookie: -len(cookie.path))
        pairs = [f"{cookie.name}={cookie.value}" if cookie.name else cookie.value for cookie in cookies]
        names = {pair.partition("=")[0] for pair in pairs}
        pairs += [pair for pair in of_browser.split("; ") if pair and pair.partition("=")[0] not in names]
        return "; ".join(pairs)

    def accept(self, parts: UrlParts, headers: Headers, received: float | None = None) -> list[str]:
        """Take a response's `Set-Cookie` headers. Returns the names of the cookies that it cleared."""
        now, date, site = received or time.time(), headers.get("date", ""), site_of(parts.host)
        cleared: dict[str, bool] = {}
        with self._lock:
            jar = self._jars.setdefault(site, {})
            for header in headers.get_all("set-cookie")[:MAX_COOKIES_FOR_SITE]:
                cookie = parse_set_cookie(header, parts, now, date)
                if cookie and (parts.scheme == "https" or not _shadows_secure_cookie(cookie, jar)):
                    old = jar.get(_key(cookie))
                    had_value = bool(old and old.value and not old.has_expired(now))
                    cleared[cookie.name] = had_value and (cookie.has_expired(now) or not cookie.value)
                    self._put(cookie)
            if len(jar) > MAX_COOKIES_FOR_SITE:
                self._evict(site, now)
        return [name for name, is_cleared in cleared.items() if is_cleared]

    def _put(self, cookie: SavedCookie) -> SavedCookie:
        host = cookie.domain.lstrip(".")
        if "." not in host or is_address(host):
            cookie = replace(cookie, domain=host)
        jar = self._jars.setdefault(site_of(host), {})
        # A cookie keeps its age, and so its place in the header, only while its value stays.
        if (old := jar.get(_key(cookie))) and old.value != cookie.value:
            del jar[_key(cookie)]
        jar[_key(cookie)] = cookie
        return cookie

    def _evict(self, site: str, now: float) -> None:
        jar = self._jars[site]
        from_site = [cookie for cookie in jar.values() if cookie not in self._from_files.get(site, ())]
        from_site.sort(key=lambda cookie: not cookie.has_expired(now))
        for cookie in from_site[:-MAX_COOKIES_FOR_SITE]:
            del jar[_key(cookie)]


def _key(cookie: SavedCookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name


def _covers_host(domain: str, host: str) -> bool:
    return domain == host or (domain.startswith(".") and f".{host}".endswith(domain))


def _covers_path(prefix: str, path: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")


def _shadows_secure_cookie(new: SavedCookie, jar: _Jar) -> bool:
    """Plain http may not replace or hide a cookie that https has set."""
    host = new.domain.lstrip(".")
    return any(
        old.secure
        and old.name == new.name
        and _covers_path(old.path, new.path)
        and (_covers_host(old.domain, host) or _covers_host(new.domain, old.domain.lstrip(".")))
        and not old.has_expired(time.time())
        for old in jar.values()
    )
