"""The answer that a robots.txt gives about one URL."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Ruling:
    """Whether the URL may be fetched, and the line that says so."""

    allowed: bool
    line: int = 0
    """Counted from 1; 0 when no line applies."""
    text: str = ""
    """That line without its comment, printable and of modest length."""

    @property
    def citation(self) -> str:
        """The ruling's source, as logs and reports give it."""
        return f"robots.txt line {self.line}: {self.text}" if self.line else f"robots.txt {self.text}".strip()


NO_RULE = Ruling(allowed=True)
TOO_INTRICATE = Ruling(allowed=False, text="has too many wildcard rules that might apply to this URL")
