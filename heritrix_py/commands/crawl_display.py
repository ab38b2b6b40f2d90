"""What `crawl` shows: its progress while it runs, and its summary."""

import os
import shutil
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from heritrix_py.commands.output import counted, print_rows, say, short_path
from heritrix_py.crawl.completeness import Incompleteness
from heritrix_py.crawl.outages import ParkedHost
from heritrix_py.crawl.reports.gaps import Shortfall
from heritrix_py.crawl.reports.units import clock_text, duration_text, size_text
from heritrix_py.crawl.summary import Ending, Progress, Summary

_PLAIN_EVERY = 10.0
_ANNOUNCE_EVERY = 60.0
_RATE_SAMPLES = 50
_LONGEST_EXAMPLE = 300
_SPINNER = "|/-\\"
_STOPPING = "Stopping. Press Ctrl-C again to cancel the requests in flight."
_ENDINGS = {
    Ending.FINISHED: "Finished",
    Ending.MAX_PAGES: "Reached the page limit (limits.max_pages)",
    Ending.MAX_BYTES: "Reached the byte limit (limits.max_bytes)",
    Ending.MAX_TIME: "Reached the time limit (limits.max_time)",
    Ending.INTERRUPTED: "Stopped",
    Ending.FAULT: "Stopped",
}


class ProgressDisplay:
    """One line that is redrawn on a terminal; anywhere else, a plain line now and then."""

    def __init__(self, is_paused: Callable[[], bool] = lambda: False) -> None:
        self._is_paused = is_paused
        self._is_stopping = False
        self._is_live = sys.stderr.isatty()
        self._samples: deque[tuple[float, int]] = deque(maxlen=_RATE_SAMPLES)
        self._next_plain = time.monotonic() + _PLAIN_EVERY
        self._frames = 0
        self._width = 0
        self._parked: Sequence[ParkedHost] = ()
        self._announced: dict[str, float] = {}

    def show(self, progress: Progress, parked: Sequence[ParkedHost] = ()) -> None:
        self._samples.append((progress.seconds, progress.captured))
        if self._is_stopping:
            return
        self._parked = parked
        self._announce(parked)
        if self._is_live:
            self._frames += 1
            self._draw(f"{_SPINNER[self._frames % len(_SPINNER)]} {self._line(progress)}")
        elif time.monotonic() >= self._next_plain:
            self._next_plain = time.monotonic() + _PLAIN_EVERY
            say(self._line(progress))

    def show_stopping(self) -> None:
        """Safe in a signal handler, which may have interrupted a write to `sys.stderr`."""
        self._is_stopping = True
        if self._is_live:
            self._width = max(self._width, len(_STOPPING))
            os.write(sys.stderr.fileno(), f"\r{_STOPPING:<{self._width}}\r".encode())

    def close(self) -> None:
        if self._width:
            self._draw("")

    def _announce(self, parked: Sequence[ParkedHost]) -> None:
        """Say once, in full, what the crawl waits for. The progress line has room only for the next try."""
        for host in parked[:1]:
            if host.next_try and host.since > self._announced.get(host.host, 0) + _ANNOUNCE_EVERY:
                self._announced[host.host] = host.since
                self.close()
                say(str(host))

    def _line(self, progress: Progress) -> str:
        since, captured = self._samples[0]
        rate = (progress.captured - captured) / max(progress.seconds - since, 1.0)
        pages = counted(progress.pages, "page")
        failed = f", {progress.failed:,} failed" if progress.failed else ""
        pace = "paused" if self._is_paused() else f"{rate:,.1f} URLs/s"
        if first := next((host for host in self._parked if host.next_try), None):
            waiting = f"waiting for {first.host} until {clock_text(first.next_try or 0)}"
            if not rate and not self._is_paused():
                return f"{duration_text(progress.seconds)}  {waiting}, {progress.queued:,} queued"
            pace += f", {waiting}"
        return (
            f"{duration_text(progress.seconds)}  {progress.captured:,} captured ({pages}, "
            f"{size_text(progress.bytes)}), {progress.queued:,} queued{failed}, {pace}"
        )

    def _draw(self, line: str) -> None:
        """Overwrite with spaces, which every terminal understands."""
        line = line[: shutil.get_terminal_size().columns - 1]
        click.echo(f"\r{line:<{self._width}}\r", err=True, nl=False)
        self._width = len(line)


def print_summary(summary: Summary) -> None:
    totals = summary.totals
    rows = [("Responses", ", ".join(f"{n:,} with status {status}" for status, n in summary.statuses.items()))]
    if summary.unchanged:
        share = f"{summary.unchanged:,} of {counted(totals.captured, 'URL')}"
        rows.append(("Unchanged", f"{share}, stored as revisits"))
    if summary.on_topic is not None:
        rows.append(("On topic", f"{summary.on_topic:,} of {counted(totals.pages, 'page')}"))
    rows += [("Failed", f"{count:,}: {problem}") for problem, count in summary.problems]
    if other_failures := totals.failed - summary.failed_guesses - sum(count for _, count in summary.problems):
        rows.append(("Failed", f"{other_failures:,} for other reasons"))
    left_out = {
        "out of scope": totals.out_of_scope,
        "disallowed by robots.txt": totals.disallowed,
        "over a limit": totals.over_budget,
        "blocked": summary.blocked,
    }
    rows.append(("Left out", ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)))
    rows += _shortfall_rows("Incomplete", summary.missing_requisites, "page", "with a missing requisite")
    rows += _shortfall_rows("Video", summary.uncaptured_video, "page", "with uncaptured video or audio")
    rows += _shortfall_rows("Cut short", summary.truncated, "URL", "stored only in part")
    if summary.unchecked:
        rows.append(("Unchecked", f"{counted(summary.unchecked, 'capture')} could not be read back"))
    if incomplete := summary.incomplete:
        rows += lacking_rows(incomplete)
    elif totals.queued:
        rows.append(("Still to do", f"{counted(totals.queued, 'URL')}. Run the same command to resume."))
    if Path(summary.report).exists():
        rows.append(("Report", short_path(summary.report)))
    rows.append(("Log", short_path(summary.log)))
    figures = (
        f"{counted(totals.captured, 'URL')} ({counted(totals.pages, 'page')}, {size_text(totals.bytes)}) "
        f"in {duration_text(totals.seconds)}"
    )
    if incomplete:
        headline = f"Incomplete: {incomplete.cause}. Captured {figures}."
    else:
        failures = totals.failed - summary.failed_guesses
        failed = f"; {counted(failures, 'URL')} failed" if failures else ""
        headline = f"{_ENDINGS[summary.ending]}: captured {figures}{failed}."
    print_rows(headline, rows)


def lacking_rows(incomplete: Incompleteness) -> list[tuple[str, str]]:
    shown = [("", f"  {url[:_LONGEST_EXAMPLE]}") for url in incomplete.examples]
    rest = incomplete.lacking - len(shown)
    more = [("", f'  and {rest:,} more, which "heritrix-py frontier" lists')] if rest else []
    return [
        ("Lacking", f"{counted(incomplete.lacking, 'URL')}, and whatever only they link to"),
        *shown,
        *more,
    ]


def _shortfall_rows(label: str, shortfall: Shortfall | None, noun: str, what: str) -> list[tuple[str, str]]:
    if shortfall is None or not shortfall.pages:
        return []
    rows = [(label, f"{counted(shortfall.pages, noun)} {what}")]
    for cause in shortfall.causes:
        rows.append(("", f"  {counted(cause.pages, noun)}: {cause.reason}"))
        rows += [("", f"    For example {cause.example[:_LONGEST_EXAMPLE]}"), ("", f"    {cause.remedy}")]
    return rows
