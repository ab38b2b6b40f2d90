"""A worker's reading of the responses of a crawl with a login."""

import re

from heritrix_py.crawl.candidate import Candidate, with_note
from heritrix_py.crawl.fetch.values import Exchange, LoginUse, Request
from heritrix_py.crawl.login import urls
from heritrix_py.crawl.login.cookie_names import is_session
from heritrix_py.crawl.login.evidence import ASKS_FOR_LOGIN, NOTE, Evidence, Sign
from heritrix_py.crawl.login.pages import read_signs
from heritrix_py.crawl.statuses import is_redirect
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.web.urls import resolve_header

_MUTATION = re.compile(rb'"query"\s*:\s*"(?:\s|\\n)*mutation\b|^\s*mutation\b')


def with_page_signs(found: Content, url: str, body: bytes, charset: str | None) -> Content:
    """What a page holds, with a note on each link that acts, and with the page's `Sign`."""
    page = read_signs(url, body, charset)
    outlinks = tuple(
        (to, hop, with_note(context, NOTE, page.actions[to]) if to in page.actions else context)
        for to, hop, context in found.outlinks
    )
    if page.offers_logout or page.is_login_page:
        sign = Sign.LOGOUT_LINK if page.offers_logout else Sign.LOGIN_FORM
    else:
        sign = Sign.LOGIN_LINK if page.offers_login else Sign.NONE
    return found._replace(outlinks=outlinks, login=sign)


def with_final_sign(
    content: Content, candidate: Candidate, exchange: Exchange, is_anonymous: bool
) -> Content:
    """The same with the sign of the whole response, which is empty if that says nothing of our login."""
    sign = _sign(content.login, candidate, exchange, is_anonymous)
    # Login pages in place of every page are no bot check.
    return content._replace(login=sign, signature="" if sign in ASKS_FOR_LOGIN else content.signature)


def with_request_note(context: str, request: Request) -> str:
    """The context of a request that a page's script makes. Pages POST to read too, so the body decides."""
    is_form = any("urlencoded" in value for name, value in request.headers if name.lower() == "content-type")
    changes = request.method in ("DELETE", "PUT", "PATCH") or _MUTATION.search(request.body)
    if changes or (is_form and urls.form_acts(request.body.decode(errors="replace"))):
        return with_note(context, NOTE, Evidence.METHOD)
    return context


def _sign(of_page: str, candidate: Candidate, exchange: Exchange, is_anonymous: bool) -> str:
    url, status = candidate.url, exchange.status
    location = exchange.head.headers.get("location") if is_redirect(status) else None
    target = resolve_header(location, url) if location else None
    if exchange.login is LoginUse.NONE or exchange.send_again:
        return ""
    if exchange.login is LoginUse.WITHHELD and not is_anonymous:
        return "" if target and target.startswith("https:") else Sign.NOT_SENT
    if status == 401:
        return Sign.UNAUTHORIZED
    if target and urls.leads_back(target, url):
        return Sign.LOGIN_REDIRECT
    if urls.logs_in(url) and (target or of_page in (Sign.LOGIN_FORM, Sign.LOGIN_LINK)):
        return ""
    if target and (urls.logs_in(target) or urls.logs_out(target)):
        return Sign.LOGIN_REDIRECT
    if of_page != Sign.LOGIN_FORM and any(map(is_session, exchange.cleared_cookies)):
        return Sign.SESSION_CLEARED
    return of_page or Sign.NONE
