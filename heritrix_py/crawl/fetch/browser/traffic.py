"""Answers the requests that the DevTools `Fetch` domain pauses. None is ever let through to the network."""

import asyncio
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from heritrix_py.crawl.fetch.browser.values import Answer, Plan, Supplier, Wish
from heritrix_py.crawl.fetch.values import Request
from heritrix_py.web.urls import resolve

Event = dict[str, Any]

# The fetcher chooses these itself, so that what it stores is whole and the same as in a plain crawl.
_OUR_REQUEST_HEADERS = frozenset(
    {"host", "connection", "user-agent", "accept-encoding", "cookie", "range", "if-range"}
    | {"if-none-match", "if-modified-since"}
)
# These describe the wire, or would have the browser open connections of its own.
_DROPPED_RESPONSE_HEADERS = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "alt-svc", "report-to", "nel"}
)


class Traffic:
    """The requests of one page, its frames and its workers. It lives on the event loop's thread."""

    def __init__(self, session: CDPSession, plan: Plan, supply: Supplier) -> None:
        self._session = session
        self._plan = plan
        self._supply = supply
        self._threads = ThreadPoolExecutor(plan.settings.connections, thread_name_prefix="resource")
        self._main_frame: str | None = None
        self._urls: dict[str, str] = {}
        self._is_closed = False
        self.pending: dict[str, float] = {}
        """When each unanswered request was made."""
        self.last_activity = time.monotonic()
        self.answered = 0
        self.may_submit = False
        self.links: dict[str, None] = {}
        self.media: dict[str, None] = {}
        self.fault: Exception | None = None
        """What the supplier raised, such as a full disk."""

    async def handle(self, event: Event) -> None:
        number = event["requestId"]
        self.pending[number] = time.monotonic()
        try:
            answer = await self._answer(event)
        except Exception as error:
            self.fault, answer = self.fault or error, None
        await reply(self._session, event, answer)
        del self.pending[number]
        self.answered += 1
        self.last_activity = time.monotonic()

    def close(self) -> None:
        """Drop the requests that have not begun, and wait for those that have. Call it on another thread."""
        self._is_closed = True
        self._threads.shutdown()

    async def _answer(self, event: Event) -> Answer | None:
        request, kind = _request_of(event["request"]), event["resourceType"].lower()
        if kind == "document" and self._main_frame is None:
            self._main_frame = event["frameId"]
            return self._plan.response
        if request is None or self._is_closed or self._is_put_off(request, kind, event["frameId"]):
            return None
        self._urls[event["requestId"]] = request.url
        wish = Wish(request, kind, self._urls.get(event.get("redirectedRequestId", ""), ""))
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._unless_closed, wish)

    def _unless_closed(self, wish: Wish) -> Answer | None:
        return None if self._is_closed else self._supply(wish)

    def _is_put_off(self, request: Request, kind: str, frame: str) -> bool:
        """Other pages and long media are noted for the crawl to fetch in their turn. Forms are not sent."""
        if kind == "media":
            self.media[request.url] = None
            return True
        if kind == "document" and self.may_submit:
            return False
        if kind == "document" and request.method != "GET":
            return True
        is_early = any(name.lower() in ("purpose", "sec-purpose") for name, _ in request.headers)
        if is_early or (kind == "document" and frame == self._main_frame):
            self.links[request.url] = None
            return True
        return False


async def reply(session: CDPSession, event: Event, answer: Answer | None) -> None:
    """Fulfil a paused request, or fail it. Its page may be gone by now."""
    request = {"requestId": event["requestId"]}
    if answer:
        headers = [
            {"name": name, "value": _for_browser(value)}
            for name, value in answer.headers
            if name.lower() not in _DROPPED_RESPONSE_HEADERS and name.replace("-", "").isalnum()
        ]
        response = {"responseCode": answer.status, "responsePhrase": "-", "responseHeaders": headers}
        with suppress(Error):
            body = b64encode(answer.body).decode()
            await session.send("Fetch.fulfillRequest", {**request, **response, "body": body})
            return
    with suppress(Error):
        # After any other reason, a navigation would replace the page with an error page.
        await session.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})


def _for_browser(value: str) -> str:
    """A header's characters stand for bytes, and DevTools sends text as UTF-8."""
    text = value.encode("latin-1", "replace").decode(errors="replace")
    return "".join(character if character.isprintable() else " " for character in text)


def _request_of(sent: Event) -> Request | None:
    """None for a URL that is not http(s), and for a body that DevTools does not reveal, such as a file."""
    url = resolve(sent["url"])
    parts = sent.get("postDataEntries", ())
    if url is None or any("bytes" not in part for part in parts):
        return None
    headers: dict[str, str] = sent["headers"]
    return Request(
        url,
        sent["method"],
        tuple((name, value) for name, value in headers.items() if name.lower() not in _OUR_REQUEST_HEADERS),
        b"".join(b64decode(part["bytes"]) for part in parts),
        next((value for name, value in headers.items() if name.lower() == "cookie"), ""),
    )
