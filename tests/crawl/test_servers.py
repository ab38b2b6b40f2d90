"""Names are grouped by address without the engine waiting for a look-up."""

import threading
import time

from heritrix_py.crawl.hosts import Hosts
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.servers import Servers


def test_a_slow_look_up_delays_only_its_own_host():
    answered = threading.Event()

    def ask(name):
        if name == "slow.test":
            answered.wait(60)
        return ("192.0.2.1",) if name.startswith("twin") else ("192.0.2.2",)

    def next_admitted():
        deadline = time.monotonic() + 60
        while hosts.next_due() is not None and time.monotonic() < deadline:
            host = hosts.take_turn(time.monotonic())
            if host and servers.admits(host):
                servers.occupy(host)
                return host
        return None

    profile = load_profile(None, ["politeness.connections_per_ip=1"])
    hosts = Hosts(lambda name: Pace.of(profile.politeness), len)
    servers = Servers(profile, hosts, ask)
    for name in ("slow", "twin1", "twin2"):
        hosts.fill(hosts.queue_of(f"http://{name}.test/"))

    first = next_admitted()
    answered.set()
    assert next_admitted().name == "slow.test"
    assert next_admitted() is None
    servers.release(first)
    assert {first.name, next_admitted().name} == {"twin1.test", "twin2.test"}
