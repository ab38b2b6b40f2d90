"""Why a URL is not in the archive, as far as a reader may be told."""

import sqlite3
from dataclasses import replace

from heritrix_py.crawl.explaining.recorded import explain_recorded, newest_runs
from heritrix_py.crawl.explaining.values import Explanation, Fate, Finding
from heritrix_py.crawl.redaction import redactor
from heritrix_py.errors import HeritrixError
from replay.library import Library
from replay.server.privacy import without_local_paths

_RUNS_OF_EACH_JOB = 3
_MOST_RUNS = 100


def why_absent(library: Library, url: str) -> Explanation | None:
    """What the latest crawls did about a URL. For a blocked one None, as for one that they never saw."""
    captures = library.captures
    if captures.withholds(url):
        return None
    try:
        found = explain_recorded(newest_runs(library.collection, None, _RUNS_OF_EACH_JOB, _MOST_RUNS), url)
    except (HeritrixError, sqlite3.DatabaseError, OSError):
        return None  # The page is missing all the same, and `status` reports the frontier.
    if found is None:
        return None
    finding, shown = found.recorded, redactor(captures)
    # A block by payload or by date hides a capture without covering its URL.
    is_hidden = captures.policy.covers(url, found.run) or (
        finding.fate is Fate.CAPTURED and captures.policy.digests
    )
    if is_hidden or (finding.fate is Fate.CAPTURED and captures.policy.in_force and captures.nearest(url)):
        return None
    if finding.rule.startswith("custom:"):
        finding = Finding(finding.fate, "custom", "A rule of the archive's own left it out.")

    def tidy(text: str) -> str:
        return shown.text(without_local_paths(text, library.path), url, at=found.run)

    finding = replace(
        finding, rule=tidy(finding.rule), reason=tidy(finding.reason), advice=tidy(finding.advice)
    )
    is_way_shown = not any(shown.hides(step.url, found.run) for step in found.path[-2:])
    return replace(found, recorded=finding, path=found.path[-2:] if is_way_shown else ())
