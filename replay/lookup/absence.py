"""Why a URL is not in the archive, as far as a reader may be told."""

import re
import sqlite3
from dataclasses import replace

from heritrix_py.crawl.explaining.recorded import explain_recorded, newest_runs
from heritrix_py.crawl.explaining.values import Explanation, Fate, Finding
from heritrix_py.errors import HeritrixError
from replay.library import Library
from replay.server.privacy import without_local_paths

_RUNS_OF_EACH_JOB = 3
_MOST_RUNS = 100
_URL = re.compile(r"https?://\S+")


def why_absent(library: Library, url: str) -> Explanation | None:
    """What the latest crawls did about a URL. For a blocked one None, as for one that they never saw."""
    blocks = library.captures.blocks
    if blocks.covering_url(url):
        return None
    try:
        found = explain_recorded(newest_runs(library.collection, None, _RUNS_OF_EACH_JOB, _MOST_RUNS), url)
    except (HeritrixError, sqlite3.DatabaseError, OSError):
        return None  # The page is missing all the same, and `status` reports the frontier.
    if found is None:
        return None

    def is_blocked(address: str) -> bool:
        return bool(library.captures.withholds(address) or blocks.covering_url(address, found.run))

    finding = found.recorded
    # A block by payload or by date hides a capture without covering its URL.
    if is_blocked(url) or (finding.fate is Fate.CAPTURED and blocks.blocks):
        return None
    if any(map(is_blocked, _URL.findall(finding.reason))):
        return None
    if finding.rule.startswith("custom:"):
        finding = Finding(finding.fate, "custom", "A rule of the archive's own left it out.")
    finding = replace(finding, reason=without_local_paths(finding.reason, library.path))
    # A job is named after its seed, and a block by payload could hide any page on the way.
    return replace(found, recorded=finding, path=() if blocks.blocks else found.path)
