"""Prepares what a request owes to earlier ones and to the operator: cookies, logins and secret headers."""

from heritrix_py.crawl.fetch.cookies import CookieStore
from heritrix_py.crawl.fetch.logins import Logins, access_for
from heritrix_py.crawl.fetch.outgoing import MASK, Additions, Field
from heritrix_py.crawl.fetch.values import FetchSettings, Request
from heritrix_py.web.urls import UrlParts


class Session:
    """Replaces `requests.Session`, which reads `~/.netrc` and the environment, and re-quotes URLs."""

    def __init__(self) -> None:
        self.cookies = CookieStore()
        self.logins = Logins()

    def prepare(self, request: Request, parts: UrlParts, settings: FetchSettings) -> Additions:
        cookie = self.cookies.field_for(parts, request.cookies)
        fields: list[Field] = []
        authorization = None
        if access := access_for(parts, settings):
            for name, value in access.headers:
                if cookie and name.lower() == "cookie":
                    shown = cookie.masked or cookie.value
                    cookie = Field("Cookie", f"{value}; {cookie.value}", f"{MASK}; {shown}")
                else:
                    fields.append(Field(name, value, MASK))
            if authorization := self.logins.authorization(access, request, parts):
                fields.append(Field("Authorization", authorization, MASK))
        if cookie:
            fields.append(cookie)
        return Additions(fields, logged_in=authorization is not None)
