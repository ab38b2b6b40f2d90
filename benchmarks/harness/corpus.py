"""The pages of all the Debian sites, as WARC files and as text. Both are made once and kept under build/."""

import json
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchmarks.harness.supplies import site
from benchmarks.harness.trial import ROOT
from heritrix_py.extract.document import Document
from heritrix_py.extract.documents import extract_document
from heritrix_py.text.tokens import terms_of
from heritrix_py.warc.digests import digest_of
from heritrix_py.warc.writer import PackedRecord, WarcWriter, new_record_id, pack_record
from indexer.query.addresses import url_words

CACHE = ROOT / "build/bench-corpus"
PACKAGES = (
    "apache2-doc",
    "debian-handbook",
    "debian-reference-en",
    "debian-reference-ja",
    "git-doc",
    "linux-doc-6.1",
    "openjdk-17-doc",
    "postgresql-doc-15",
    "python3.11-doc",
    "sqlite3-doc",
)
QUICK_STRIDE = 20


def warcs(stride: int) -> Path:
    """A folder of WARC files with every `stride`th page."""
    return _cached(f"warcs-{stride}-0", partial(_write_warcs, stride))


def texts(stride: int) -> Path:
    """Every `stride`th page as JSON Lines. `terms` holds its text, title and URL as we analyse them."""
    return _cached(f"texts-{stride}", partial(_write_texts, stride)) / "pages.jsonl"


def read_texts(path: Path) -> Iterator[dict[str, Any]]:
    """The pages in a file that `texts` gave."""
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def sample_words(path: Path, count: int, length: int) -> list[list[str]]:
    """Runs of adjacent words from random places in random pages, so common words are commonly asked for."""
    rng = random.Random(length)
    with path.open("rb") as lines:
        chosen = set(rng.sample(range(total := sum(1 for _ in lines)), min(total, 3 * count)))
        lines.seek(0)
        pages = [json.loads(line)["terms"][0] for number, line in enumerate(lines) if number in chosen]
    runs = []
    for page in pages:
        words = page.split()
        start = rng.randrange(max(1, len(words) - length))
        run = words[start : start + length]
        if len(set(run)) == length and all(word.isascii() and word.isalnum() for word in run):
            runs.append(run)
    return rng.sample(runs, min(count, len(runs)))


def html_record(url: str, body: bytes, moment: datetime = datetime(2026, 1, 1, tzinfo=UTC)) -> PackedRecord:
    """A capture of a page."""
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(body)
    fields = [
        ("WARC-Target-URI", url),
        ("WARC-Payload-Digest", digest_of(body)),
        ("Content-Type", "application/http; msgtype=response"),
    ]
    return pack_record("response", new_record_id(), moment, fields, head + body)


def _cached(name: str, write: Callable[[Path], None]) -> Path:
    folder, unfinished = CACHE / name, CACHE / f"{name}.partial"
    if not folder.exists():
        print(f"Preparing {folder.relative_to(ROOT)}, once", file=sys.stderr)
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        write(unfinished)
        unfinished.rename(folder)
    return folder


def _pages(stride: int) -> Iterator[tuple[str, bytes]]:
    for package in PACKAGES:
        root = site(package, "").parents[1]
        paths = sorted(path for path in root.rglob("*.html") if path.is_file() and not path.is_symlink())
        for path in paths[::stride]:
            address = quote(path.relative_to(root).as_posix())
            yield f"http://{package}.copy0.test/{address}", path.read_bytes()


def _write_warcs(stride: int, folder: Path) -> None:
    with WarcWriter(folder, "copy0", [("software", "heritrix-py benchmarks")]) as writer:
        for url, body in _pages(stride):
            writer.append([html_record(url, body)])


def _write_texts(stride: int, folder: Path) -> None:
    with (folder / "pages.jsonl").open("w", encoding="utf-8") as lines:
        for url, body in _pages(stride):
            page = extract_document(body, "text/html", None, url)
            if isinstance(page, Document):
                fields = {"text": page.text, "title": page.title, "url": url_words(url)}
                terms = [" ".join(terms_of(field)) for field in fields.values()]
                spans = {"headings": page.headings, "peripheral": page.peripheral}
                print(json.dumps(fields | spans | {"terms": terms}, ensure_ascii=False), file=lines)
