import socket
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from heritrix_py.crawl.fetch.addresses import is_public, public_addresses
from heritrix_py.crawl.fetch.deadline import Deadline
from heritrix_py.crawl.fetch.dialer import Dialer, Route
from heritrix_py.crawl.fetch.dns import Resolver, ask_system
from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed, Request

PRIVATE = """0.0.0.0 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.100
224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2001:db8::1"""


def test_addresses_are_judged_in_every_spelling():
    assert not list(filter(is_public, PRIVATE.split()))
    assert all(map(is_public, ["93.184.216.34", "172.32.0.1", "2606:2800::1", "64:ff9b::5db8:d822"]))


def test_a_name_with_both_kinds_keeps_only_its_public_addresses():
    assert public_addresses("h", ("10.0.0.1", "93.184.216.34")) == ("93.184.216.34",)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "a.localhost"])
def test_a_private_address_needs_a_seed_or_the_setting(site, make_fetcher, host):
    request = Request(f"http://{host}:{site.port}/")
    fetcher = make_fetcher(seed_origins=frozenset())
    refusal = fetcher.fetch(request)
    assert (refusal.kind, site.log) == (FailureKind.PRIVATE_ADDRESS, [])
    assert "fetch.allow_private_addresses" in refusal.message
    fetcher.add_seed_origins([f"http://{host}"])
    assert fetcher.fetch(request).status == 404
    assert make_fetcher(seed_origins=frozenset(), allow_private=True).fetch(request).status == 404


def test_other_hosts_are_refused_when_only_the_seeds_are_allowed(site, make_fetcher):
    fetcher = make_fetcher(
        seed_origins=frozenset({"http://a.localhost"}), seed_hosts_only=True, allow_private=True
    )
    assert fetcher.fetch(Request(site.url())).kind is FailureKind.OFFSITE
    assert fetcher.fetch(Request(f"http://b.localhost:{site.port}/")).kind is FailureKind.OFFSITE
    assert not site.log
    assert fetcher.fetch(Request(f"http://www.a.localhost:{site.port}/")).status == 404


def test_a_look_up_is_cached_for_its_lifetime_and_reported_once():
    asked = []
    resolver = Resolver(lambda host: asked.append(host) or ("127.0.0.1", "::1"))
    first, second = (resolver.look_up("h.test", Deadline(20, 20)) for _ in range(2))
    assert (second, asked) == (first, ["h.test"])
    assert [resolver.take_unreported("h.test") for _ in range(2)] == [first, None]
    assert first.as_text()[14:] == b"\nh.test.\t600\tIN\tA\t127.0.0.1\nh.test.\t600\tIN\tAAAA\t::1\n"

    forgetful = Resolver(lambda host: asked.append(host) or ("127.0.0.1",), lifetime=0)
    for _ in range(2):
        forgetful.look_up("h.test", Deadline(20, 20))
    assert len(asked) == 3


def test_a_failed_look_up_is_tried_again():
    answers = [("127.0.0.1",), None]

    def ask(host):
        if answer := answers.pop():
            return answer
        raise socket.gaierror(-2, "Name or service not known")

    resolver = Resolver(ask)
    with pytest.raises(FetchFailed, match=r"h\.test \(Name or service"):
        resolver.look_up("h.test", Deadline(20, 20))
    assert resolver.look_up("h.test", Deadline(20, 20)).addresses == ("127.0.0.1",)


@pytest.mark.parametrize("limits", [(0.1, 60), (60, 0.1)])
def test_a_hanging_look_up_is_abandoned(limits):
    release = threading.Event()
    with pytest.raises(FetchFailed, match=r"looking up h\.test after 0\.1 s"):
        Resolver(lambda host: release.wait() and ()).look_up("h.test", Deadline(*limits))
    release.set()


def test_a_silent_address_is_waited_for_only_once(site):
    dialer = Dialer(Resolver(lambda host: ("127.0.0.2", "127.0.0.1")))
    route = Route("http", "h.test", site.port, True, None, True, False, None)

    def seconds_to_connect():
        began = time.monotonic()
        connection = dialer.open(route, Deadline(20, 1))
        connection.close()
        assert connection.ip == "127.0.0.1"
        return time.monotonic() - began

    with ExitStack() as stack:
        # A listener whose queue is full answers nothing.
        silent = stack.enter_context(socket.create_server(("127.0.0.2", site.port), backlog=0))
        with suppress(TimeoutError):
            while True:
                stack.enter_context(socket.create_connection(silent.getsockname(), 0.1))
        assert seconds_to_connect() >= 0.5 > min(seconds_to_connect() for _ in range(3))


def test_the_system_resolver_gives_plain_addresses():
    assert "127.0.0.1" in ask_system("localhost")
