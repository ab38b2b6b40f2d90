"""Pages, style sheets, images and CDX look-ups a second, against pywb."""

from collections.abc import Iterator
from urllib.request import ProxyHandler, build_opener

from benchmarks.harness import replaying
from benchmarks.harness.results import Row
from benchmarks.harness.timing import OURS, measure
from benchmarks.harness.trial import Trial, require

_CONTENT = f"/web/{replaying.TIMESTAMP}mp_/{{}}"
# What is measured, the type of its URLs, our path and pywb's, what every answer holds, and the target.
_CASES = (
    ("Rewritten HTML, 110 KB", "text/html", _CONTENT, _CONTENT, b"mp_/https://www.python.org", 5),
    ("Rewritten CSS", "text/css", _CONTENT, _CONTENT, b"{", 10),
    ("Image", "image/png", _CONTENT, _CONTENT, b"IEND", 10),
    ("CDX look-up", "text/html", "/cdx?output=json&url={}", "/web/cdx?output=json&url={}", b'"digest"', 15),
)


def run(trial: Trial) -> Iterator[Row]:
    folder, seconds = trial.scratch, 2 if trial.quick else 8
    urls = replaying.write_warc(folder / "warcs", 100 if trial.quick else 1000)
    measure([*OURS, "index", "warcs"], folder)
    manager = replaying.pywb_program("wb-manager")
    measure([manager, "init", "web"], folder / "pywb")
    measure([manager, "add", "web", *(folder / "warcs").glob("*.warc.gz")], folder / "pywb")
    with replaying.ours(folder) as ours, replaying.pywb(folder / "pywb") as pywb:
        for name, media_type, our_path, their_path, mark, target in _CASES:
            mine, theirs = (
                _load(trial, server, [path.format(url) for url in urls[media_type]], mark, seconds)
                for server, path in ((ours, our_path), (pywb, their_path))
            )
            notes = f"CPU a request: {_cpu(mine)}; theirs {_cpu(theirs)}"
            yield Row(name, "requests/s", mine.rate, "pywb", theirs.rate, at_least=target, notes=notes)


def _load(
    trial: Trial, server: replaying.Running, paths: list[str], mark: bytes, seconds: int
) -> replaying.Load:
    """wrk takes a redirect for a success, so a sample is read first. That also warms the server."""
    for path in paths[:: len(paths) // 10]:
        with build_opener(ProxyHandler({})).open(server.origin + path, timeout=60) as answer:
            is_right = answer.url == server.origin + path and mark in answer.read()
        require(is_right, f"{server.origin}{path} did not give what was archived.")
    result = replaying.load(server, paths, seconds, trial.scratch)
    require(not result.failures, f"{result.failures} requests to {server.origin} failed.")
    return result


def _cpu(load: replaying.Load) -> str:
    return f"{1000 * load.cpu / load.requests:.2f} ms"
