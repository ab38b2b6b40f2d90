"""Show how far a build has come, on stderr."""

import sys
import threading
import time
from typing import Self

import click

from indexer.building.report import Progress

_LABELS = {"archives": "Reading archives", "text": "Indexing text"}
_BAR = 24
_SECONDS_IN_TERMINAL = 0.25
_SECONDS_IN_LOG = 5.0


class ProgressLine:
    """One line, redrawn in a terminal; in a log, a line every few seconds. A quick build shows none."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._state = Progress("archives", 0, 0), time.monotonic()
        self._shown = ""
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_stopped, daemon=True)

    def update(self, progress: Progress) -> None:
        last, stage_started = self._state
        self._state = progress, stage_started if progress.stage == last.stage else time.monotonic()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        if self._live and self._shown:
            click.echo("\r" + " " * len(self._shown) + "\r", err=True, nl=False)

    def _draw_until_stopped(self) -> None:
        while not self._stop.wait(_SECONDS_IN_TERMINAL if self._live else _SECONDS_IN_LOG):
            progress, stage_started = self._state
            line = describe(progress, time.monotonic() - stage_started, bar=self._live)
            if self._live:
                click.echo("\r" + line.ljust(len(self._shown)), err=True, nl=False)
            elif line != self._shown:
                click.echo(line, err=True)
            self._shown = line


def describe(progress: Progress, elapsed: float, bar: bool) -> str:
    """A stage's state in one line, with the time left at the speed so far."""
    stage, done, total = progress
    if stage == "waiting":
        return "Waiting for another command that is writing to this collection's index…"
    share = min(done / total, 1.0) if total else 0.0
    parts = [_LABELS[stage]]
    if bar:
        parts.append(("━" * int(share * _BAR)).ljust(_BAR, "·"))
    parts.append(f"{share:.0%}")
    if not bar:
        parts.append(f"{done:,} of {total:,} captures" if stage == "text" else f"of {total / 1e6:,.0f} MB")
    if 0 < share < 1 and elapsed > 1:
        parts.append(f"about {_duration(elapsed * (1 - share) / share)} left")
    return "  ".join(parts)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"
