"""One page in one tab: load it, let it settle, scroll, click, submit, and follow its routes."""

import asyncio
import html
import time
from contextlib import suppress

from playwright.async_api import Error, Frame, Locator, Page

from heritrix_py.crawl.fetch.browser import scripts
from heritrix_py.crawl.fetch.browser.traffic import Traffic
from heritrix_py.crawl.fetch.browser.values import Plan, Rendering
from heritrix_py.web.urls import resolve

_POLL = 0.05
_LONG_POLL = 10.0
"""A request that has been open for this long no longer keeps its page from settling."""
_RESTLESS = 3.0
"""How long a page that never stops changing, or never stops asking, is watched."""
_SCREENS_A_STEP = 20
_MOST_ROUTES = 250
"""Routes that are entered by a click may nest, and each takes room on the stack."""
_SCREENSHOT_MILLISECONDS = 10_000


class Visit:
    """Keeps what it has seen after every step, so that a page which then hangs or crashes is not lost."""

    def __init__(self, page: Page, plan: Plan, traffic: Traffic) -> None:
        self._page = page
        self._plan, self._settings = plan, plan.settings
        self._traffic = traffic
        self._html = ""
        self._lines_in_html: set[str] = set()
        self._has_left = False
        """The tab shows another route or another page of a form, whose markup is not this page's."""
        self._lines: dict[str, None] = {}
        self._links: dict[str, None] = {}
        self._routes = {plan.url}
        self._longest_text = 0
        self._screenshot = b""
        self.problem: str | None = None

    async def explore(self) -> None:
        """Raises Playwright's `Error` if the tab is lost. The caller bounds the time."""
        page = self._page
        page.on("framenavigated", self._note_route)
        await page.goto(self._plan.url, wait_until="commit")
        await self._settle()
        if self._settings.screenshots:
            with suppress(Error):
                self._screenshot = await page.screenshot(
                    type="jpeg", quality=70, timeout=_SCREENSHOT_MILLISECONDS
                )
        await self._unfold()
        self._has_left = True
        await self._follow_routes()
        if self._settings.submit:
            await self._page_through_form()

    def rendering(self) -> Rendering:
        passing = [f"<p>{html.escape(line)}</p>" for line in self._lines if line not in self._lines_in_html]
        document = self._html
        if document and passing:
            document += '\n<section id="heritrix-py-also-shown">' + "\n".join(passing) + "</section>"
        links = dict.fromkeys(filter(None, map(resolve, [*self._links, *self._traffic.links])))
        links.pop(self._plan.url, None)
        return Rendering(
            f"<!DOCTYPE html>\n{document}".encode(errors="replace") if document else b"",
            tuple(links),
            tuple(self._traffic.media),
            self._screenshot,
            self.problem,
        )

    async def _unfold(self) -> None:
        """Scroll and click until neither brings anything new."""
        for _ in range(self._settings.max_steps):
            has_scrolled = self._settings.scroll and await self._scroll()
            clicked = [await self._click(selector) for selector in self._settings.click]
            if not has_scrolled and not any(clicked):
                return
        self._note_limit()

    async def _scroll(self) -> bool:
        """Scroll down until the end, or until the page loads something. Says whether anything moved."""
        screens = 0
        while screens < _SCREENS_A_STEP and await self._page.evaluate(scripts.SCROLL):
            screens += 1
            await self._look()
            if self._traffic.pending:
                break
        if screens:
            await self._settle()
        return screens > 0

    async def _click(self, selector: str) -> bool:
        """Click each thing that matches, and say whether that brought new text or links."""
        before = self._seen
        # From the last, so that one which vanishes does not renumber the rest.
        for target in reversed(await self._targets(selector).all()):
            if await self._is_action(target):
                continue
            if link := await self._link_of(target):
                await self._click_link(target, link)
            elif await self._press(target):
                await self._settle()
        return self._seen > before

    async def _is_action(self, target: Locator) -> bool:
        if self._plan.is_action is None:
            return False
        try:
            labels = await target.evaluate(scripts.LABELS_OF, timeout=2000)
        except Error:
            return True
        return any(self._plan.is_action(str(label)) for label in labels)

    async def _link_of(self, target: Locator) -> str | None:
        with suppress(Error):
            link = await target.evaluate(scripts.LINK_OF, timeout=2000)
            return link if isinstance(link, str) else None
        return None

    async def _click_link(self, target: Locator, link: str) -> None:
        """If the page answers a link with a route of its own, unfold that and come back.

        Its server may know nothing of the route, and then this is the only way to its text.
        """
        if link in self._routes and link != self._plan.url:
            return
        key, address = await self._page.evaluate(scripts.PLACE)
        had_left, own_markup = self._has_left, (self._html, self._lines_in_html)
        if not await self._press(target):
            return
        await self._settle()
        new_key, route = await self._page.evaluate(scripts.PLACE)
        if new_key == key or route.partition("#")[0] == address.partition("#")[0]:
            return
        self._has_left, (self._html, self._lines_in_html) = True, own_markup
        if len(self._routes) > min(self._settings.max_steps, _MOST_ROUTES):
            self.problem = f"the page had more to show after {len(self._routes) - 1} routes"
        elif route not in self._routes:
            self._routes.add(route)
            await self._unfold()
        await self._page.evaluate(scripts.RETURN_TO_PLACE, key)
        await self._settle()
        self._has_left = had_left

    async def _page_through_form(self) -> None:
        for _ in range(self._settings.max_steps):
            button, before = self._targets(self._settings.submit), self._seen
            if not await button.count():
                return
            await asyncio.sleep(self._plan.delay)
            self._traffic.may_submit = True
            if await self._press(button.first):
                await self._settle()
            self._traffic.may_submit = False
            await self._unfold()
            if self._seen == before:
                return
        self._note_limit()

    async def _follow_routes(self) -> None:
        """A route in the fragment has no URL of its own to fetch, so it is shown here."""
        followed = {self._page.url}
        starts = (f"{self._plan.url}#/", f"{self._plan.url}#!")
        while route := next((u for u in self._links if u.startswith(starts) and u not in followed), None):
            if len(followed) > self._settings.max_steps:
                self._note_limit()
                return
            followed.add(route)
            await self._page.evaluate(scripts.GO_TO_ROUTE, route.partition("#")[2])
            await self._settle()
            await self._unfold()

    def _targets(self, selector: str) -> Locator:
        return self._page.locator(selector).and_(self._page.locator(":visible:not(:disabled)"))

    async def _press(self, target: Locator) -> bool:
        """An event and not the mouse, which a cookie banner would get in the way of."""
        try:
            await target.dispatch_event("click", timeout=2000)
        except Error:
            return False
        return True

    async def _settle(self) -> None:
        """Wait until the page is quiet, and look at it."""
        traffic, quiet = self._traffic, self._settings.settle
        began = changed = loaded = time.monotonic()
        state = None
        while True:
            await asyncio.sleep(_POLL)
            previous, state = state, await self._state()
            now = time.monotonic()
            if state != previous:
                changed = now
            if any(now - since < _LONG_POLL for since in traffic.pending.values()):
                changed = loaded = now
            is_quiet = now - max(changed, traffic.last_activity) >= quiet
            is_restless = now - loaded > _RESTLESS + quiet
            if is_quiet or is_restless or now - began > self._settings.timeout / 3:
                return await self._look()

    async def _state(self) -> object:
        try:
            return await self._page.evaluate(scripts.CHANGES)
        except Error as error:
            if "navigation" not in error.message:
                raise
            return object()

    async def _look(self) -> None:
        seen = await self._page.evaluate(scripts.LOOK)
        lines = _lines(seen["text"])
        self._lines.update(dict.fromkeys([*lines, *_lines(seen["shadowText"])]))
        self._links.update(dict.fromkeys(_lines(seen["links"])))
        self._longest_text = max(self._longest_text, len(lines))
        if not self._has_left:
            self._html, self._lines_in_html = str(seen["html"]), set(lines)

    @property
    def _seen(self) -> int:
        """Grows whenever the page shows something new, or more of the same."""
        return len(self._lines) + len(self._links) + self._longest_text

    def _note_route(self, frame: Frame) -> None:
        if frame.parent_frame is None:
            self._links[frame.url] = None

    def _note_limit(self) -> None:
        self.problem = f"the page had more to show after {self._settings.max_steps} steps (browser.max_steps)"


def _lines(text: object) -> list[str]:
    return [line for line in map(str.strip, str(text).split("\n")) if line]
