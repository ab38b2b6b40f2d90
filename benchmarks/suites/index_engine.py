"""Build speed, size and query times of the index itself, against tantivy."""

import json
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import corpus
from benchmarks.harness.latencies import median_and_p95, time_calls
from benchmarks.harness.results import Row
from benchmarks.harness.supplies import peer_python
from benchmarks.harness.timing import measure
from benchmarks.harness.trial import ROOT, Trial, require
from indexer.matching.matcher import Matcher
from indexer.query.tree import And, Or, Phrase, Query, Term
from indexer.segments.builder import SegmentBuilder
from indexer.segments.merging import merge_segments
from indexer.segments.reader import Segment

SEGMENT_CHARACTERS = 32 << 20
KINDS: dict[str, tuple[int, Callable[[list[str]], Query]]] = {
    "term": (1, lambda words: Term(words[0])),
    "AND": (2, lambda words: And(tuple(map(Term, words)))),
    "OR": (3, lambda words: Or(tuple(map(Term, words)))),
    "phrase": (2, lambda words: Phrase(tuple(words))),
}


def run(trial: Trial) -> Iterator[Row]:
    pages = corpus.texts(corpus.QUICK_STRIDE if trial.quick else 1)
    yield from _building(trial, pages)
    yield from _searching(trial, pages)


def _building(trial: Trial, pages: Path) -> Iterator[Row]:
    sizes = [len(page["text"].encode()) for page in corpus.read_texts(pages)]
    megabytes = sum(sizes) / 1e6
    ours, theirs = [], []
    for _ in range(1 if trial.quick else 3):
        for side in ("ours", "tantivy"):
            shutil.rmtree(trial.scratch / side, ignore_errors=True)
            (trial.scratch / side).mkdir()
        ours.append(megabytes / _build(pages, trial.scratch / "ours"))
        built = _tantivy(trial, "build", pages)
        theirs.append(megabytes / built["cpu"])
    notes = f"{len(sizes):,} pages, {megabytes:.0f} MB of text"
    speed, their_speed = statistics.median(ours), statistics.median(theirs)
    yield Row("Build, merges included", "MB/CPU s", speed, "tantivy", their_speed, at_least=1, notes=notes)
    size = (trial.scratch / "ours/merged").stat().st_size
    yield Row("Index size, without stored text", "MB", size / 1e6, "tantivy", built["size"] / 1e6, at_most=1)


def _build(pages: Path, folder: Path) -> float:
    """Build segments and merge them. Returns the CPU seconds, without those spent reading `pages`."""
    builder, characters, seconds = SegmentBuilder(), 0, 0.0
    for version, page in enumerate(corpus.read_texts(pages)):
        del page["terms"]
        began = time.process_time()
        builder.add(version, **page)
        characters += len(page["text"])
        if characters >= SEGMENT_CHARACTERS:
            builder.write(folder / str(version))
            builder, characters = SegmentBuilder(), 0
        seconds += time.process_time() - began
    began = time.process_time()
    builder.write(folder / "last")
    merge_segments([Segment(path) for path in folder.iterdir()], folder / "merged")
    return seconds + time.process_time() - began


def _searching(trial: Trial, pages: Path) -> Iterator[Row]:
    asked = {kind: corpus.sample_words(pages, 300, length) for kind, (length, _) in KINDS.items()}
    (trial.scratch / "queries.json").write_text(json.dumps(asked))
    matcher = Matcher([Segment(trial.scratch / "ours/merged")])
    ours, theirs = [], []
    for _ in range(3 if trial.quick else 5):
        ours.append({kind: _search(matcher, kind, runs) for kind, runs in asked.items()})
        theirs.append(_tantivy(trial, "search", trial.scratch / "queries.json"))
    for kind in KINDS:
        problem = f"the totals of {kind} queries differ. If the analysis changed, delete {corpus.CACHE}."
        require(ours[0][kind]["totals"] == theirs[0][kind]["totals"], problem)
    for mode in ("top 10", "with total"):
        for kind in KINDS:
            median, p95 = median_and_p95([side[kind][mode] for side in ours])
            their_median, their_p95 = median_and_p95([side[kind][mode] for side in theirs])
            yield Row(f"{kind}, {mode}, median", "µs", median, "tantivy", their_median, at_most=0.75)
            yield Row(f"{kind}, {mode}, p95", "µs", p95, "tantivy", their_p95, at_most=1)


def _search(matcher: Matcher, kind: str, runs: list[list[str]]) -> dict[str, Any]:
    queries = [KINDS[kind][1](words) for words in runs]
    answers = [matcher.search(query, exhaustive=True) for query in queries]
    pruned = [matcher.search(query).hits for query in queries]
    require(pruned == [answer.hits for answer in answers], f"pruning changed the hits of a {kind} query.")
    return {
        "totals": [answer.total for answer in answers],
        "top 10": time_calls([partial(matcher.search, query) for query in queries]),
        "with total": time_calls([partial(matcher.search, query, exhaustive=True) for query in queries]),
    }


def _tantivy(trial: Trial, task: str, source: Path) -> Any:
    report = trial.scratch / "report.json"
    program = [peer_python(), "-m", "benchmarks.peers.tantivy_engine"]
    measure([*program, task, source, trial.scratch / "tantivy", report], ROOT)
    return json.loads(report.read_text())
