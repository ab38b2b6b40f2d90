"""Prepares what a request owes to earlier ones and to the operator: cookies, logins and secret headers."""

from heritrix_py.crawl.fetch.addresses import AddressPolicy
from heritrix_py.crawl.fetch.cookies import CookieStore
from heritrix_py.crawl.fetch.logins import Logins, access_for
from heritrix_py.crawl.fetch.outgoing import Additions, Field
from heritrix_py.crawl.fetch.values import FetchSettings, LoginUse, Request, is_secret_header
from heritrix_py.web.credentials import MASK, masked_cookies
from heritrix_py.web.urls import UrlParts

_NOTHING = Additions([], LoginUse.NONE)


class Session:
    """Replaces `requests.Session`, which reads `~/.netrc` and the environment, and re-quotes URLs."""

    def __init__(self, policy: AddressPolicy) -> None:
        self.cookies = CookieStore()
        self.logins = Logins()
        self._policy = policy

    def prepare(self, request: Request, parts: UrlParts, settings: FetchSettings) -> Additions:
        access = access_for(parts, settings) if settings.access else None
        if access and access.is_login:
            self.cookies.note_login(parts.host)
        has_login = self.cookies.has_login(parts.host)
        headers = access.headers if access else ()
        if has_login and (request.anonymous or not self._may_carry_secrets(parts, settings)):
            harmless = [Field(name, value, MASK) for name, value in headers if not is_secret_header(name)]
            return Additions(harmless, LoginUse.WITHHELD)
        cookie = self.cookies.header_for(parts, request.cookies)
        if not (access or cookie or has_login):
            return _NOTHING
        fields = [Field(name, value, MASK) for name, value in headers if name.lower() != "cookie"]
        authorization = access and self.logins.authorization(access, request, parts)
        if authorization:
            fields.append(Field("Authorization", authorization, MASK))
        given = [value for name, value in headers if name.lower() == "cookie"]
        if cookie := "; ".join(filter(None, [*given, cookie])):
            fields.append(Field("Cookie", cookie, masked_cookies(cookie) if has_login else None))
        return Additions(fields, LoginUse.SENT if has_login else LoginUse.NONE, bool(authorization))

    def _may_carry_secrets(self, parts: UrlParts, settings: FetchSettings) -> bool:
        """Plain http may only where the operator has said http: in the profile, or in the seeds."""
        if parts.scheme == "https":
            return True
        return parts.port != 443 and (settings.login_over_http or self._policy.seeds_say_http(parts))
