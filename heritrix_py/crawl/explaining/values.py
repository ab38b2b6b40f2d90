"""What an explanation holds."""

from dataclasses import dataclass
from enum import StrEnum


class Fate(StrEnum):
    """What became, or would become, of a URL."""

    CAPTURED = "captured"
    QUEUED = "queued"
    FAILED = "failed"
    OUT_OF_SCOPE = "out-of-scope"
    DISALLOWED = "disallowed"
    OVER_BUDGET = "over-budget"
    NOT_DISCOVERED = "not-discovered"
    WOULD_FETCH = "would-fetch"


@dataclass(frozen=True, slots=True)
class Finding:
    """A fate, with its cause. The texts are plain, and may quote a site: escape them."""

    fate: Fate
    rule: str
    """The scope rule, robots.txt line or setting that had the last word."""
    reason: str
    advice: str = ""
    """What to change in order to capture the URL."""


@dataclass(frozen=True, slots=True)
class Step:
    """One URL on the way from a seed."""

    url: str
    hop: str
    """How it was reached, in a word or two: "seed", "link", "requisite"..."""
    context: str


@dataclass(frozen=True, slots=True)
class Explanation:
    """What one run did about a URL, and what a crawl would do."""

    url: str
    recorded: Finding
    job: str | None = None
    run: str | None = None
    status: int | None = None
    """HTTP's, or Heritrix's negative code."""
    path: tuple[Step, ...] = ()
    """From the seed to the URL. Empty if the run never came across it."""
    forecast: Finding | None = None
    """Present if the run never came across the URL, it is blocked since, or other settings were given."""
    since: "Explanation | None" = None
    """The account of the job's last run, if an earlier run captured the URL and that one did not."""
