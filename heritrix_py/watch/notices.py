"""A notice, and its wording as plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from heritrix_py.watch.changes.values import Change
from heritrix_py.watch.changes.wording import passages
from heritrix_py.web.timestamps import parse_timestamp

Kind = Literal["new", "changed", "gone", "alert"]
KINDS: tuple[Kind, ...] = ("new", "changed", "gone", "alert")

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LONGEST_PIECE = 620
_LONGEST_DIFFERENCE = 1500
_LONGEST_TITLE = 120


@dataclass(frozen=True, slots=True)
class Notice:
    """One thing that a reader should know. `text` is the difference, or what an alert has to say.

    `before` and `after` are the timestamps of the versions compared; either may be empty.
    """

    kind: Kind
    url: str
    title: str
    text: str
    noticed: str
    before: str = ""
    after: str = ""
    digests: tuple[str, str] = ("", "")
    """Of those two payloads, by which a block may hide them."""
    is_about_job: bool = False
    """An alert about a whole job. Its `url` is the first seed's site."""

    @property
    def heading(self) -> str:
        return f"{self.kind.capitalize()}: {_cut(one_line(self.title) or self.url, _LONGEST_TITLE)}"

    def replay_link(self, base_url: str) -> str:
        """The page as it is now, or as it last was. Empty if the notice is about no version."""
        timestamp = self.after or self.before
        return f"{base_url.rstrip('/')}/web/{timestamp}/{self.url}" if timestamp else ""

    def body(self, base_url: str) -> str:
        """The links come early, because some services cut a long message short."""
        lines = [self.url]
        if link := self.replay_link(base_url):
            lines.append(f"Replay: {link}")
        if self.kind == "changed":
            query = urlencode({"url": self.url, "from": self.before, "to": self.after})
            lines.append(f"Compare: {base_url.rstrip('/')}/compare?{query}")
        when = f"Noticed {parse_timestamp(self.noticed):%Y-%m-%d %H:%M} UTC"
        return "\n".join([*lines, "", one_line(self.text), "", when])


def message_for(notices: Sequence[Notice], job: str, base_url: str) -> tuple[str, str]:
    """The subject and body of one message that carries some notices."""
    if len(notices) == 1:
        return notices[0].heading, notices[0].body(base_url)
    parts = (f"{notice.heading}\n{notice.body(base_url)}" for notice in notices)
    return f"{len(notices)} notices from {job}", "\n\n\n".join(parts)


def difference_text(change: Change) -> str:
    """The changed passages, marked `[-removed-]{+added+}`. Each part is cut short, so that many can show."""
    lines = passages(change.differences, lambda kind, text: _shortened(one_line(text)))
    text = " ".join(lines).replace("… …", "…")
    if len(text) > _LONGEST_DIFFERENCE:
        counts = f"In all, {change.added:,} words were added and {change.removed:,} removed."
        return f"{_cut(text, _LONGEST_DIFFERENCE)} {counts}"
    return f"It {change.reason}. {text}" if change.reason else text


def _shortened(text: str) -> str:
    """The middle goes, because the marks are at the ends."""
    half = _LONGEST_PIECE // 2
    return text if len(text) <= _LONGEST_PIECE else f"{text[:half]}…{text[-half:]}"


def one_line(text: str) -> str:
    """Page text with nothing in it that could end a header, or that XML or a terminal can't take."""
    return " ".join(_CONTROLS.sub(" ", text).split())


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
