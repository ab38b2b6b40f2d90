"""Servers on free loopback ports, which last as long as a `with` block."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.supplies import program
from benchmarks.harness.trial import require

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 512; }}
http {{
    types {{
        text/html html; text/css css; text/javascript js; text/plain txt py; application/xml xml;
        application/json json; image/png png; image/svg+xml svg;
    }}
    default_type application/octet-stream;
    sendfile on; tcp_nopush on; keepalive_requests 1000000;
    log_format timed '$msec $status $request_uri';
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; root "{root}"; {directives} }}
}}
"""


def free_port() -> int:
    """A loopback port that nothing listens on, for a server that cannot choose its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def nginx(root: Path, folder: Path, directives: str = "") -> Iterator[str]:
    """Serve `root`, and yield its URL. nginx keeps its own files in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    (folder / "nginx.conf").write_text(_CONFIGURATION.format(port=port, root=root, directives=directives))
    log, pid_file = folder / "errors.log", folder / "nginx.pid"
    with log.open("wb") as errors:
        server = subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf"], stderr=errors)
    try:
        # nginx writes this file once it holds the port, so what answers there is never another server.
        deadline = time.monotonic() + 10
        while not pid_file.exists():
            is_starting = server.poll() is None and time.monotonic() < deadline
            require(is_starting, f"nginx did not start: {log.read_text().strip()}")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.terminate()
        server.wait()
