"""A worker that is cut off goes on working, unlike one that is killed or frozen. Its hosts must wait."""

import queue
import threading
import time
from contextlib import suppress

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.jobs import next_run
from heritrix_py.crawl.leases import Lease, RobotsPointer, Task
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.remote.horizon import Horizon
from heritrix_py.crawl.remote.link import Link, Office
from heritrix_py.crawl.work.worker import Assignment
from tests.support.sites import Reply

PAUSE = 0.1


class Line:
    """Reaches a station in this process, until it is cut."""

    def __init__(self):
        self.cut = threading.Event()

    def call(self, name, seconds, function, *arguments):
        if self.cut.is_set():
            raise ConnectionResetError("cut")
        return function(*arguments)

    def dismiss(self, name):
        pass


@pytest.mark.parametrize(
    ("status", "headers", "entered"),
    [(200, {}, [200]), (200, {"Set-Cookie": "a=1"}, []), (429, {"Set-Cookie": "a=1"}, [429])],
    ids=["a capture is entered", "a lost cookie is fetched again", "a call to slow down is heard"],
)
def test_a_lease_comes_back_only_when_its_host_has_had_its_rest(
    make_site, tmp_path, status, headers, entered
):
    quick, slow, line, reports, hung_up = make_site(), make_site(), Line(), queue.SimpleQueue(), []

    def cut_and_hang(visit):
        line.cut.set()
        with suppress(OSError):
            visit.connection.recv(1)
        hung_up.append(time.monotonic())

    def answer_after_the_cut(visit):
        line.cut.wait(60)
        # Past the report that was being gathered.
        time.sleep(0.2)
        return Reply("Page", status, headers=headers)

    slow.handle("/", cut_and_hang)
    quick.handle("/", answer_after_the_cut)
    run = next_run(Collection.create(tmp_path), "j")
    run.folder.mkdir(parents=True, exist_ok=True)
    profile = load_profile(None, ["workers.lease=1", "workers.clock_skew=0.2"])
    assignment = Assignment(profile, frozenset([quick.origin]), "j", run.name, run.warcs_dir, run.folder)
    link = Link("w", Office(assignment, line, Horizon(run), lambda _, each: reports.put(each), print))
    assert reports.get(timeout=60).results == []
    for number, site in enumerate([quick, slow], 1):
        tasks = (Task(Candidate.from_seed(site.url())),)
        assert link.give(
            Lease(number, site.origin, tasks, RobotsPointer("ignored"), Pace(0, 0, 0, 1), PAUSE, 0)
        )
    link.flush()

    first, second = (reports.get(timeout=60).results[0] for _ in range(2))
    assert hung_up
    assert time.monotonic() >= hung_up[0] + PAUSE
    assert ([outcome.status for outcome in first.outcomes], second.outcomes) == (entered, ())
    assert [path.suffix for path in run.warcs_dir.iterdir()] == [".gz"]
