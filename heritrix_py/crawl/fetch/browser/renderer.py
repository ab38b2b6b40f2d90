"""The browsers of one process, for any number of threads. Playwright lives on a thread of its own."""

import asyncio
import json
import threading
from collections.abc import Coroutine, Iterable
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import async_playwright

from heritrix_py.crawl.fetch.browser.backstop import confining_flags, start_backstop
from heritrix_py.crawl.fetch.browser.chromium import Chromium
from heritrix_py.crawl.fetch.browser.installation import find_chromium
from heritrix_py.crawl.fetch.browser.values import Plan, Rendering, Supplier
from heritrix_py.crawl.fetch.cookie_files import MAX_FILE_SIZE
from heritrix_py.crawl.textfiles import read_text_file
from heritrix_py.errors import BadInput

_Result = TypeVar("_Result")


class Renderer:
    """Making one starts a browser, and raises `HeritrixError` if there is none or a setting is unusable."""

    def __init__(
        self, program: str = "", count: int = 1, login_state: str = "", selectors: Iterable[str] = ()
    ) -> None:
        state = _read_login_state(login_state) if login_state else None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="browser", daemon=True).start()
        self._stack = AsyncExitStack()
        # The last one used is the first one taken, so that no more are started than are needed.
        self._idle: asyncio.LifoQueue[Chromium] = asyncio.LifoQueue()
        self._at_work: set[asyncio.Task[Any]] = set()
        self._is_cancelled = self._is_closed = False
        try:
            self._run(self._open(program, count, state, list(selectors)))
        except BaseException:
            self.close()
            raise

    def render(self, plan: Plan, supply: Supplier) -> Rendering | None:
        """Wait for a free browser and show a page in it. None if it was cancelled."""
        with suppress(CancelledError):
            return None if self._is_cancelled else self._run(self._render(plan, supply))
        return None

    def cancel(self) -> None:
        """Give up the pages that are being shown, and any later ones."""
        if not self._is_cancelled:
            self._is_cancelled = True
            self._loop.call_soon_threadsafe(lambda: [task.cancel() for task in self._at_work])

    def close(self) -> None:
        self.cancel()
        if not self._is_closed:
            self._is_closed = True
            self._run(self._close())
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open(self, program: str, count: int, login_state: Any, selectors: list[str]) -> None:
        backstop = await start_backstop()
        self._stack.callback(backstop.close)
        launcher = (await self._stack.enter_async_context(async_playwright())).chromium
        program = find_chromium(program, launcher.executable_path)
        for _ in range(count):
            chromium = Chromium(launcher, program, confining_flags(backstop), login_state)
            self._stack.push_async_callback(chromium.close)
            self._idle.put_nowait(chromium)
        await chromium.check(selectors)

    async def _render(self, plan: Plan, supply: Supplier) -> Rendering | None:
        task = asyncio.current_task()
        if self._is_cancelled or task is None:
            return None
        self._at_work.add(task)
        task.add_done_callback(self._at_work.discard)
        chromium = await self._idle.get()
        try:
            return await chromium.render(plan, supply)
        finally:
            self._idle.put_nowait(chromium)

    async def _close(self) -> None:
        if self._at_work:
            await asyncio.wait(self._at_work, timeout=5)
        await self._stack.aclose()


def _read_login_state(path: str) -> Any:
    text = read_text_file(Path(path), "login state", MAX_FILE_SIZE)
    with suppress(ValueError, RecursionError):
        if isinstance(state := json.loads(text), dict) and state.keys() & {"cookies", "origins"}:
            return state
    raise BadInput(
        f"{path} is not a saved login state. Make one with: playwright open --save-storage=FILE URL. "
        "A cookies.txt belongs in fetch.cookies_file."
    )
