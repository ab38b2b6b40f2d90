"""The Debian sites under several loopback hosts, each of which spells the long words in its own way."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from benchmarks.harness import corpus
from benchmarks.harness.servers import free_port, nginx
from benchmarks.harness.supplies import site

ENDINGS = ("qa", "qb", "qc", "qf", "qh", "qj", "qk", "qm", "qp", "qv")
"""What each host adds to every word of ten letters or more. No stemmer takes these off."""

_MARK = "@ending@"
_TEXT = re.compile(rb">[^<>]{10,}<")
_LONG_WORD = re.compile(rb"(?<=[a-z]{10})\b")
_REQUISITES = {".css", ".gif", ".jpg", ".png", ".svg"}


def write_sites(root: Path, stride: int) -> int:
    """Copy every `stride`th page, marked for the endings, and list them in index.html. Returns how many."""
    addresses = []
    for package in corpus.PACKAGES:
        source = site(package, "").parents[1]
        files = sorted(path for path in source.rglob("*") if path.is_file() and not path.is_symlink())
        pages = [path for path in files if path.suffix == ".html"][::stride]
        for path in (*pages, *(path for path in files if path.suffix in _REQUISITES)):
            copy = root / package / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".html":
                copy.write_bytes(_marked(path.read_bytes()))
                addresses.append(quote(copy.relative_to(root).as_posix()))
            else:
                copy.symlink_to(path.resolve())
    lists = range(0, len(addresses), 500)
    for start in lists:
        _write_list(root / f"list-{start}.html", addresses[start : start + 500])
    _write_list(root / "index.html", [f"list-{start}.html" for start in lists])
    return len(addresses)


@contextmanager
def varied_hosts(root: Path, folder: Path) -> Iterator[list[str]]:
    """Serve what `write_sites` wrote on a host for each ending, and yield the seeds."""
    port = free_port()
    hosts = {f"127.3.0.{number}": ending for number, ending in enumerate(ENDINGS, 1)}
    directives = f'sub_filter_once off; sub_filter "{_MARK}" $ending; set $ending "";'
    for host, ending in hosts.items():
        directives += f"listen {host}:{port}; if ($server_addr = {host}) {{ set $ending {ending}; }}"
    with nginx(root, folder, directives):
        yield [f"http://{host}:{port}/index.html" for host in hosts]


def _marked(page: bytes) -> bytes:
    """The last word is for pages that have no long ones: no two hosts may have the same text."""
    mark = _MARK.encode()
    return _TEXT.sub(lambda text: _LONG_WORD.sub(mark, text[0]), page) + b"<p>edition" + mark


def _write_list(path: Path, addresses: list[str]) -> None:
    links = "".join(f'<a href="{address}">page</a> ' for address in addresses)
    path.write_text(f"<!doctype html><title>{path.stem}</title>{links}{_MARK}", encoding="ascii")
