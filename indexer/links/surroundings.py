"""What the graph needs beyond the pages' links: the redirects, and where the crawls began."""

from contextlib import closing
from dataclasses import dataclass, field

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.jobs import job_names, runs_of
from heritrix_py.web.urls import host_of


@dataclass(slots=True)
class Survey:
    """What the capture index said, up to `last_capture`. It is stored for the next build to go on from."""

    identity: str
    last_removal: int
    last_capture: int = 0
    redirects: dict[str, list[str]] = field(default_factory=dict)
    """For each URL, the timestamp and target of its latest redirect."""
    outside_hosts: list[str] = field(default_factory=list)
    """The hosts that have captures in archives outside the collection's folder."""


def survey_captures(collection: Collection, known: Survey | None) -> Survey:
    """Read the captures that are new since `known`; or all, if any went away."""
    with closing(CaptureIndex(collection, with_blocked=True)) as captures:
        if known is None or known.identity != captures.identity or captures.removed_after(known.last_removal):
            removals = captures.removed_after(0)
            known = Survey(captures.identity, removals[-1][0] if removals else 0)
        last, redirects, outside = known.last_capture, dict(known.redirects), set(known.outside_hosts)
        source, is_outside = None, False
        for capture in captures.after(last):
            last = capture.id
            if capture.redirect and capture.method == "GET":
                redirect = [capture.timestamp, capture.redirect]
                redirects[capture.url] = max(redirect, redirects.get(capture.url, redirect))
            if capture.source is not source:
                source, is_outside = capture.source, not capture.source.is_relative_to(collection.warcs_dir)
            if is_outside:
                outside.add(host_of(capture.url))
    return Survey(known.identity, known.last_removal, last, redirects, sorted(outside))


def seeds_of(collection: Collection) -> list[str]:
    """The seeds of all the collection's runs."""
    runs = (run for job in job_names(collection) for run in runs_of(collection, job))
    return sorted({seed for run in runs for seed in run.seeds()})
