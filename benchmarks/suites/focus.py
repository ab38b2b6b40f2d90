"""Focused crawling: the share of a budget that is spent on six topics of two real sites."""

import random
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.results import Row
from benchmarks.harness.servers import nginx
from benchmarks.harness.supplies import site
from benchmarks.harness.timing import OURS, measure
from benchmarks.harness.trial import Trial, require

TARGET = 0.5
DRAWS = 5
EXAMPLES = 5


class Topic(NamedTuple):
    """The pages in some folders of a site."""

    name: str
    package: str
    root: str
    folders: tuple[str, ...]


_LINUX, _JDK = ("linux-doc-6.1", "html"), ("openjdk-17-doc", "api")
_SECURITY = ("java.base/java/security/", "java.base/javax/security/", "java.base/javax/crypto/")
TOPICS = (
    Topic("Linux networking", *_LINUX, ("networking/",)),
    Topic("Linux filesystems", *_LINUX, ("filesystems/",)),
    Topic("Linux media API", *_LINUX, ("userspace-api/media/",)),
    Topic("Linux virtualisation", *_LINUX, ("virt/",)),
    Topic("JDK security and crypto", *_JDK, _SECURITY),
    Topic("JDK Swing", *_JDK, ("java.desktop/javax/swing/",)),
)
HEADLINE, URL_WORDS, FROM_EXAMPLES, BREADTH = (
    "text only",
    "with URL words",
    "from the examples",
    "breadth-first",
)


def run(trial: Trial) -> Iterator[Row]:
    for way in (HEADLINE, BREADTH) if trial.quick else (HEADLINE, URL_WORDS, FROM_EXAMPLES, BREADTH):
        # Breadth-first takes no examples, so its draws would all be the same.
        draws = 1 if trial.quick or way == BREADTH else DRAWS
        means = []
        for topic in TOPICS:
            shares = harvest_rates(topic, way, draws, trial.scratch)
            means.append(statistics.mean(shares))
            notes = "draws: " + ", ".join(f"{share:.2f}" for share in shares)
            yield Row(f"{topic.name}, {way}", "on topic", means[-1], notes=notes)
        target = TARGET if way == HEADLINE else None
        yield Row(f"Mean, {way}", "on topic", statistics.mean(means), at_least=target)


def harvest_rates(topic: Topic, way: str, draws: int, scratch: Path) -> list[float]:
    """For each draw of examples, the share of fetched pages that lie in the topic's folders."""
    root = site(topic.package, topic.root)
    pages = sorted(page for folder in topic.folders for page in (root / folder).rglob("*.html"))
    shares = []
    with nginx(root, scratch / "nginx") as url:
        for draw in range(draws):
            examples = random.Random(draw).sample(pages, EXAMPLES)
            folder = scratch / "crawl"
            folder.mkdir()
            options = f"--no-offsite --delay 0 --max-pages {len(pages)} --set scope.kind=host".split()
            measure([*OURS, "crawl", *_arguments(way, url, root, examples, folder), *options], folder)
            fetched = [page.removeprefix(url) for page in _pages_fetched(folder)]
            require(fetched, f"the crawl for {topic.name} fetched no page.")
            # A crawl that gives up early has missed the rest of its budget.
            shares.append(sum(page.startswith(topic.folders) for page in fetched) / len(pages))
            shutil.rmtree(folder)
    shutil.rmtree(scratch / "nginx")
    return shares


def _arguments(way: str, url: str, root: Path, examples: list[Path], folder: Path) -> list[str]:
    if way == BREADTH:
        return [url + "index.html", "--set", "frontier.order=breadth"]
    arguments = ["--set", f"topic.url_words={way == URL_WORDS}"]
    for number, example in enumerate(examples):
        # A copy, so that not even the example's path names the folder.
        arguments += ["--example", str(shutil.copyfile(example, folder / f"{number}.html"))]
    starts = (
        [page.relative_to(root).as_posix() for page in examples] if way == FROM_EXAMPLES else ["index.html"]
    )
    return [*(url + start for start in starts), *arguments]


def _pages_fetched(folder: Path) -> Iterator[str]:
    for line in next(folder.glob("collection/crawls/*/*/crawl.log")).read_text("utf-8").splitlines():
        _, status, _, url, hops, _, media_type, *_ = line.split()
        if status == "200" and media_type == "text/html" and not hops.rstrip("R").endswith(("E", "X", "P")):
            yield url
