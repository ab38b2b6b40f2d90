"""A capture as a CDX line, under pywb's names, and the filters on such lines."""

import json
import math
import re
import time

from heritrix_py.archive.capture import Capture
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.errors import BadInput

Line = dict[str, str]

FIELDS = ("urlkey", "timestamp", "url", "mime", "status", "digest", "length", "offset", "filename")
MEDIA_TYPES = {"cdxj": "text/x-cdxj", "json": "text/x-ndjson", "text": "text/plain"}
_RARE_FIELDS = ("method", "interstitial")
_WAYBACK_NAMES = {"original": "url", "mimetype": "mime", "statuscode": "status"}

_LONGEST_PATTERN = 300
_MOST_REPEATS = 2000
_SECONDS_FOR_PATTERN = 1.0
_COUNTED_REPEAT = re.compile(r"\{([0-9]+)")
# Recursion, and flags that change the syntax, would get round the bounds.
_UNUSUAL_GROUP = re.compile(r"(?<!\\)(?:\\\\)*\(\?(?![:=!]|<[=!]|i[:)])")


def field_named(name: str) -> str:
    """Takes the Wayback Machine's names too. Raises BadInput."""
    field = _WAYBACK_NAMES.get(name, name)
    if field not in FIELDS and field not in _RARE_FIELDS:
        raise BadInput(f'There is no field "{name[:40]}". Choose from {", ".join(FIELDS + _RARE_FIELDS)}.')
    return field


def line_of(redactor: Redactor, capture: Capture) -> Line:
    line = {
        "urlkey": capture.key,
        "timestamp": capture.timestamp,
        "url": capture.url,
        "mime": "warc/revisit" if capture.kind == "revisit" else capture.media_type or "unk",
        "status": str(capture.status or "-"),
        "digest": capture.digest.removeprefix("sha1:") or "-",
    }
    # A place in our own seekable copy would mislead anyone who has the file itself.
    if capture.path == capture.source:
        line |= {"length": str(capture.length), "offset": str(capture.offset)}
    line["filename"] = redactor.file(capture.source.name)
    if capture.method != "GET":
        line["method"] = capture.method
    if capture.interstitial:
        line["interstitial"] = capture.interstitial
    return line


def as_cdxj(line: Line) -> str:
    rest = {name: value for name, value in line.items() if name not in ("urlkey", "timestamp")}
    return f"{line['urlkey']} {line['timestamp']} {json.dumps(rest)}"


def as_text(line: Line, fields: tuple[str, ...]) -> str:
    """Values between spaces, so white space and control characters within one are escaped."""
    values = (line.get(field) or "-" for field in fields)
    return " ".join(re.sub(r"[\x00-\x20\x7f]", lambda found: f"%{ord(found[0]):02X}", v) for v in values)


class Filter:
    """`[!][=|~][field:]text`: the field contains the text, equals it, or starts with a match of it."""

    def __init__(self, written: str) -> None:
        self._inverted = written.startswith("!")
        written = written.removeprefix("!")
        self._operator = written[:1] if written.startswith(("=", "~")) else ""
        name, colon, text = written.removeprefix(self._operator).partition(":")
        self._field = field_named(name) if colon else None
        self._text = text if colon else name
        self._seconds_left = _SECONDS_FOR_PATTERN
        if self._operator == "~":
            self._compile()

    def passes(self, line: Line) -> bool:
        """Raises BadInput once a pattern has used up its time, which is for all lines together."""
        value = line.get(self._field, "") if self._field else as_cdxj(line)
        if self._operator == "~":
            return self._matches(value) != self._inverted
        return (value == self._text if self._operator else self._text in value) != self._inverted

    def _compile(self) -> None:
        import regex  # unlike `re`, it can be given a time limit

        # Counted repeats are unrolled on compiling, where the time limit does not apply.
        repeats = (max(1, int(count)) for count in _COUNTED_REPEAT.findall(self._text))
        too_large = len(self._text) > _LONGEST_PATTERN or math.prod(repeats) > _MOST_REPEATS
        if too_large or _UNUSUAL_GROUP.search(self._text):
            raise BadInput("The filter's regular expression is too long or too intricate. Simplify it.")
        try:
            self._pattern = regex.compile(self._text, cache_pattern=False)
        except (regex.error, ValueError, OverflowError, RecursionError) as error:
            raise BadInput(f"The filter is not a regular expression: {error}.") from None

    def _matches(self, value: str) -> bool:
        began = time.thread_time()
        try:
            found = self._pattern.match(value, timeout=self._seconds_left, concurrent=True)
        except (TimeoutError, MemoryError):
            found, self._seconds_left = None, 0
        self._seconds_left -= time.thread_time() - began
        if self._seconds_left <= 0:
            raise BadInput("The filter's regular expression takes too long. Simplify it.")
        return found is not None
