"""The crawl's cookies: one jar for each site, safe for threads."""

import threading
from email.message import Message
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any

from requests import PreparedRequest
from requests.cookies import MockRequest, MockResponse, RequestsCookieJar, create_cookie, get_cookie_header

from heritrix_py.crawl.fetch.addresses import fixed_addresses
from heritrix_py.crawl.fetch.cookie_files import read_cookie_file
from heritrix_py.crawl.fetch.outgoing import MASK, Field
from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.scope.sites import registered_domain
from heritrix_py.web.urls import UrlParts

# As in browsers. Without limits a site could grow our requests until it refuses them.
MAX_COOKIE_SIZE = 4096
MAX_COOKIES_FOR_SITE = 180


class CookieStore:
    """A jar walks all its cookies for each request, so one for the whole crawl would slow down with its size.

    Separate jars also keep a cookie for `.co.uk` or `.github.io` from reaching other people's sites.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jars: dict[str, RequestsCookieJar] = {}
        self._operators: set[Cookie] = set()
        self._secret_names: dict[str, set[str]] = {}

    def load(self, path: str) -> None:
        """Add the operator's cookies from a file. Raises `BadInput` if it is not a cookies file."""
        for saved in read_cookie_file(path):
            cookie = self.restore(saved)
            with self._lock:
                self._operators.add(cookie)
                self._secret_names.setdefault(_site_of(saved.domain), set()).add(saved.name)

    def restore(self, saved: SavedCookie) -> Cookie:
        name = saved.domain.lstrip(".")
        # http.cookiejar files a host without dots under "name.local", and an address has no subdomains.
        domain = f"{name}.local" if "." not in name else name if _is_address(name) else saved.domain
        cookie: Cookie = create_cookie(saved.name, "", domain=domain, path=saved.path, secure=saved.secure)  # type: ignore[no-untyped-call]
        cookie.value, cookie.expires = saved.value, saved.expires
        cookie.domain_specified = domain.startswith(".")
        with self._lock:
            self._jar(_site_of(name)).set_cookie(cookie)
        return cookie

    def saved(self, host: str | None) -> list[SavedCookie]:
        with self._lock:
            sites = list(self._jars) if host is None else [_site_of(host)]
            return [
                SavedCookie(c.domain if "." in site else site, c.path, c.name, c.value, c.secure, c.expires)
                for site in sites
                for c in self._jars.get(site, ())
                if c not in self._operators and not c.is_expired()
            ]

    def field_for(self, parts: UrlParts, of_browser: str = "") -> Field | None:
        """The `Cookie` header for a URL, if it has one. Cookies that only a browser has are added."""
        site = _site_of(parts.host)
        if site not in self._jars and not of_browser:
            return None
        with self._lock:
            value = get_cookie_header(self._jar(site), _prepared(parts))  # type: ignore[no-untyped-call]
        if of_browser:
            value = _joined(value or "", of_browser)
        if not value:
            return None
        secret = self._secret_names.get(site)
        return Field("Cookie", value, _mask(value, secret) if secret else None)

    def accept(self, parts: UrlParts, values: list[str]) -> None:
        """Take the `Set-Cookie` headers of a response."""
        headers: Any = Message()
        for value in values[:MAX_COOKIES_FOR_SITE]:
            if len(value) <= MAX_COOKIE_SIZE and not any(character in value for character in "\r\n\0"):
                headers["Set-Cookie"] = value
        request: Any = MockRequest(_prepared(parts))
        response: Any = MockResponse(headers)
        site = _site_of(parts.host)
        with self._lock:
            jar = self._jar(site)
            for cookie in jar.make_cookies(response, request):
                if not cookie.domain_specified or _site_of(cookie.domain) == site:
                    jar.set_cookie_if_ok(cookie, request)
            from_site = [cookie for cookie in jar if cookie not in self._operators]
            for cookie in from_site[:-MAX_COOKIES_FOR_SITE]:
                jar.clear(cookie.domain, cookie.path, cookie.name)

    def _jar(self, site: str) -> RequestsCookieJar:
        if site not in self._jars:
            # By default a cookie without `Domain` would go to subdomains too.
            policy = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
            self._jars[site] = RequestsCookieJar(policy)
        return self._jars[site]


def _prepared(parts: UrlParts) -> PreparedRequest:
    prepared = PreparedRequest()
    prepared.url = f"{parts.scheme}://{parts.authority}{parts.target}"
    prepared.prepare_headers(None)
    return prepared


def _joined(ours: str, theirs: str) -> str:
    pairs = ours.split("; ") if ours else []
    names = {pair.partition("=")[0] for pair in pairs}
    return "; ".join(pairs + [pair for pair in theirs.split("; ") if pair.partition("=")[0] not in names])


def _mask(header: str, secret_names: set[str]) -> str:
    pairs = [(pair.partition("=")[0], pair) for pair in header.split("; ")]
    return "; ".join(f"{name}={MASK}" if name in secret_names else pair for name, pair in pairs)


def _is_address(host: str) -> bool:
    return host.strip("[]") in fixed_addresses(host)


def _site_of(host: str) -> str:
    return registered_domain(host.strip("."))
