"""A million URLs queued: resident memory, and speed beside a small crawl's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness.results import Row
from benchmarks.harness.servers import nginx
from benchmarks.harness.timing import OURS, Cost, measure
from benchmarks.harness.trial import Trial, require

LINKS_IN_A_LIST = 5000
MORE_THAN_A_LEASE = 50
DIRECTIVES = "access_log access.log timed; location /pages/ { try_files /page.html =404; }"


def run(trial: Trial) -> Iterator[Row]:
    queued, pages = (50_000, 1000) if trial.quick else (1_000_000, 5000)
    small_rate, _ = _crawl(trial.scratch / "small", pages, pages)
    rate, cost = _crawl(trial.scratch / "large", queued, pages)
    name = f"{queued:,} URLs queued"
    yield Row(name, "URLs/s", rate, "small crawl", small_rate, at_least=0.8)
    yield Row(f"{name}, memory", "MB", cost.memory, at_most=300, notes=str(cost))


def _crawl(folder: Path, queued: int, pages: int) -> tuple[float, Cost]:
    """Queue so many URLs, then fetch `pages` of them. The rate is that of those pages, by nginx's log."""
    lists = _write_site(folder / "site", queued)
    with nginx(folder / "site", folder, DIRECTIVES) as url:
        # With more connections, some would fetch pages while another is still reading lists.
        options = f"--no-offsite --delay 0 --connections 1 --max-pages {1 + lists + pages}"
        cost = measure([*OURS, "crawl", url, *options.split()], folder)
    requests = [line.split() for line in (folder / "access.log").read_text().splitlines()]
    times = [float(time) for time, status, path in requests if status == "200" and "/pages/" in path]
    require(len(times) == pages, f"{len(times)} pages were fetched, and not {pages}.")
    found = _pages_logged(folder)
    require(found == queued, f"The crawl found {found} URLs, and not {queued}.")
    last_list = max(float(time) for time, _, path in requests if path.startswith("/list-"))
    # Pages that share a lease with the last lists are fetched before those lists' links are queued.
    times = [time for time in times if time > last_list][MORE_THAN_A_LEASE:]
    require(len(times) > pages / 2, "Most pages were fetched before the queue was full.")
    return (len(times) - 1) / (times[-1] - times[0]), cost


def _write_site(root: Path, queued: int) -> int:
    """Write a front page that links to lists, which link to `queued` pages. Returns the number of lists."""
    root.mkdir(parents=True)
    (root / "page.html").write_text("<!doctype html><title>Page</title>" + "<p>Some words.</p>" * 750)
    starts = range(0, queued, LINKS_IN_A_LIST)
    _write_links(root / "index.html", [f"list-{start}.html" for start in starts])
    for start in starts:
        numbers = range(start, min(queued, start + LINKS_IN_A_LIST))
        _write_links(root / f"list-{start}.html", [f"pages/{number}.html" for number in numbers])
    return len(starts)


def _write_links(path: Path, targets: Sequence[str]) -> None:
    path.write_text("<!doctype html>" + "".join(f'<a href="{target}">page</a>\n' for target in targets))


def _pages_logged(folder: Path) -> int:
    """crawl.log has a line for each page, whether it was fetched or left out at the limit."""
    with next(folder.rglob("crawl.log")).open() as log:
        return sum("/pages/" in line.split()[3] for line in log)
