"""Replay, CDX and the home page with ten million captures, against ten thousand. Slow, and needs 7 GB."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.many_captures import HISTORY, ISOLATED_HOST, NEWS, PAGE, SITE, collection_of
from benchmarks.harness.results import Row
from benchmarks.harness.servers import nginx
from benchmarks.harness.trial import Trial, require
from benchmarks.harness.two_sizes import Probe, Sizes, compare_command, compare_requests
from heritrix_py.archive.captures import CaptureIndex

_NOW = "20260101000000"
PROBES = {
    "Home page": Probe("/", "site1.test"),
    "Replay": Probe(f"/web/{_NOW}mp_/{PAGE}", "Paragraph 29"),
    "Replay, isolated origin": Probe("/docs/7.html", "Paragraph 29", host=ISOLATED_HOST),
    "Replay, unknown origin": Probe("/", "", 404, f"{_NOW}-{'0' * 24}.archive.localhost"),
    "Replay, the longest history": Probe(f"/web/{_NOW}mp_/{NEWS}", "Paragraph 29"),
    "Framed page": Probe(f"/web/{_NOW}/{PAGE}", "The only capture"),
    "Framed page, 150 captures": Probe(f"/web/{_NOW}/{HISTORY}", "All 150 captures"),
    "Not captured": Probe(f"/web/{_NOW}/{SITE}/docs/none.html", "/docs/7.html", 404),
    "CDX, exact": Probe(f"/cdx?url={PAGE}", _NOW),
    "CDX, the longest history, limit 20": Probe(f"/cdx?url={NEWS}&limit=20&sort=reverse", _NOW),
    "CDX, prefix, limit 100": Probe(f"/cdx?url={SITE}/part*&limit=100", "/part0/"),
    "CDX, domain, limit 100": Probe("/cdx?url=*.site1.test&limit=100", "/docs/"),
    "TimeGate, the longest history": Probe(f"/web/{NEWS}", "", 302),
    "TimeMap, 150 captures": Probe(f"/web/timemap/link/{HISTORY}", "last memento"),
    "Calendar, 150 captures": Probe(f"/web/*/{HISTORY}", "May"),
    "Prefix listing, the largest site": Probe(f"/web/*/{SITE}/*", "part9/"),
    "Changes between two dates": Probe("/changes?from=20260102&to=20260201", "history.html"),
}
# A very long history is left out of its page. The bar's first request works it out, and others find it kept.
_WHOLE_HISTORY = {
    "Framed page, the longest history": Probe(f"/web/{_NOW}/{NEWS}", " captures"),
    "Its timeline": Probe(f"/bar?url={NEWS}&timestamp={_NOW}", " captures"),
}


def run(trial: Trial) -> Iterator[Row]:
    sizes = Sizes(trial.scratch / "small", trial.scratch / "large", "10,000 captures", at_most=3)
    for folder, count in ((sizes.small, 10_000), (sizes.large, 300_000 if trial.quick else 10_000_000)):
        held = CaptureIndex(collection_of(folder / "collection", count)).count()
        require(held == count, f"the capture index holds {held:,} captures, and not {count:,}.")
    yield from compare(sizes, trial.scratch / "site")


def compare(sizes: Sizes, site: Path) -> Iterator[Row]:
    yield from compare_requests(sizes, lambda _: PROBES | _WHOLE_HISTORY, rounds=20)
    yield compare_command(sizes, "stats", lambda _: ["stats"])
    site.mkdir(exist_ok=True)
    (site / "index.html").write_text("<p>One page", encoding="ascii")
    with nginx(site, site / "nginx") as url:
        arguments = ["crawl", url, "--no-offsite", "--delay=0"]
        yield compare_command(sizes, "crawl, one page", lambda _: arguments)
