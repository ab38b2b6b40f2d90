"""Make the collection that later releases must open: python -m tests.project.stored [PROGRAM]

Run this once for each release, and commit the new file in `releases/`. A file there is never made again.
The site is reached through a proxy setting, so that its URLs hold no port and any later test can answer them.
"""

import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from pathlib import Path

from tests.support.sites import Reply, Site

RELEASES = Path(__file__).parent / "releases"
ORIGIN = "http://harbour.test"
CHARTS = [f"{ORIGIN}/charts/{number}" for number in range(6)]
TABLE = b"day,height\nMonday,4.2\n"
HARVEST = ["harvest", f"{ORIGIN}/library/", "--keep", r"\.csv$", "-o", "documents"]


def page(title, text, *links):
    anchors = "".join(f'<a href="{url}">{words}</a> ' for url, words in links)
    return f"<!doctype html><title>{title}</title><h1>{title}</h1><p>{text}</p><p>{anchors}</p>"


def tides(height):
    return page("Tides", f"The spring tide reaches {height} metres at the harbour wall.")


def ferry(hour):
    return page("Ferry", f"The ferry leaves at {hour} on every day of the week.")


def fill(site):
    """The site as it stood when the collection was packed."""
    home = page("Harbour", "News of the harbour.", ("tides", "almanac"), ("private", "wardens"))
    site.add(f"{ORIGIN}/robots.txt", "User-agent: *\nDisallow: /closed\n", "text/plain")
    site.add(f"{ORIGIN}/news/", home)
    site.add(f"{ORIGIN}/news/tides", tides("five"))
    site.add(f"{ORIGIN}/news/private", page("Wardens", "The wardens keep the confidential rota."))
    site.add(f"{ORIGIN}/ferry/", ferry("ten"))
    site.add(f"{ORIGIN}/library/", page("Library", "Tables.", ("heights.csv", "Heights")))
    site.add(f"{ORIGIN}/library/heights.csv", TABLE, "text/csv")
    charts = page("Charts", "All charts.", *((url, "chart") for url in CHARTS))
    site.add(f"{ORIGIN}/charts/", charts, headers={"Set-Cookie": "berth=7; Path=/"})
    for url in CHARTS:
        site.add(url, page("Chart", f"Soundings of channel {url[-1]}."))


def through(site):
    return ["--set", f"fetch.proxy={site.origin}", "--delay", "0", "--no-offsite"]


def watch(site, folder):
    """The arguments of one visit. Its notices go to the site's `/hook`."""
    hook = site.url("/hook").replace("http", "json")
    (folder / "readers.toml").write_text(f'[[subscription]]\nname = "crew"\nnotify = ["{hook}"]\n')
    options = ["--job", "ferry", "--once", "--subscriptions", "readers.toml"]
    return ["watch", f"{ORIGIN}/ferry/", *options, *through(site)]


def _make(program, site, folder):
    def run(*arguments, status=0):
        assert subprocess.run([program, *arguments], cwd=folder).returncode == status, arguments

    fill(site)
    for height in ("four", "five"):
        site.add(f"{ORIGIN}/news/tides", tides(height))
        run("crawl", f"{ORIGIN}/news/", "--job", "news", *through(site))
        time.sleep(1)  # so that each version has a timestamp of its own
    run(*HARVEST, *through(site))
    # Nothing answers at /hook, so the second visit's notice stays in the outbox.
    for hour, status in (("nine", 0), ("ten", 1)):
        site.add(f"{ORIGIN}/ferry/", ferry(hour))
        run(*watch(site, folder), status=status)
    run("block", f"{ORIGIN}/news/private", "--reason", "Personal data")
    run("index")

    reached, killed = threading.Event(), threading.Event()

    def stall(visit):
        reached.set()
        killed.wait()
        return Reply()

    site.handle(CHARTS[3], stall)
    command = [program, "crawl", f"{ORIGIN}/charts/", "--job", "charts", *through(site), "--delay", "0.7"]
    with subprocess.Popen(command, cwd=folder) as crawl:
        assert reached.wait(60)
        crawl.kill()
    killed.set()


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(program):
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    with tempfile.TemporaryDirectory() as folder:
        _make(program, Site(), Path(folder))
        with tarfile.open(RELEASES / f"{version}.tar.xz", "x:xz") as packed:
            for name in ("collection", "documents"):
                packed.add(Path(folder, name), name, filter=_anonymous)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else Path(sys.executable).with_name("heritrix-py"))
