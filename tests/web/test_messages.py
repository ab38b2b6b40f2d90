import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heritrix_py.web.framing import BodyFramer, starts_with_chunk
from heritrix_py.web.messages import MalformedMessage, find_head_end, parse_request_head, parse_response_head

CHUNKED = parse_response_head(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\nContent-Length: 1\r\n\r\n")


def test_odd_lines_cost_only_themselves():
    data = b"HTTP/1.0 404\nA: 1\n\t2\nBad Name: x\r\nno colon\nB: \xf1\x85\xa0\nb: 3\n\nbody"
    head = parse_response_head(data[: find_head_end(data)])
    assert head.status == 404
    assert list(head.headers) == [("A", "1 2"), ("Bad Name", "x"), ("B", "\xf1\x85\xa0"), ("b", "3")]
    assert head.headers.get_all("B") == ["\xf1\x85\xa0", "3"]
    assert not head.keeps_alive


@pytest.mark.parametrize(
    "data", [b"", b"<html>\n\n", b"HTTP/1.1 2000 OK\n\n", b"HTTP/1.1 200 " + b"x" * 300_000]
)
def test_what_is_no_head_is_refused(data):
    with pytest.raises(MalformedMessage):
        parse_response_head(data)


def test_request_heads():
    head = parse_request_head(b"POST /a b HTTP/1.1\r\nHost: h\r\n\r\n")
    assert (head.method, head.target, head.headers.get("host")) == ("POST", "/a b", "h")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(min_size=1, max_size=40)), st.integers(1, 30))
def test_chunks_give_the_payload_however_they_arrive(chunks, step):
    wire = b"".join(b"%X;x=y\r\n%s\r\n" % (len(c), c) for c in chunks) + b"0\r\nTrailer: 1\r\n\r\nmore"
    framer = BodyFramer(CHUNKED)
    assert b"".join(framer.feed(wire[at : at + step]) for at in range(0, len(wire), step)) == b"".join(chunks)
    assert (framer.done, framer.malformed, framer.surplus) == (True, False, 4)
    assert starts_with_chunk(wire)


@pytest.mark.parametrize("wire", [b"2\r\nabc\r\n", b"2\r\nab\r\n-1\r\n", b"2\r\nab\r\n" + b"1" * 20_000])
def test_a_malformed_chunk_keeps_what_came_before(wire):
    framer = BodyFramer(CHUNKED)
    assert (framer.feed(wire), framer.malformed, framer.done) == (b"ab", True, False)


@pytest.mark.parametrize(
    ("head", "payload", "until_close"),
    [
        (b"200 OK\nContent-Length: 2", b"ab", False),
        (b"200 OK\nContent-Length: 2\nContent-Length: 2", b"ab", False),
        (b"200 OK\nContent-Length: 2\nContent-Length: 3", b"abcd", True),
        (b"200 OK\nContent-Length: -1", b"abcd", True),
        (b"304 Not Modified\nContent-Length: 2", b"", False),
    ],
)
def test_where_a_body_ends(head, payload, until_close):
    framer = BodyFramer(parse_response_head(b"HTTP/1.1 " + head))
    assert (framer.feed(b"abcd"), framer.until_close) == (payload, until_close)


@pytest.mark.parametrize("body", [b"<html>", b"1\nthing\n", b"cafe\nmenu\n", b"0\n1\n"])
def test_plain_bodies_are_not_taken_for_chunks(body):
    assert not starts_with_chunk(body)
