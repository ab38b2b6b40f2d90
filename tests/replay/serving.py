"""Run the real `serve` command for a test, and talk to it without a client that tidies paths."""

import http.client
import re
import subprocess
import sys
from dataclasses import dataclass
from email.message import Message


@dataclass
class Answer:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self):
        return self.body.decode()


class Server:
    def __init__(self, collection, *options):
        command = [
            sys.executable,
            "-m",
            "heritrix_py",
            "serve",
            "-c",
            collection.root,
            "--port",
            "0",
            *options,
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        announced = re.search(r"http://127\.0\.0\.1:(\d+)", self.process.stdout.readline())
        assert announced, self.process.communicate()[1]
        self.origin, self.port = announced[0], int(announced[1])
        self.isolated = f"http://app.archive.localhost:{self.port}"

    def get(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(
                method, path, body, headers={k.replace("_", "-"): v for k, v in headers.items()}
            )
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        assert "Traceback" not in self.process.communicate(timeout=30)[1]
