"""What an export says about itself: what was asked for, and what was left out."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import IO, Any, Literal, NamedTuple

from heritrix_py.archive.capture import Capture

FORMAT_VERSION = 1
_SPOOL_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Request:
    """What to export. Without a query, everything."""

    query: str | None = None
    any_word: bool = False
    by: Literal["url", "version", "capture"] = "capture"
    text: Literal["full", "main", "none"] = "full"


class Omission(NamedTuple):
    """Something that the output lacks. It is a `fault` if damage or a missing file is the cause."""

    url: str
    timestamp: str
    reason: str
    fault: bool


class Note:
    """Filled in while an export runs. A long list of omissions waits on disk."""

    def __init__(self, request: Request, redact: Callable[[str], str] = str) -> None:
        """`redact` is applied to every reason and remark."""
        self.request = request
        self._redact = redact
        self.created = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.written = 0
        """How many captures or documents the output holds. The writer counts them."""
        self.left_out = 0
        self.faults = 0
        self.withheld = 0
        """How many of the collection's captures its access rules keep from the export. None is named."""
        self.losses: list[str] = []
        """Sentences about what the export lacks and can't list, such as the captures of a lost file."""
        self.passed_over: Counter[str] = Counter()
        """Captures that this kind of export does not take, such as images in a corpus, by reason."""
        self.remarks: list[str] = []
        """Sentences about the export as a whole."""
        self._omissions: IO[bytes] = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115

    def leave_out(self, capture: Capture, reason: str, fault: bool = True) -> None:
        """List a capture as missing from the output in whole or in part."""
        self.leave_out_at(capture.url, capture.timestamp, reason, fault)

    def leave_out_at(self, url: str, timestamp: str, reason: str, fault: bool = True) -> None:
        """The same by URL and timestamp. The timestamp is empty for a URL that has no capture."""
        self._omissions.seek(0, 2)
        self._omissions.write(json.dumps([url, timestamp, self._redact(reason), fault]).encode() + b"\n")
        self.left_out += 1
        self.faults += fault

    @property
    def is_complete(self) -> bool:
        """Whether it holds all that it should. What is withheld, it should not."""
        return not (self.faults or self.losses)

    def statements(self) -> list[str]:
        """The losses and the remarks. The update of the index may have remarked on a loss too."""
        return list(dict.fromkeys(map(self._redact, [*self.losses, *self.remarks])))

    def headline(self) -> str:
        """For a package's description."""
        scope = "captures" if self.request.query is None else f"results of the query {self.request.query}"
        counts = f"Left out in whole or in part: {self.left_out:,}."
        if self.is_complete and not self.withheld:
            return f"All {scope}. {counts}" if self.request.query is None else f"R{scope[1:]}. {counts}"
        state = "The" if self.is_complete else "Incomplete: some of the"
        withheld = f" Withheld by access rules: {self.withheld:,}." if self.withheld else ""
        return " ".join(
            [f"{state} {scope} that may be shown.{withheld} {counts}", *map(self._redact, self.losses)]
        )

    def omissions(self) -> Iterator[Omission]:
        self._omissions.seek(0)
        return (Omission(*json.loads(line)) for line in self._omissions)

    def summary(self) -> dict[str, Any]:
        """Everything but the list of omissions."""
        return {
            "note_version": FORMAT_VERSION,
            "created": self.created,
            **asdict(self.request),
            "complete": self.is_complete,
            "written": self.written,
            "left_out": self.left_out,
            "faults": self.faults,
            "withheld": self.withheld,
            "passed_over": dict(self.passed_over),
            "remarks": self.statements(),
        }

    def json_chunks(self) -> Iterator[bytes]:
        """The whole note as one JSON object: the summary, and "omissions"."""
        yield json.dumps(self.summary(), indent=2).removesuffix("\n}").encode() + b',\n  "omissions": ['
        for number, omission in enumerate(self.omissions()):
            yield (b",\n    " if number else b"\n    ") + json.dumps(omission._asdict()).encode()
        yield b"\n  ]\n}\n"

    def close(self) -> None:
        self._omissions.close()
