"""What a comparison finds."""

from dataclasses import dataclass
from typing import Literal

from heritrix_py.text.differences import Piece

ChangeKind = Literal["new", "changed", "gone"]
FindingKind = Literal["down", "recovered", "selector", "unmatched", "uncompared", "damaged"]


@dataclass(frozen=True, slots=True)
class Change:
    """A page or document that is new, changed or gone.

    `before` is the timestamp of its last good capture, None if it is new. `after` is that of the capture
    which shows the change. `added` and `removed` count words. `reason` says how the site said "gone".

    `differences` always holds an added or a removed piece. Far from a change, text is left out: a `folded`
    piece has only its count of words. Of a new or gone page there is the opening of its own text, or
    failing that the URL.
    """

    url: str
    kind: ChangeKind
    before: str | None
    after: str
    title: str
    media_type: str
    differences: tuple[Piece, ...]
    added: int
    removed: int
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """Something that the watcher should know, and that is no change to a page.

    down, recovered: `url` is a site's root. selector: it matched this page before, and no longer does.
    unmatched: it matches neither version. uncompared: the payload differs, but a text could not be had.
    damaged: `url` is empty, and the message names a run whose frontier cannot be read.
    `is_new` is false for what was already so in the earlier run.
    """

    kind: FindingKind
    url: str
    message: str
    is_new: bool = True


@dataclass(frozen=True, slots=True)
class ChangeReport:
    """`before` and `after` are the names of runs or, with `by_date`, timestamps.

    A job's first run has no `before`, and no changes. `unchanged` counts the pages that were compared and
    are the same. `unreached` counts those that were there before and have no good later capture.
    """

    job: str | None
    before: str | None
    after: str
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    unchanged: int = 0
    unreached: int = 0
    by_date: bool = False
    is_finished: bool = True
