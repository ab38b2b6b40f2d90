"""tantivy on ready-made terms: `build PAGES INDEX REPORT`, or `search QUERIES INDEX REPORT`."""

import json
import sys
import time
from functools import partial
from pathlib import Path

from tantivy import Document, Index, Occur, Query, SchemaBuilder

from benchmarks.harness.latencies import time_calls


def build(pages, folder):
    with pages.open(encoding="utf-8") as lines:
        fields = [json.loads(line)["terms"] for line in lines]
    schema = SchemaBuilder().add_text_field("terms", tokenizer_name="whitespace").build()
    began = time.process_time()
    writer = Index(schema, str(folder)).writer(500_000_000, 1)
    for terms in fields:
        writer.add_document(Document(terms=terms))
    writer.commit()
    writer.wait_merging_threads()
    return {"cpu": time.process_time() - began, "size": sum(path.stat().st_size for path in folder.iterdir())}


def query_of(schema, kind, words):
    if kind == "phrase":
        return Query.phrase_query(schema, "terms", words)
    terms = [Query.term_query(schema, "terms", word, "freq") for word in words]
    occur = Occur.Must if kind == "AND" else Occur.Should
    return terms[0] if kind == "term" else Query.boolean_query([(occur, term) for term in terms])


def search(asked, folder):
    index = Index.open(str(folder))
    searcher = index.searcher()
    report = {}
    for kind, runs in json.loads(asked.read_text()).items():
        queries = [query_of(index.schema, kind, words) for words in runs]
        report[kind] = {
            "totals": [searcher.search(query, 10).count for query in queries],
            "top 10": time_calls([partial(searcher.search, query, 10, False) for query in queries]),
            "with total": time_calls([partial(searcher.search, query, 10, True) for query in queries]),
        }
    return report


if __name__ == "__main__":
    source, folder, report = map(Path, sys.argv[2:])
    report.write_text(json.dumps({"build": build, "search": search}[sys.argv[1]](source, folder)))
