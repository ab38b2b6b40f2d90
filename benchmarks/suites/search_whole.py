"""Searches as users get them: /api/search against tantivy, and the whole search command."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from benchmarks.harness import corpus
from benchmarks.harness.latencies import median_and_p95, time_calls
from benchmarks.harness.results import Row
from benchmarks.harness.supplies import environment, peer_python
from benchmarks.harness.timing import OURS, interleave, measure
from benchmarks.harness.trial import ROOT, Trial, require
from indexer import Searcher


def run(trial: Trial) -> Iterator[Row]:
    stride = corpus.QUICK_STRIDE if trial.quick else 1
    cost = measure([*OURS, "index", corpus.warcs(stride)], trial.scratch)
    yield Row("Index the corpus from WARC files", "s", cost.wall, notes=str(cost))
    yield _command(trial)
    yield from _api(trial, corpus.texts(stride))


def _command(trial: Trial) -> Row:
    query = "file system"
    with Searcher(trial.scratch / "collection") as searcher:
        require(len(searcher.search(query).hits) == 10, f'"{query}" does not fill a page of hits.')
    sides = {
        "ours": partial(measure, [*OURS, "search", query], trial.scratch),
        "click": partial(measure, [sys.executable, "-c", "import click"], trial.scratch),
    }
    interleave(sides, rounds=1)
    ours, click = interleave(sides, rounds=3 if trial.quick else 15).values()
    name = "heritrix-py search, whole process"
    return Row(name, "ms", ours.wall * 1e3, "import click", click.wall * 1e3, at_most=8, notes=str(ours))


def _api(trial: Trial, pages: Path) -> Iterator[Row]:
    count = 20 if trial.quick else 60
    queries = [" ".join(words) for size in (1, 2, 3) for words in corpus.sample_words(pages, count, size)]
    (trial.scratch / "tantivy").mkdir()
    peer = [peer_python(), ROOT / "benchmarks/peers/tantivy_server.py", pages, "tantivy"]
    with _server([*OURS, "serve", "--port", "0"], trial) as ours, _server(peer, trial) as theirs:
        sides = [[partial(_ask, server, query) for query in queries] for server in (ours, theirs)]
        _check_same_work(*([json.loads(ask()) for ask in side] for side in sides))
        rounds = [[time_calls(side) for side in sides] for _ in range(1 if trial.quick else 3)]
    (median, p95), (their_median, their_p95) = map(median_and_p95, zip(*rounds, strict=True))
    notes = f"{len(queries)} queries"
    yield Row("/api/search, median", "ms", median / 1e3, "tantivy", their_median / 1e3, notes=notes)
    yield Row("/api/search, p95", "ms", p95 / 1e3, "tantivy", their_p95 / 1e3, at_most=2)


@contextmanager
def _server(command: Sequence[str | Path], trial: Trial) -> Iterator[HTTPConnection]:
    """Start a server that prints its address once it holds the port, and connect to it."""
    log = trial.scratch / "servers.log"
    with log.open("ab") as errors:
        server = subprocess.Popen(
            command, cwd=trial.scratch, env=environment(), stdout=subprocess.PIPE, stderr=errors, text=True
        )
    with server:
        try:
            said = server.stdout.readline() if server.stdout else ""
            require(said.startswith("Serving"), f"a server did not start: {log.read_text()[-500:]}")
            with closing(HTTPConnection("127.0.0.1", urlsplit(said.split()[-1]).port, timeout=60)) as link:
                yield link
        finally:
            server.terminate()


def _ask(server: HTTPConnection, query: str) -> bytes:
    target = "/api/search?" + urlencode({"q": query})
    try:
        server.request("GET", target)
        response = server.getresponse()
    except ConnectionError:
        # A server closes its idle connection while the other is being measured.
        server.close()
        server.request("GET", target)
        response = server.getresponse()
    body = response.read()
    require(response.status == 200, f'"{query}" was answered with {response.status}: {body[:200]!r}')
    return body


def _check_same_work(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> None:
    for answer in ours:
        require(answer["hits"], "a query that was taken from a page found nothing.")
        require(answer.get("facets"), "our answer has no facets.")
    # Stems, anchors and the folding of duplicates make single totals differ.
    ratio = statistics.median(b["total"] / a["total"] for a, b in zip(ours, theirs, strict=True))
    require(0.8 <= ratio <= 1.25, f"tantivy's totals are typically {ratio:.2f} times ours.")
