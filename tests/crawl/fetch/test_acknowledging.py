"""A server that holds back a response's last piece is not kept waiting for our acknowledgement."""

import socket

import pytest

from heritrix_py.crawl.fetch.connection import Connection
from heritrix_py.crawl.fetch.deadline import Deadline


class Watched(socket.socket):
    hurried = 0

    def setsockopt(self, level, option, value):
        self.hurried += (level, option, value) == (socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        super().setsockopt(level, option, value)


@pytest.mark.skipif(not hasattr(socket, "TCP_QUICKACK"), reason="only Linux can be told to")
def test_a_piece_is_acknowledged_before_the_next_is_awaited():
    with socket.create_server(("127.0.0.1", 0)) as listener, Watched() as client:
        client.connect(listener.getsockname())
        connection, deadline, hurried = Connection(client, None), Deadline(30, 30), []
        with listener.accept()[0] as server:
            for response in ([b"whole"], [b"head", b"body"], [b"whole"]):
                connection.send(b"request", deadline)
                for piece in response:
                    server.sendall(piece)
                    assert connection.receive(deadline) == piece
                hurried.append(client.hurried)
    assert hurried == [0, 1, 1]
