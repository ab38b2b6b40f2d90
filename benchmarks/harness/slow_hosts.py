"""Many slow hosts on loopback addresses, which note for themselves when they were asked."""

import asyncio
import resource
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Visit:
    """A request, with the times at which it arrived and its answer was about to be sent."""

    path: str
    arrived: float
    answered: float


class SlowHosts:
    """Each host has a robots.txt, and a front page that links to `pages` others."""

    def __init__(self, count: int, pages: int, latency: float) -> None:
        self._count = count
        self._latency = latency
        self.paths = ["/robots.txt", "/", *(f"/{number}.html" for number in range(pages))]
        links = "".join(f'<a href="{path}">page</a>' for path in self.paths[2:])
        self._page = f"<!doctype html><title>Page</title>{links}{'<p>Some words.</p>' * 700}".encode()
        self.visits: defaultdict[str, list[Visit]] = defaultdict(list)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[list[str]]:
        """Listen, and yield the URLs of the front pages."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4 * self._count)), hard))
        async with AsyncExitStack() as servers:
            urls = []
            for number in range(self._count):
                address = f"127.1.{number // 250}.{number % 250 + 1}"
                server = await servers.enter_async_context(
                    await asyncio.start_server(self._answer, address, 0)
                )
                urls.append(f"http://{address}:{server.sockets[0].getsockname()[1]}/")
            yield urls

    def early_requests(self, delay: float) -> int:
        """How many requests came less than `delay` after the same host's previous answer."""
        return sum(
            later.arrived - earlier.answered < delay
            for visits in self.visits.values()
            for earlier, later in pairwise(sorted(visits, key=lambda visit: visit.arrived))
        )

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visits = self.visits[writer.get_extra_info("sockname")[0]]
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                arrived = time.monotonic()
                await asyncio.sleep(self._latency)
                visits.append(Visit(path, arrived, time.monotonic()))
                writer.write(self._response(path))
        writer.close()

    def _response(self, path: str) -> bytes:
        if path == "/robots.txt":
            kind, body = "text/plain", b"User-agent: *\nDisallow: /private/\n"
        else:
            # The path makes each payload different, so that none can be stored as a revisit.
            kind, body = "text/html", self._page + path.encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body
