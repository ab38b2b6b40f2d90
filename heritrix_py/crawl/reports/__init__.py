"""What a run left out, and its report."""

from pathlib import Path

from heritrix_py.crawl.jobs import Run
from heritrix_py.storage.files import write_text

REPORT_FILE = "report.html"


def report_path(run: Run) -> Path:
    return run.folder / REPORT_FILE


def write_report(run: Run) -> Path:
    """Write the report of what a run has committed."""
    from heritrix_py.crawl.reports.page import render_report

    path = report_path(run)
    write_text(path, render_report(run))
    return path
