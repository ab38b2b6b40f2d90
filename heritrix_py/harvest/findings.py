"""The values that say what came of each seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from heritrix_py.archive.capture import Capture


class Outcome(StrEnum):
    """What came of a seed."""

    FOUND = "found"
    NONE_MATCHED = "none matched"
    REFUSED = "refused by robots"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Document:
    """A whole file of the kind that was asked for. `capture.url` is its final address."""

    capture: Capture
    sha256: str
    size: int


@dataclass(frozen=True, slots=True)
class Find:
    """A matching link and its document. For a seed that is itself a document, `page` is empty."""

    document: Document
    link: str
    page: str = ""
    text: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Miss:
    """A link that gave nothing, and why."""

    link: str
    page: str
    problem: str
    is_refused: bool = False
    is_gone: bool = False


@dataclass(slots=True)
class Findings:
    """What one page holds, or all the pages of one seed."""

    finds: list[Find] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    """Matching links that gave no document."""
    unread: list[Miss] = field(default_factory=list)
    """Pages that were to be walked through, and could not be read in full."""
    unchecked: list[Miss] = field(default_factory=list)
    """Links that don't match as written, and whose end could not be seen."""
    note: str = ""

    def add(self, other: "Findings") -> None:
        self.finds += other.finds
        self.misses += other.misses
        self.unread += other.unread
        self.unchecked += other.unchecked

    @property
    def failures(self) -> list[Miss]:
        return list({miss.link: miss for miss in (*self.unread, *self.misses)}.values())

    @property
    def outcome(self) -> Outcome:
        if self.finds:
            return Outcome.FOUND
        if not (failures := self.failures):
            return Outcome.NONE_MATCHED
        return Outcome.REFUSED if all(miss.is_refused for miss in failures) else Outcome.FAILED

    @property
    def reason(self) -> str:
        """Whatever went wrong, even beside documents that were found."""
        parts = [f"{miss.link}: {miss.problem}" if miss.page else miss.problem for miss in self.failures]
        if len(parts) > 3:
            parts[3:] = [f"and {len(parts) - 3:,} more"]
        if not self.finds and (unchecked := self.unchecked):
            first = unchecked[0]
            parts.append(f"links not checked: {len(unchecked):,}, such as {first.link}: {first.problem}")
        return "; ".join(filter(None, [self.note, *parts]))
