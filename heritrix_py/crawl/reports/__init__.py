"""What a run left out, and its report."""

from pathlib import Path

from heritrix_py.crawl.jobs import Run

REPORT_FILE = "report.html"


def report_path(run: Run) -> Path:
    return run.folder / REPORT_FILE


def write_report(run: Run) -> Path:
    """Write the report of what a run has committed. A kill leaves either the old file or the new."""
    from heritrix_py.crawl.reports.page import render_report

    path = report_path(run)
    partial = path.with_suffix(".partial")
    partial.write_text(render_report(run), "utf-8", errors="replace")
    partial.replace(path)
    return path
