"""What is sent and kept, whatever the server does."""

import pickle
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from heritrix_py.crawl.fetch.values import FailureKind, Request
from heritrix_py.warc.digests import digest_of
from tests.support.sites import Reply

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: Chunked\r\n\r\n"
HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"


def trickle(first, forever):
    def answer(visit):
        visit.send(first)
        while True:
            visit.send(forever)
            time.sleep(0.02)

    return answer


def connections(site):
    return len({visit.client_port for visit in site.log})


@pytest.mark.parametrize("bytewise", [False, True])
@pytest.mark.parametrize(
    "wire",
    [
        HELLO,
        CHUNKED + b"2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n",
        OK + b"X: y\r\n" * 150 + b"Content-Length: 5\r\n\r\nhello",
        b"HTTP/1.1 200\nA: b\n c\nBad Name: \xe9\nno colon\nContent-Length: 5\n\nhello",
    ],
    ids=["length", "chunked", "many", "odd"],
)
def test_the_final_response_is_kept_exactly_and_the_connection_reused(site, fetcher, wire, bytewise):
    def answer(visit):
        sent = HINTS + b"HTTP/1.1 102 Processing\r\n\r\n" + wire
        for piece in [bytes([byte]) for byte in sent] if bytewise else [sent]:
            visit.send(piece)
            time.sleep(0.0001)
        return b""

    site.handle("/", answer)
    site.add("/next", "its own")
    result = fetcher.fetch(Request(site.url()))
    assert (result.response, result.payload(), result.truncated) == (wire, b"hello", None)
    assert (result.payload_digest, result.ip) == (digest_of(b"hello"), "127.0.0.1")
    assert result.interim[0] == HINTS
    assert len(result.interim) == 2
    assert fetcher.fetch(Request(site.url("/next"))).payload() == b"its own"
    assert connections(site) == 1


def test_the_recorded_request_is_what_the_server_received(fetcher):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/%7Euser//a[1].png?"
        pending = pool.submit(fetcher.fetch, Request(url, "POST", (("accept", "a/b"),), b"x=1"))
        with server.accept()[0] as peer:
            received = peer.recv(9999)
            peer.sendall(HELLO)
        result = pending.result()
    assert (result.request, result.masked) == (received, False)
    assert received.startswith(b"POST /%7Euser//a[1].png? HTTP/1.1\r\n")
    assert received.endswith(b"Content-Length: 3\r\n\r\nx=1")
    assert b"*/*" not in received


@pytest.mark.parametrize("header", [("X", "secret\r\nEvil: 1"), ("secret: y", "z")])
def test_a_header_cannot_add_lines(site, fetcher, header):
    result = fetcher.fetch(Request(site.url(), headers=(header,)))
    assert result.kind is FailureKind.BAD_REQUEST
    assert "secret" not in result.message
    assert not site.log


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 204), ("GET", 304)])
def test_a_bodiless_response_is_not_waited_for(site, fetcher, method, status):
    site.add("/", "never sent", status=status)
    result = fetcher.fetch(Request(site.url(), method))
    assert (result.status, result.payload(), result.truncated) == (status, b"", None)


@pytest.mark.parametrize(
    ("wire", "payload", "truncated"),
    [
        (HELLO[:-2], b"hel", "disconnect"),
        (CHUNKED + b"2\r\nhe\r\n", b"he", "disconnect"),
        (CHUNKED + b"2\r\nhe\r\nzz\r\nllo", b"he", "disconnect"),
        (b"HTTP/1.0 200 OK\r\n\r\nhello", b"hello", None),
    ],
)
def test_what_came_before_a_close_is_kept(site, fetcher, wire, payload, truncated):
    site.handle("/", lambda visit: visit.send(wire))
    result = fetcher.fetch(Request(site.url()))
    assert (result.response, result.payload(), result.truncated) == (wire, payload, truncated)
    assert result.payload_digest == digest_of(payload)


@pytest.mark.parametrize(
    ("wire", "kind"),
    [
        (b"", FailureKind.DISCONNECT),
        (OK + b"Content-", FailureKind.DISCONNECT),
        (b"<html>HTTP/0.9", FailureKind.NOT_HTTP),
        (b"HTTP/1.1 fine\r\n\r\n", FailureKind.NOT_HTTP),
        (OK + b"X: " + b"y" * 300_000, FailureKind.NOT_HTTP),
        (HINTS * 7000, FailureKind.NOT_HTTP),
        (b"\n" * 300_000, FailureKind.NOT_HTTP),
    ],
    ids=range(7),
)
def test_an_answer_without_a_whole_head_is_a_failure(site, fetcher, wire, kind):
    site.handle("/", lambda visit: visit.send(wire))
    result = fetcher.fetch(Request(site.url()))
    assert result.kind is kind
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_deadline_cuts_a_trickling_body_and_fails_a_trickling_head(site, make_fetcher):
    site.handle("/body", trickle(OK + b"\r\n", b"x"))
    site.handle("/head", trickle(OK, b"x"))
    fetcher = make_fetcher(timeout=0.7)
    body = fetcher.fetch(Request(site.url("/body")))
    assert (body.truncated, body.payload(1)) == ("time", b"x")
    head = fetcher.fetch(Request(site.url("/head")))
    assert head.kind is FailureKind.TIMEOUT
    assert "fetch.deadline" in head.message


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_silent_server_times_out(make_fetcher, scheme):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"{scheme}://127.0.0.1:{server.getsockname()[1]}/"
        result = make_fetcher(idle_timeout=0.2).fetch(Request(url))
    assert (result.status, result.retryable) == (-4, True)
    assert "fetch.timeout" in result.message


def test_a_closed_port_is_a_connect_failure(fetcher):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert fetcher.fetch(Request(f"http://127.0.0.1:{unheard.getsockname()[1]}/")).status == -2


@pytest.mark.parametrize("wire", [HELLO, OK + b"\r\nhello"])
@pytest.mark.parametrize(("limit", "truncated"), [(4, "length"), (5, None)])
def test_only_a_body_over_the_limit_is_cut(site, make_fetcher, wire, limit, truncated):
    site.handle("/", lambda visit: visit.send(wire))
    result = make_fetcher(max_size=limit).fetch(Request(site.url()))
    assert (result.payload(), result.truncated) == (b"hello"[:limit], truncated)


def test_an_unwanted_body_is_not_downloaded(site, fetcher):
    site.handle("/", trickle(OK + b"Content-Type: video/mp4\r\n\r\n", b"x"))
    result = fetcher.fetch(Request(site.url()), wants_body=lambda head: "content-type" not in head.headers)
    assert (result.payload(), result.truncated) == (b"", "unspecified")


def test_surplus_bytes_are_dropped_with_their_connection(site, fetcher):
    site.handle("/", lambda visit: HELLO + HELLO)
    site.add("/next", "its own")
    assert fetcher.fetch(Request(site.url())).response == HELLO
    assert fetcher.fetch(Request(site.url("/next"))).payload() == b"its own"
    assert connections(site) == 2


def test_bytes_sent_to_an_idle_connection_are_not_the_next_response(site, fetcher):
    site.add("/", "its own")
    fetcher.fetch(Request(site.url()))
    site.log[0].send(HELLO)
    time.sleep(0.05)
    assert fetcher.fetch(Request(site.url())).payload() == b"its own"


@pytest.mark.parametrize("farewell", [b"", b"late surplus", b"HTTP/1.1 408 Timeout\r\n\r\n"])
def test_a_request_on_a_stale_connection_is_sent_again(site, fetcher, farewell):
    site.handle("/", lambda visit: visit.send(farewell) if len(site.log) == 2 else HELLO)
    assert [fetcher.fetch(Request(site.url())).response for _ in range(2)] == [HELLO, HELLO]
    assert len(site.log) == 3


def test_a_post_is_never_sent_twice(site, fetcher):
    site.handle("/", lambda visit: HELLO if visit.method == "GET" else None)
    fetcher.fetch(Request(site.url()))
    assert fetcher.fetch(Request(site.url(), "POST", body=b"x")).kind is FailureKind.DISCONNECT
    assert len(site.log) == 2


def test_the_longest_idle_connection_makes_room(make_site, make_fetcher):
    a, b, c = make_site(), make_site(), make_site()
    fetcher = make_fetcher(max_idle_connections=2)
    for site in (a, b, c, b, a):
        fetcher.fetch(Request(site.url()))
    assert (connections(a), connections(b)) == (2, 1)


def test_a_large_body_goes_to_disk_in_constant_memory(site, make_fetcher, tmp_path):
    piece = bytes(range(256)) * 256

    def answer(visit):
        visit.send(CHUNKED)
        for _ in range(400):
            visit.send(b"10000\r\n" + piece + b"\r\n")
        return b"0\r\n\r\n"

    site.handle("/", answer)
    tracemalloc.start()
    result = make_fetcher(spool_dir=str(tmp_path)).fetch(Request(site.url()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000_000
    assert result.payload_digest == digest_of(piece * 400) == digest_of(result.payload())
    assert len(result.response.read()) == result.size
    result.close()
    assert not list(tmp_path.iterdir())
    assert make_fetcher(spool_dir=str(tmp_path / "gone")).fetch(Request(site.url())).kind is FailureKind.LOCAL


def test_closing_cancels_a_fetch_rather_than_ending_its_body(site, fetcher):
    site.handle("/", trickle(OK + b"\r\n", b"x"))
    reading = threading.Event()
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(fetcher.fetch, Request(site.url()), None, lambda head: reading.set() or True)
        reading.wait(20)
        fetcher.close()
        assert pending.result(20).kind is FailureKind.CANCELLED
    assert fetcher.fetch(Request(site.url())).kind is FailureKind.CANCELLED


def test_threads_each_get_their_own_response(site, fetcher):
    site.fallback = lambda visit: Reply(visit.path, headers={"Set-Cookie": f"last={visit.path}"})
    paths = [f"/{number}" for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        bodies = pool.map(lambda path: fetcher.fetch(Request(site.url(path))).payload().decode(), paths)
        assert list(bodies) == paths


def test_a_plain_fetch_does_not_import_requests(site):
    script = (
        "import sys\n"
        "from heritrix_py.crawl.fetch.fetcher import Fetcher, FetchSettings, Request\n"
        "result = Fetcher(FetchSettings(allow_private=True)).fetch(Request(sys.argv[1]))\n"
        "print(result.status, 'requests' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, site.url()]).split() == [b"404", b"False"]
