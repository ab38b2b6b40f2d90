"""What a build tells its caller, while it runs and when it ends."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

STAGES = {
    "waiting": ("Waiting for another command that is writing to this collection's index", ""),
    "archives": ("Reading archives", "bytes"),
    "text": ("Indexing text", "captures"),
    "links": ("Ranking pages by their links", ""),
}
"""What a person is shown for each stage of `Progress`, and the unit that it counts in."""


class Progress(NamedTuple):
    """How far a stage has come: "waiting", "archives" (bytes), "text" (captures) or "links"."""

    stage: str
    done: int
    total: int


class WithoutText(NamedTuple):
    """A capture that could not be made searchable, and why."""

    url: str
    timestamp: str
    reason: str


@dataclass(slots=True)
class IndexReport:
    """What one run changed, and what the index holds after it."""

    new_captures: int = 0
    """Captures that became searchable, as a new version or as one more capture of a known one."""
    new_versions: int = 0
    removed_captures: int = 0
    extracted: int = 0
    """Payloads that had to be read."""
    without_text: list[WithoutText] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    """A line for each part of an archive that could not be read, with file and offset."""
    warnings: list[str] = field(default_factory=list)
    """A line for each file that could not be read at all, and each outside place that is out of reach."""
    other_files: int = 0
    """Files among the archives that are in no archive format."""
    urls: int = 0
    versions: int = 0
    segments: int = 0
    seconds: float = 0.0
    largest_other_files: list[str] = field(default_factory=list)
    """Up to three of the `other_files`. A large one may be a bundle of archives that needs unpacking."""

    def as_json(self) -> dict[str, Any]:
        """The report as `index --json` prints it."""
        return asdict(self) | {"without_text": [entry._asdict() for entry in self.without_text]}
