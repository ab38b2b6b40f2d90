"""nDCG@10 on the Cranfield collection, if HERITRIX_PY_TEST_DATA holds it."""

import html
import json
import math
import os
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from whoosh.lang import stopwords_for_language

from benchmarks.harness.corpus import html_record
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, measure
from benchmarks.harness.trial import ROOT, Trial, require
from heritrix_py.warc.writer import WarcWriter
from indexer import Searcher


def run(trial: Trial) -> Iterator[Row]:
    data = Path(os.environ.get("HERITRIX_PY_TEST_DATA", ROOT.parent / "shared/data")) / "cranfield"
    if not data.is_dir():
        print("Skipped: set HERITRIX_PY_TEST_DATA to a folder that holds cranfield/.", file=sys.stderr)
        return
    _index(_texts(data / "docs.jsonl"), trial.scratch)
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    for line in (data / "qrels.tsv").read_text().splitlines():
        query, document, gain = line.split()
        gains[query][_url(document)] = max(0, int(gain))
    typed = _texts(data / "queries.jsonl")
    require(typed.keys() == gains.keys(), "the queries and the judgments have different IDs.")
    stop_words = stopwords_for_language("en")
    trimmed = {
        query: " ".join(word for word in re.findall(r"\w+", text) if word not in stop_words)
        for query, text in typed.items()
    }
    with Searcher(trial.scratch / "collection") as searcher:
        for name, queries, target in (("stop words removed", trimmed, 0.39), ("as written", typed, None)):
            mean = statistics.mean(_ndcg(searcher, text, gains[query]) for query, text in queries.items())
            notes = f"{len(queries)} queries; {mean:.4f}"
            yield Row(f"Cranfield nDCG@10, {name}", "", mean, at_least=target, notes=notes)


def _texts(path: Path) -> dict[str, str]:
    return {entry["id"]: entry["text"] for entry in map(json.loads, path.read_text("utf-8").splitlines())}


def _url(document: str) -> str:
    return f"http://cranfield.test/d{document}"


def _index(documents: dict[str, str], folder: Path) -> None:
    (folder / "warcs").mkdir()
    with WarcWriter(folder / "warcs", "cranfield", [("software", "heritrix-py benchmarks")]) as writer:
        for document, text in documents.items():
            writer.append([html_record(_url(document), f"<html><body><p>{html.escape(text)}".encode())])
    measure([*OURS, "index", folder / "warcs"], folder)


def _ndcg(searcher: Searcher, query: str, gains: dict[str, int]) -> float:
    found = [gains.get(hit.url, 0) for hit in searcher.search(query, any_word=True).hits]
    return _discounted(found) / _discounted(sorted(gains.values(), reverse=True))


def _discounted(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(gains[:10]))
