"""What the replay benchmarks share: a WARC, our server and pywb's, and load from wrk."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.harness.servers import free_port
from benchmarks.harness.supplies import environment, program, site
from benchmarks.harness.timing import OURS
from benchmarks.harness.trial import ROOT, require
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.writer import PackedRecord, WarcWriter, new_record_id, pack_record

TIMESTAMP = "20260101000000"

_SECONDS_TO_START = 60


@dataclass(frozen=True, slots=True)
class Running:
    """A server that holds its port."""

    origin: str
    process: psutil.Process


@dataclass(frozen=True, slots=True)
class Load:
    """What wrk saw. `failures` are socket errors and statuses of 400 or more. `cpu` is the server's."""

    requests: int
    seconds: float
    failures: int
    cpu: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def write_warc(folder: Path, count: int) -> dict[str, list[str]]:
    """Files of the Python documentation, each type under `count` URLs. Returns the URLs by media type."""
    root = site("python3.11-doc")
    files = {
        "text/html": [path for path in root.rglob("*.html") if 90_000 < path.stat().st_size < 130_000],
        "text/css": [path for path in root.rglob("*.css") if path.is_file()],
        "image/png": [path for path in root.rglob("_images/*.png") if path.is_file()],
    }
    urls: dict[str, list[str]] = {media_type: [] for media_type in files}
    with WarcWriter(folder, "replay", [("software", "heritrix-py benchmarks")]) as writer:
        for media_type, paths in files.items():
            require(paths, f"{root} has no {media_type} files.")
            for number, path in enumerate(islice(cycle(sorted(paths)), count)):
                url = f"http://docs.test/{number}/{path.relative_to(root).as_posix()}"
                writer.append([_record(url, media_type, path.read_bytes())])
                urls[media_type].append(url)
    return urls


def pywb_program(name: str) -> Path:
    """One of pywb's programs, from the environment that the tests use too."""
    path = ROOT / ".peers/bin" / name
    if not path.exists():
        subprocess.run([program("make"), "peers"], cwd=ROOT, stdout=sys.stderr, check=False)
    require(path.exists(), "pywb is not installed. Run: make peers")
    return path


@contextmanager
def ours(folder: Path) -> Iterator[Running]:
    """Serve the collection in `folder`."""
    with _serving([*OURS, "serve", "--port"], folder) as server:
        yield server


@contextmanager
def pywb(folder: Path) -> Iterator[Running]:
    """Serve pywb's collections in `folder`."""
    with _serving([pywb_program("wayback"), "--bind", "127.0.0.1", "--port"], folder) as server:
        yield server


def load(server: Running, paths: Sequence[str], seconds: int, folder: Path) -> Load:
    """Ask for the paths in turn, over eight connections."""
    listing = folder / "paths.txt"
    listing.write_text("\n".join(paths), encoding="ascii")
    script = Path(__file__).with_name("in_turn.lua")
    options = ["-t1", "-c8", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
    before = sum(server.process.cpu_times()[:2])
    done = subprocess.run(
        [program("wrk"), *options, server.origin, "--", listing], capture_output=True, text=True, check=False
    )
    require(done.returncode == 0, f"wrk failed: {done.stderr.strip()}")
    requests, microseconds, failures = json.loads(done.stdout.splitlines()[-1])
    require(requests, f"{server.origin} answered nothing in {seconds} s.")
    return Load(requests, microseconds / 1e6, failures, sum(server.process.cpu_times()[:2]) - before)


@contextmanager
def _serving(command: Sequence[str | Path], folder: Path) -> Iterator[Running]:
    port, log = free_port(), folder / "server.log"
    with log.open("wb") as output:
        child = subprocess.Popen(
            [*command, str(port)], cwd=folder, env=environment(), stdout=output, stderr=output
        )
    try:
        process, deadline = psutil.Process(child.pid), time.monotonic() + _SECONDS_TO_START
        # Asking the process itself means that what answers on the port is never another server.
        while not any(each.laddr and each.laddr.port == port for each in process.net_connections()):
            time.sleep(0.1)
            is_starting = child.poll() is None and time.monotonic() < deadline
            require(is_starting, f"{command[0]} did not start: {log.read_text()[-500:]}")
        yield Running(f"http://127.0.0.1:{port}", process)
    finally:
        child.terminate()
        child.wait()


def _record(url: str, media_type: str, body: bytes) -> PackedRecord:
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
    fields = [
        ("WARC-Target-URI", url),
        ("WARC-Payload-Digest", digest_of(body)),
        ("Content-Type", "application/http; msgtype=response"),
    ]
    return pack_record("response", new_record_id(), datetime(2026, 1, 1, tzinfo=UTC), fields, head + body)
