"""One Chromium, showing one page at a time.

Requests are intercepted on the browser's own DevTools target, which sees those of every frame and worker
and each hop of a redirect. It does not say whose a request is: hence the one page.
"""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, BrowserType, CDPSession, Error

from heritrix_py.crawl.fetch.browser import scripts
from heritrix_py.crawl.fetch.browser.installation import is_root
from heritrix_py.crawl.fetch.browser.traffic import Event, Traffic, reply
from heritrix_py.crawl.fetch.browser.values import Plan, Rendering, Supplier
from heritrix_py.crawl.fetch.browser.visit import Visit
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.web.urls import split

_SECONDS_TO_CLOSE = 5.0
_DISABLE = "--disable-features="


def without_address_bar(arguments: list[str]) -> str:
    """The flag that spares each unseen window its address bar's menus, which cost more than most pages.

    Chromium obeys only the last such flag, so it also repeats what `arguments` had switched off.
    """
    earlier = [argument.removeprefix(_DISABLE) for argument in arguments if argument.startswith(_DISABLE)]
    return _DISABLE + ",".join([*earlier[-1:], "WebUIOmniboxPopup", "WebUIOmniboxAimPopup"])


class Chromium:
    """Starts when it is first needed, and again after it has died."""

    def __init__(self, launcher: BrowserType, program: str, flags: list[str], login_state: Any) -> None:
        self._launcher = launcher
        self._program = program
        self._flags = [*flags, "--block-new-web-contents", "--mute-audio"]
        self._lean_flags: list[str] | None = None
        self._login_state = login_state
        self._running: tuple[Browser, CDPSession] | None = None
        self._traffic: Traffic | None = None

    async def check(self, selectors: list[str]) -> None:
        """Fail now, and not on every page, if the browser can't start or can't use its settings."""
        browser, _ = await self._start()
        try:
            context = await browser.new_context(storage_state=self._login_state)
        except Error:
            raise BadInput("browser.login_state is not a login state that Playwright saved.") from None
        for selector in selectors:
            page = context.pages[0] if context.pages else await context.new_page()
            try:
                await page.locator(selector).count()
            except Error:
                raise BadInput(
                    f"{selector!r} in browser.click or browser.submit is not a valid selector."
                ) from None
        await context.close()

    async def render(self, plan: Plan, supply: Supplier) -> Rendering:
        """Whatever the page does is a `problem` of the result. What `supply` raises is raised here."""
        browser, session = await self._start()
        traffic = self._traffic = Traffic(session, plan, supply)
        context = visit = problem = None
        try:
            async with asyncio.timeout(plan.settings.timeout):
                context = await self._new_context(browser, plan)
                page = await context.new_page()
                page.set_default_timeout(0)
                visit = Visit(page, plan, traffic)
                await visit.explore()
        except TimeoutError:
            problem = f"the browser gave up on the page after {plan.settings.timeout:g} s (browser.timeout)"
        except Error as error:
            is_crash = "crash" in error.message.lower() or not browser.is_connected()
            problem = (
                "the page crashed the browser's tab" if is_crash else "the browser could not show the page"
            )
        finally:
            self._traffic = None
            await self._discard(context)
            await asyncio.to_thread(traffic.close)
        if traffic.fault:
            raise traffic.fault
        if visit is None:
            return Rendering(problem=problem)
        visit.problem = problem or visit.problem
        return visit.rendering()

    async def close(self) -> None:
        running, self._running = self._running, None
        if running:
            await _try_to_close(running[0])

    async def _start(self) -> tuple[Browser, CDPSession]:
        if self._running and self._running[0].is_connected():
            return self._running
        try:
            if self._lean_flags is None:
                self._lean_flags = await self._find_lean_flags()
            browser = await self._launch(*self._lean_flags)
            session = await browser.new_browser_cdp_session()

            async def on_request(event: Event) -> None:
                await (self._traffic.handle(event) if self._traffic else reply(session, event, None))

            session.on("Fetch.requestPaused", on_request)
            await session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})
        except Error as error:
            cause = (
                "its sandbox is not available"
                if "sandboxing" in error.message.lower()
                else "it ended at once"
            )
            raise HeritrixError(
                f"{self._program} did not start as a browser ({cause}). Name a Chromium in browser.chromium."
            ) from None
        self._running = browser, session
        return self._running

    async def _launch(self, *flags: str) -> Browser:
        return await self._launcher.launch(
            executable_path=self._program,
            args=[*self._flags, *flags],
            chromium_sandbox=not is_root(),
            handle_sigint=False,
            handle_sigterm=False,
        )

    async def _find_lean_flags(self) -> list[str]:
        """Only a browser that Playwright has started can say which flags Playwright gives it."""
        browser = await self._launch("--enable-automation")
        try:
            session = await browser.new_browser_cdp_session()
            return [without_address_bar((await session.send("Browser.getBrowserCommandLine"))["arguments"])]
        except Error:
            return []
        finally:
            await _try_to_close(browser)

    async def _new_context(self, browser: Browser, plan: Plan) -> BrowserContext:
        """Each page has a fresh profile. Playwright dismisses its dialogs."""
        context = await browser.new_context(
            user_agent=plan.user_agent,
            viewport={"width": 1280, "height": 800},
            storage_state=self._login_state,
            # Replay has no service workers, so the page must be captured as it works without one.
            service_workers="block",
            accept_downloads=False,
        )
        await context.add_init_script(scripts.PREPARE)
        root = split(plan.url).origin + "/"
        for name, _, value in (pair.partition("=") for pair in plan.cookies.split("; ") if pair):
            with suppress(Error):
                await context.add_cookies([{"name": name, "value": value, "url": root}])
        return context

    async def _discard(self, context: BrowserContext | None) -> None:
        """If the page can't be closed the browser is, or its requests would pass for the next page's."""
        if not (context and await _try_to_close(context)):
            await self.close()


async def _try_to_close(target: Browser | BrowserContext) -> bool:
    try:
        await asyncio.wait_for(target.close(), _SECONDS_TO_CLOSE)
    except (Error, TimeoutError):
        return False
    return True
