"""The cap on connections to one IP address, so that a server's many names don't gang up on it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from heritrix_py.crawl.fetch.addresses import fixed_addresses
from heritrix_py.crawl.fetch.dns import ask_system
from heritrix_py.crawl.hosts import Host, Hosts
from heritrix_py.crawl.open_files import connections_allowed
from heritrix_py.crawl.profile import Profile
from heritrix_py.web.urls import split


@dataclass(slots=True)
class _Server:
    active: int = 0
    waiting: dict[Host, None] = field(default_factory=dict)
    """Hosts that were due and found no room, in the order of their coming."""


class Servers:
    """Groups hosts by address. As with hosts, the usual ports are one server and any other is another.

    Names are looked up on other threads, once in a run. A host has no turn until its answer is in.
    """

    def __init__(
        self, profile: Profile, hosts: Hosts, ask: Callable[[str], tuple[str, ...]] = ask_system
    ) -> None:
        self._profile = profile
        self._hosts = hosts
        self._ask = ask
        self._servers: dict[tuple[str, str], _Server] = {}
        self._server_of: dict[Host, _Server] = {}
        self._addresses: dict[Host, tuple[str, ...]] = {}
        self._unasked: deque[tuple[Host, str]] = deque()
        self._lock = threading.Lock()
        self._askers = 0
        self._most_askers = connections_allowed(profile.politeness.total_connections)

    def admits(self, host: Host) -> bool:
        """Whether a host may use its turn. If not, it is woken when it may."""
        server = self._server_of.get(host) or self._place(host)
        if server is None:
            return False
        # What the operator allows one host is never cut by the cap.
        if server.active < max(self._profile.politeness.connections_per_ip, host.pace.connections):
            return True
        server.waiting[host] = None
        return False

    def occupy(self, host: Host) -> None:
        self._server_of[host].active += 1

    def release(self, host: Host) -> None:
        self._server_of[host].active -= 1
        self.pass_on(host)

    def pass_on(self, host: Host) -> None:
        """Offer the room that a host does not use to the next one on its server that can use it now."""
        waiting = self._server_of[host].waiting
        while waiting:
            following = next(iter(waiting))
            del waiting[following]
            self._hosts.wake(following)
            if following.is_scheduled and following.due <= time.monotonic():
                return

    def _place(self, host: Host) -> _Server | None:
        name = split(f"http://{host.name}/").host
        addresses = fixed_addresses(name)
        # Behind a proxy, names are the proxy's to look up.
        if not addresses and not self._profile.for_host(host.name).fetch.proxy:
            if host not in self._addresses:
                self._look_up(host, name)
                return None
            addresses = self._addresses.pop(host)
        # The lowest address, because name servers rotate their answers.
        key = min(addresses, default=name), host.name.removeprefix(name)
        self._server_of[host] = self._servers.setdefault(key, _Server())
        return self._server_of[host]

    def _look_up(self, host: Host, name: str) -> None:
        self._hosts.send_away(host)
        with self._lock:
            self._unasked.append((host, name))
            if self._askers < self._most_askers:
                self._askers += 1
                threading.Thread(target=self._ask_in_turn, name="addresses", daemon=True).start()

    def _ask_in_turn(self) -> None:
        while True:
            with self._lock:
                if not self._unasked:
                    self._askers -= 1
                    return
                host, name = self._unasked.popleft()
            try:
                self._addresses[host] = self._ask(name)
            except (OSError, ValueError):
                # The request that follows fails in the same way, and reports it.
                self._addresses[host] = ()
            self._hosts.bring_back(host)
