"""Parts of a payload, the length of a streamed one, and archived headers that hold URLs."""

import gzip
import http.client
import random

import pytest

from heritrix_py.archive.captures import CaptureIndex
from tests.replay.serving import Server
from tests.support.archives import Page, build_collection

FILM = random.Random(1).randbytes(3_000_000)
BODIES = {"film": FILM, "packed": FILM, "clip": FILM[:5000], "whole": FILM[:5000]}
WEB = "/web/20260101000000mp_"


def video(name, body, **options):
    return Page(f"http://a.test/{name}", body, content_type="video/mp4", **options)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    links = '</s.css>; rel=preload; as=style, <//live.test>; rel=preconnect, <?page=2>; rel="next"'
    pages = [
        video("film", FILM),
        video("packed", gzip.compress(FILM, 1), headers={"Content-Encoding": "gzip"}),
        video("clip", FILM[:5000]),
        video("whole", FILM[:5000], status=206, headers={"Content-Range": "bytes 0-4999/5000"}),
        Page("http://a.test/", "Wait", headers={"Refresh": "3; URL='http://b.test/x'", "Link": links}),
        Page("http://a.test/script", "Wait", headers={"Refresh": "0;url=javascript:alert(1)"}),
    ]
    with Server(build_collection(tmp_path_factory.mktemp("ranges") / "c", pages)) as running:
        yield running


@pytest.mark.parametrize("name", BODIES)
def test_any_range_of_a_payload_is_served(server, name):
    body, path = BODIES[name], f"{WEB}/http://a.test/{name}"
    size, half = len(body), len(body) // 2
    for written, start, stop in [
        ("0-", 0, size),
        ("0-0", 0, 1),
        (f"{half}-{half + 999}", half, half + 1000),
        ("-10", size - 10, size),
        (f"{half}-{size * 2}", half, size),
    ]:
        part = server.get(path, Range=f"bytes={written}")
        assert (part.status, part.headers["content-range"]) == (206, f"bytes {start}-{stop - 1}/{size}")
        assert part.body == body[start:stop]
    for written in (f"{size}-", "-0"):
        refused = server.get(path, Range=f"bytes={written}")
        assert (refused.status, refused.headers["content-range"]) == (416, f"bytes */{size}")
    for headers in (
        {},
        {"Range": "bytes=9-2"},
        {"Range": "bytes=0-1,5-6"},
        {"Range": "bytes=0-1", "If-Range": '"x"'},
    ):
        whole = server.get(path, **headers)
        assert (whole.status, whole.headers["accept-ranges"], whole.body == body) == (200, "bytes", True)


def test_a_streamed_body_states_its_length(server):
    assert server.get(f"{WEB}/http://a.test/film", "HEAD").headers["content-length"] == str(len(FILM))


def test_damage_that_only_the_checksum_shows_leaves_the_body_short(tmp_path):
    collection = build_collection(tmp_path / "c", [video("film", FILM)])
    path = CaptureIndex(collection).get(1).path
    stored = bytearray(path.read_bytes())
    stored[stored.index(FILM[2_000_000:2_000_008])] ^= 1
    path.write_bytes(stored)
    with Server(collection) as server, pytest.raises(http.client.IncompleteRead):
        server.get(f"{WEB}/http://a.test/film")


def test_refresh_and_link_point_into_the_archive(server):
    headers = server.get(f"{WEB}/http://a.test/").headers
    assert headers["refresh"] == f"3; url={WEB}/http://b.test/x"
    assert f'<{WEB}/http://a.test/s.css>; rel="preload"; as="style"' in headers["link"]
    assert f'<{WEB}/http://a.test/?page=2>; rel="next"' in headers["link"]
    assert "live.test" not in headers["link"]
    assert "refresh" not in server.get(f"{WEB}/http://a.test/script").headers
    untouched = server.get("/web/2026id_/http://a.test/").headers
    assert "refresh" not in untouched
    assert "preload" not in untouched["link"]
