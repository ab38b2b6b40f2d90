"""Two real sites, against wget and Scrapy, at one connection and four."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness.captures import payload_sizes
from benchmarks.harness.results import Row
from benchmarks.harness.servers import nginx
from benchmarks.harness.supplies import peer_python, program, site
from benchmarks.harness.timing import OURS, Cost, interleave, measure
from benchmarks.harness.trial import ROOT, Trial, require

TARGETS: dict[str, dict[str, float]] = {
    "postgresql-doc-15": {"wget": 1, "Scrapy": 8},
    "python3.11-doc": {"wget": 2.5, "Scrapy": 8},
}
# Crawlers find slightly different requisites: only some look inside scripts, for example.
TOLERANCE = 0.02
WGET_SAW_A_404 = 8


def run(trial: Trial) -> Iterator[Row]:
    for package in TARGETS:
        with nginx(site(package), trial.scratch / package) as url:
            yield from _compare(trial, package, url + "index.html")


def _compare(trial: Trial, package: str, seed: str) -> Iterator[Row]:
    counts = (4,) if trial.quick else (1, 4)
    commands = _commands(seed, counts)
    folders = {name: trial.scratch / name for name in commands}
    sides = {name: partial(_crawl, name, commands[name], folders[name]) for name in commands}
    # An untimed crawl fills the page cache and the bytecode cache.
    sides["ours-4"]()
    costs = interleave(sides, rounds=1 if trial.quick else 3)
    stored = {name: payload_sizes(folder) for name, folder in folders.items()}
    for name in stored:
        _check_same_work(stored["ours-4"], stored[name], name)
    for count in counts:
        ours = f"ours-{count}"
        for peer, side in (("wget", "wget"), ("Scrapy", f"Scrapy-{count}")):
            yield Row(
                f"{package}, {count} connection{'s' * (count > 1)}",
                "URLs/s",
                len(stored[ours]) / costs[ours].wall,
                peer,
                len(stored[side]) / costs[side].wall,
                at_least=TARGETS[package][peer] if count == 4 else None,
                notes=f"{len(stored[ours]):,} URLs, {costs[ours]}; theirs {len(stored[side]):,}, "
                f"{costs[side].wall:.2f} s",
            )


def _commands(seed: str, counts: Sequence[int]) -> dict[str, Sequence[str | Path]]:
    # Without --span-hosts and redirects, wget cannot leave the seed's host.
    wget = "--no-config --no-proxy --max-redirect=0 --quiet --mirror -p --warc-file=crawl --delete-after"
    commands: dict[str, Sequence[str | Path]] = {"wget": [program("wget"), *wget.split(), seed]}
    for count in counts:
        options = f"--no-offsite --delay 0 --connections {count}"
        commands[f"ours-{count}"] = [*OURS, "crawl", seed, *options.split()]
        script = ROOT / "benchmarks/peers/scrapy_crawl.py"
        commands[f"Scrapy-{count}"] = [peer_python(), script, seed, str(count)]
    return commands


def _crawl(name: str, command: Sequence[str | Path], folder: Path) -> Cost:
    # In an earlier round's collection this would be a recrawl, which stores no payloads.
    shutil.rmtree(folder, ignore_errors=True)
    return measure(command, folder, (0, WGET_SAW_A_404) if name == "wget" else (0,))


def _check_same_work(ours: dict[str, int], theirs: dict[str, int], name: str) -> None:
    require(ours and theirs, f"{name if ours else 'heritrix-py'} stored nothing.")
    unshared = sorted(ours.keys() ^ theirs.keys())
    require(
        len(unshared) <= TOLERANCE * len(ours) and not any(url.endswith(".html") for url in unshared),
        f"{name} and heritrix-py differ in {len(unshared)} URLs, such as {', '.join(unshared[:5])}",
    )
    for url in ours.keys() & theirs.keys():
        require(ours[url] == theirs[url], f"{name} stored {theirs[url]} bytes of {url}, and we {ours[url]}.")
