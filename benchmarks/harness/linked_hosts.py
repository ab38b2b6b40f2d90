"""Many fast hosts behind one nginx, whose pages link to each other as a site's do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.servers import free_port, nginx

HOSTS = 40
LINKS = 30
"""On each page. All but about one lead to pages that the crawl knows already."""
_TEXT = "".join(f"<p>Paragraph {number} has <b>some words</b> in it.</p>" for number in range(500))


def targets(page: int, pages: int) -> list[int]:
    """A menu that every page has, the page's neighbours, and its two children in a tree of all pages."""
    near = range(max(0, page - (LINKS - 12)), page)
    return [number for number in (*range(10), *near, 2 * page + 1, 2 * page + 2) if number < pages]


@contextmanager
def linked_hosts(folder: Path, pages: int) -> Iterator[list[str]]:
    """Serve so many pages of about 25 kB on each host, and yield the seeds."""
    root = folder / "site"
    root.mkdir(parents=True)
    for page in range(pages):
        links = "".join(f'<a href="{number}.html">page</a>' for number in targets(page, pages))
        (root / f"{page}.html").write_text(f"<!doctype html><title>{page}</title>{links}{_TEXT}")
    port = free_port()
    places = [f"127.2.0.{number + 1}:{port}" for number in range(HOSTS)]
    with nginx(root, folder, "".join(f"listen {place}; " for place in places)):
        yield [f"http://{place}/0.html" for place in places]
