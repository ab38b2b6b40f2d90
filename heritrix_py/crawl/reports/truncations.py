"""Which captures were cut short. The log says so, and the frontier does not."""

from heritrix_py.crawl.jobs import Run

_NOTES = (b"lenTrunc", b"timeTrunc", b"midFetchTrunc")


def truncated_urls(run: Run) -> dict[str, str]:
    """The URLs whose last response was cut, with the log's note. A patch inherits those of its origin."""
    lineage = [run]
    while (earlier := lineage[0].patched_run()) and earlier.name < lineage[0].name:
        lineage.insert(0, earlier)
    cut: dict[bytes, bytes] = {}
    for path in (each.log_path for each in lineage if each.log_path.exists()):
        with path.open("rb") as log:
            for line in log:
                if cut or b"Trunc" in line:
                    _enter(cut, line.split())
    return {url.decode(errors="replace"): note.decode() for url, note in cut.items()}


def _enter(cut: dict[bytes, bytes], columns: list[bytes]) -> None:
    if len(columns) < 12 or columns[1].startswith(b"-"):
        return
    url, notes = columns[3], columns[11].split(b",")
    # A page's request that was made aside, such as a POST, is not the capture of its URL.
    if any(note.startswith(b"method=") for note in notes):
        return
    if note := next((note for note in notes if note in _NOTES), None):
        cut[url] = note
    else:
        cut.pop(url, None)
