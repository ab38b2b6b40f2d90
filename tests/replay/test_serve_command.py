"""Starting and stopping the server."""

import random
import signal
import socket
import sys

import pytest

from tests.replay.serving import Server
from tests.support.archives import Page, build_collection


def test_a_busy_port_is_one_line(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "-c", build_collection(tmp_path).root, "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "already in use" in done.stderr and done.stderr.count("\n") == 1


def test_a_missing_collection_is_one_line(cli, tmp_path):
    done = cli("serve", "-c", tmp_path / "absent", "--port", 0)
    assert done.returncode != 0
    assert "absent" in done.stderr and done.stderr.count("\n") == 1


def test_a_mistyped_public_url_is_one_line(cli, tmp_path):
    done = cli("serve", "-c", build_collection(tmp_path).root, "--public-url", "/archive")
    assert done.returncode == 2 and done.stderr.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_is_clean_even_during_a_download(tmp_path):
    page = Page("http://town.test/film", random.Random(1).randbytes(16_000_000), content_type="video/mp4")
    with (
        Server(build_collection(tmp_path, [page])) as server,
        socket.create_connection(("127.0.0.1", server.port)) as reader,
    ):
        reader.sendall(b"GET /web/2026id_/http://town.test/film HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert reader.recv(12) == b"HTTP/1.1 200"
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 130
