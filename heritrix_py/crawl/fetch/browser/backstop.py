"""The proxy to which Chromium sends whatever was not intercepted. It refuses everything."""

import asyncio
from contextlib import suppress

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


async def start_backstop() -> asyncio.Server:
    """Listen on a free loopback port. Holding the port keeps any other program from answering on it."""
    return await asyncio.start_server(_refuse, "127.0.0.1", 0)


def confining_flags(backstop: asyncio.Server) -> list[str]:
    """The flags that leave Chromium no way out but the backstop."""
    return [
        f"--proxy-server=http://127.0.0.1:{backstop.sockets[0].getsockname()[1]}",
        # Loopback and link-local addresses would otherwise go round any proxy.
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        # The full browser knows the first spelling, and the headless shell the second.
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-domain-reliability",
        "--disable-sync",
        "--no-pings",
    ]


async def _refuse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, asyncio.CancelledError):
        await asyncio.wait_for(reader.read(1 << 16), 2)
        writer.write(_REFUSAL)
    writer.close()
