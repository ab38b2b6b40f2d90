"""How far a long piece of work has come, on stderr."""

import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import click

_BAR = 24
_SECONDS_IN_TERMINAL = 0.25
_SECONDS_IN_LOG = 5.0
_TELLING_SHARE = 0.05
_TELLING_SECONDS = 30


class Stage(NamedTuple):
    """`done` of `total`, counted in `unit`. A total of 0 means that it isn't known."""

    label: str
    unit: str
    done: int
    total: int


class ProgressLine:
    """One line, redrawn in a terminal; in a log, a line every few seconds. Quick work shows none."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._state = Stage("Starting", "", 0, 0), time.monotonic()
        self._shown = ""
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._draw_until_stopped, daemon=True)

    def update(self, label: str, unit: str, done: int, total: int) -> None:
        last, started = self._state
        self._state = Stage(label, unit, done, total), started if label == last.label else time.monotonic()

    def stage(self, label: str, unit: str = "bytes") -> Callable[[int, int], None]:
        """The function that a stage calls with how much it has done, and of how much."""
        return partial(self.update, label, unit)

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
            stage, started = self._state
            line = describe(stage, time.monotonic() - started, bar=self._live)
            if self._live:
                click.echo("\r" + line.ljust(len(self._shown)), err=True, nl=False)
            elif line != self._shown:
                click.echo(line, err=True)
            self._shown = line


def describe(stage: Stage, elapsed: float, bar: bool) -> str:
    """A stage in one line, with the time left at the speed so far."""
    label, unit, done, total = stage
    if not total:
        return f"{label}  {done:,} {unit}" if done else f"{label}…"
    share = min(done / total, 1.0)
    parts = [label]
    if bar:
        parts += [("━" * int(share * _BAR)).ljust(_BAR, "·"), f"{share:.0%}"]
    else:
        parts.append(
            f"{share:.0%} of {total / 1e6:,.0f} MB" if unit == "bytes" else f"{share:.0%} of {total:,} {unit}"
        )
    # At first the time is mostly that of starting, and says little about the speed.
    if 0 < share < 1 and elapsed > (1 if share >= _TELLING_SHARE else _TELLING_SECONDS):
        parts.append(f"about {_duration(elapsed * (1 - share) / share)} left")
    return "  ".join(parts)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60:02} min"
