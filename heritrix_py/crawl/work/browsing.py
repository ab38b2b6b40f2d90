"""Shows captured pages in a browser, and feeds it from the crawl's own fetcher and WARC files."""

import html
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from msgspec import structs

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.enquiries import Clearance, Enquiry, Line
from heritrix_py.crawl.fetch.browser.installation import require_playwright
from heritrix_py.crawl.fetch.browser.values import Answer, Plan, Rendering, Wish
from heritrix_py.crawl.fetch.fetcher import Fetcher
from heritrix_py.crawl.fetch.values import Request
from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome, Task
from heritrix_py.crawl.login.evidence import NOTE, Sign
from heritrix_py.crawl.login.pages import label_acts
from heritrix_py.crawl.login.responses import with_request_note
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.crawl.work.identity import user_agent
from heritrix_py.crawl.work.originals import Originals
from heritrix_py.crawl.work.reading import MAX_PAGE
from heritrix_py.web.codings import ContentDecoder
from heritrix_py.web.headers import Headers
from heritrix_py.web.media import is_html
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import split

_MOST_REQUESTS = 5000
_STREAM_SECONDS = 3.0
"""How much of an event stream is recorded. It never ends by itself."""
_LEAST_SECONDS = 5.0


class Resource:
    """A request that a page made, and then the response that the page is to get."""

    def __init__(self, request: Request, seconds: float) -> None:
        self.request = request
        self.seconds = seconds
        self.answer: Answer | None = None

    def receive(self, head: ResponseHead, payload: Iterator[bytes]) -> None:
        self.answer = _answer(head, payload)


FetchResource = Callable[[Task, Lease, Resource], Outcome | None]
"""Makes and records a request as for any task. None if it was cancelled."""


class Browsing:
    """A worker's browsers. Making this raises `HeritrixError` if they can't be had."""

    def __init__(
        self, profile: Profile, fetcher: Fetcher, originals: Originals, fetch: FetchResource, has_login: bool
    ) -> None:
        require_playwright()
        from heritrix_py.crawl.fetch.browser.renderer import Renderer

        self._fetcher = fetcher
        self._originals = originals
        self._fetch = fetch
        self._has_login = has_login
        own = profile.browser
        sections = [each.browser for each in (profile, *profile.hosts.values())]
        selectors = {selector for each in sections for selector in (*each.click, each.submit) if selector}
        self.renderer = Renderer(own.chromium, own.windows, own.login_state, selectors)

    def wants(self, task: Task, head: ResponseHead, content: Content, profile: Profile) -> bool:
        """Whether to show a response. A frame is shown with its page, but a guess may be a route."""
        candidate, settings = task.candidate, profile.browser
        if task.robots_for or (candidate.is_requisite and not candidate.is_guess):
            return False
        is_download = head.headers.get("content-disposition", "").lower().startswith("attachment")
        if head.status != 200 or is_download or not is_html(content.media_type):
            return False
        return settings.enabled or any(re.search(pattern, candidate.url) for pattern in settings.urls)

    def show(
        self,
        page: Candidate,
        head: ResponseHead,
        payload: Iterator[bytes],
        profile: Profile,
        lease: Lease,
        line: Line,
    ) -> Rendering | None:
        """What a page becomes in a browser. None if that was cancelled."""
        answer, cookies = _answer(head, payload), self._fetcher.cookies_for(page.url)
        plan = Plan(
            page.url,
            answer,
            profile.browser,
            user_agent(profile),
            cookies,
            lease.delay,
            label_acts if self._has_login else None,
        )
        supply = _Supply(page, plan, lease, line, self._originals, self._fetch)
        rendering = self.renderer.render(plan, supply.answer)
        if rendering and supply.requests > _MOST_REQUESTS:
            return replace(rendering, problem=f"only the page's first {_MOST_REQUESTS:,} requests were made")
        return rendering

    @staticmethod
    def as_response(rendering: Rendering, head: ResponseHead) -> tuple[ResponseHead, Iterator[bytes]]:
        """A rendering in the form of a response, so that its links are found and chosen like any page's."""
        links = [f'<a href="{html.escape(url)}"></a>' for url in rendering.links]
        media = [f'<video src="{html.escape(url)}"></video>' for url in rendering.media]
        kept = [
            (name, value)
            for name, value in head.headers
            if name.lower() in ("x-robots-tag", "referrer-policy")
        ]
        headers = Headers([("Content-Type", "text/html; charset=utf-8"), *kept])
        return replace(head, headers=headers), iter([rendering.html, "".join(links + media).encode()])

    @staticmethod
    def joined(sent: Content, shown: Content, rendering: Rendering) -> Content:
        """What a page holds as it was sent and as it was shown."""
        outlinks: dict[tuple[str, str], str] = {}
        for url, hop, context in sent.outlinks + shown.outlinks:
            if (url, hop) not in outlinks or f"[{NOTE}=" in context:
                outlinks[url, hop] = context
        # A probe is not shown in a browser, so only the markup that was sent can be compared with its answer.
        login = sent.login
        if shown.login == Sign.LOGOUT_LINK != sent.login:
            login = Sign.SHOWN_LOGOUT_LINK
        elif Sign.LOGIN_FORM in (shown.login, sent.login) and rendering.html:
            login = shown.login
        return (shown if rendering.html else sent)._replace(
            media_type=sent.media_type,
            login=login,
            outlinks=tuple((url, hop, context) for (url, hop), context in outlinks.items()),
            nofollow=sent.nofollow or shown.nofollow,
            problem=rendering.problem or sent.problem or shown.problem,
        )


class _Supply:
    """Answers the requests of one page, on several threads."""

    def __init__(
        self,
        page: Candidate,
        plan: Plan,
        lease: Lease,
        line: Line,
        originals: Originals,
        fetch: FetchResource,
    ) -> None:
        self._page = page
        self._plan = plan
        self._lease = lease
        self._line = line
        self._originals = originals
        self._fetch = fetch
        self._candidates: dict[str, Candidate] = {}
        self._ends: float | None = None
        self.requests = 0

    def answer(self, wish: Wish) -> Answer | None:
        request = wish.request
        self.requests += 1
        if self.requests > _MOST_REQUESTS:
            return None
        if request.method == "GET" and request.url == self._page.url and not wish.redirected_from:
            return self._plan.response
        enquiry = Enquiry(
            self._lease.id, self._candidate(wish), request.method, wish.kind in ("document", "xhr")
        )
        clearance = self._line.ask(enquiry)
        if clearance is None:
            return None
        # What a form redirects to depends on the form, so an earlier capture can't stand for it.
        is_fresh = wish.kind == "document" and bool(wish.redirected_from)
        if clearance.stored_at and not is_fresh and (stored := self._stored(*clearance.stored_at)):
            return stored
        return self._request(wish, clearance)

    def _candidate(self, wish: Wish) -> Candidate:
        url = wish.request.url
        if source := self._candidates.get(wish.redirected_from):
            self._candidates[url] = source.child(url, Hop.REDIRECT, "location")
        else:
            context = f"browser/{wish.kind}"
            if self._plan.is_action and wish.request.method != "GET":
                context = with_request_note(context, wish.request)
            self._candidates[url] = self._page.child(url, Hop.EMBED, context)
        return self._candidates[url]

    def _stored(self, filename: str, offset: int) -> Answer | None:
        original = self._originals.at(filename, offset)
        if original is None:
            return None
        answer = _answer(original.head, original.payload_chunks())
        # Its cookies were taken when it was fetched, and may have been renewed since.
        return replace(
            answer, headers=tuple(pair for pair in answer.headers if pair[0].lower() != "set-cookie")
        )

    def _request(self, wish: Wish, clearance: Clearance) -> Answer | None:
        self._ends = self._ends or time.monotonic() + self._plan.settings.timeout
        seconds = max(self._ends - time.monotonic(), _LEAST_SECONDS)
        resource = Resource(wish.request, _STREAM_SECONDS if wish.kind == "eventsource" else seconds)
        origin = split(wish.request.url).origin
        lease = structs.replace(self._lease, origin=origin, robots=clearance.robots, reviewer=None)
        outcome = self._fetch(clearance.task, lease, resource)
        if outcome is None:
            return None
        # The page's time ran out and not the fetcher's, so the URL gets another try in its own turn.
        if outcome.truncated == "time" and wish.kind != "eventsource":
            outcome = structs.replace(outcome, retryable=True)
        self._line.report(LeaseResult(lease.id, 0, (outcome,)))
        return resource.answer


def _answer(head: ResponseHead, payload: Iterator[bytes]) -> Answer:
    body = b"".join(ContentDecoder(head.headers, MAX_PAGE).decode(payload))
    return Answer(head.status, tuple(head.headers), body)
