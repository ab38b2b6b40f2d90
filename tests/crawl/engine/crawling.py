"""Running crawls in tests, and reading what they leave behind with readers that are not ours."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.in_process import run_program

QUICK = ("--delay", "0", "--set", "politeness.retry_delay=0.05")


@dataclass
class Record:
    type: str
    url: str
    headers: dict
    block: bytes


def read_records(path, offset=0):
    with path.open("rb") as file:
        file.seek(offset)
        for record in ArchiveIterator(file, no_record_parse=True):
            headers = dict(record.rec_headers.headers)
            yield Record(record.rec_type, headers.get("WARC-Target-URI"), headers, record.raw_stream.read())


@dataclass
class Crawler:
    """Crawls into one collection, and looks into it."""

    cli: object
    folder: Path

    def run(self, *arguments, status=0, quick=True):
        """Crawl to the end, and return the summary."""
        done = self.cli("crawl", "-c", self.folder, "--json", *(QUICK if quick else ()), *arguments)
        assert done.returncode == status, done.stderr
        self.stderr = done.stderr
        return json.loads(done.stdout) if done.stdout else None

    def start(self, *arguments):
        command = [sys.executable, "-m", "heritrix_py", "crawl", "-c", self.folder, *QUICK, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    @property
    def warcs(self):
        return sorted((self.folder / "warcs").iterdir())

    @property
    def runs(self):
        return sorted(path.parent for path in self.folder.glob("crawls/*/*/crawl.log"))

    def records(self, type):
        return [record for path in self.warcs for record in read_records(path) if record.type == type]

    def responses(self):
        return {record.url: record for record in self.records("response")}

    def log(self):
        return [line.split() for line in (self.runs[-1] / "crawl.log").read_text().splitlines()]

    def frontier(self, url):
        with closing(sqlite3.connect(self.runs[-1] / "frontier.sqlite")) as connection:
            connection.row_factory = sqlite3.Row
            return connection.execute("SELECT * FROM urls WHERE url = ?", (url,)).fetchone()

    def cited_robots(self, response):
        """The record at a response's robots pointer, which must be the one that it names."""
        headers = response.headers
        path = self.folder / "warcs" / headers["WARC-Robots-Filename"]
        cited = next(read_records(path, int(headers["WARC-Robots-Offset"])))
        assert cited.type == "response"
        assert cited.headers["WARC-Record-ID"] == headers["WARC-Robots-Record-ID"]
        assert cited.headers["WARC-Date"] == headers["WARC-Robots-Date"]
        assert cited.url == headers["WARC-Robots-Target-URI"]
        return cited


@pytest.fixture
def crawler(tmp_path, tmp_path_factory):
    """A start-up costs more than a small crawl, so only `start` uses a process of its own."""
    return Crawler(partial(run_program, cwd=tmp_path_factory.mktemp("cwd")), tmp_path / "collection")


def links(*targets):
    return "".join(f'<a href="{target}">link</a>' for target in targets)


def in_turn(*replies):
    """A handler that gives each reply once, and the last one from then on."""
    remaining = list(replies)
    return lambda visit: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.log)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
