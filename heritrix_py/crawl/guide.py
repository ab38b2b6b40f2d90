"""How a job that is built on a crawl, such as a harvest, directs it."""

from dataclasses import dataclass

from heritrix_py.crawl.completeness import MOST_CONTINUATIONS
from heritrix_py.crawl.scope.rules import Rule
from heritrix_py.crawl.work.discovery import LinkChooser


@dataclass(frozen=True, slots=True)
class Guide:
    """What a job adds to its profile. It is not saved with the run, so a resume must be given it again."""

    rule: Rule | None = None
    """What it accepts is still subject to the profile's limits and exclusions. What it rejects is left
    out, even a seed, but never robots.txt."""
    choose_links: LinkChooser | None = None
    """Runs in the workers, so it must be picklable. Its answer is the metadata record's outlinks."""
    continuations: int = MOST_CONTINUATIONS
    """How often an incomplete run is continued without progress before it is closed."""
