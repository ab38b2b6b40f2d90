"""Leases and their results can travel to another process."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from itertools import pairwise

from msgspec.structs import replace

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import Lease, RobotsPointer, Stored, Task
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.watermark import Watermark
from heritrix_py.crawl.work.worker import Assignment, Worker
from tests.support.sites import Reply


def travel(value):
    return pickle.loads(pickle.dumps(value))


def test_a_worker_needs_only_plain_values_and_respects_the_deadline(site, tmp_path):
    site.add("/", "<img src=i>")
    assignment = Assignment(load_profile(), frozenset([site.origin]), "job", "run", tmp_path, tmp_path)
    tasks = (Task(Candidate.from_seed(site.url())),)
    lease = Lease(1, site.origin, tasks, RobotsPointer("ignored"), Pace(0, 0, 0, 1), 0, time.time() + 60)
    with closing(Worker(travel(assignment))) as worker:
        assert worker.work(replace(lease, deadline=time.time() - 1), 1).outcomes == ()
        (outcome,) = travel(worker.work(travel(lease), 1)).outcomes
    assert outcome.outlinks == ((site.url("/i"), "E", "img/@src"),)
    assert site.paths == ["/"]


def test_leases_that_start_together_are_sent_and_dated_a_pause_apart(site, tmp_path):
    site.add("/", "page")
    assignment = Assignment(load_profile(), frozenset([site.origin]), "job", "run", tmp_path, tmp_path)
    tasks = (Task(Candidate.from_seed(site.url())),)
    lease = Lease(
        1, site.origin, tasks, RobotsPointer("ignored"), Pace(0.3, 0.3, 0, 3), 0.3, time.time() + 60
    )
    with closing(Worker(assignment)) as worker, ThreadPoolExecutor(3) as threads:
        began = time.monotonic()
        results = list(threads.map(worker.work, [lease] * 3, range(3)))
    _, second, third = sorted(result.outcomes[0].ended - began for result in results)
    assert second >= 0.3 and third >= 0.6
    # An audit has only the records' dates to go by.
    dates = sorted(datetime.fromisoformat(result.outcomes[0].stored.date) for result in results)
    assert all((later - earlier).total_seconds() > 0.29 for earlier, later in pairwise(dates))


def test_requests_that_await_their_turn_are_not_sent_once_the_server_pushes_back(site, tmp_path):
    site.handle("/", lambda visit: time.sleep(0.3) or Reply("busy", 429, headers={"Retry-After": "60"}))
    assignment = Assignment(load_profile(), frozenset([site.origin]), "job", "run", tmp_path, tmp_path)
    tasks = (Task(Candidate.from_seed(site.url())),)
    lease = Lease(1, site.origin, tasks, RobotsPointer("ignored"), Pace(2, 2, 0, 3), 2, time.time() + 60)
    with closing(Worker(assignment)) as worker, ThreadPoolExecutor(3) as threads:
        results = list(threads.map(worker.work, [lease] * 3, range(3)))
    assert site.paths == ["/"]
    assert sorted(len(result.outcomes) for result in results) == [0, 0, 1]


def test_the_watermark_never_passes_a_lease_that_may_have_written_before_it():
    watermark = Watermark()
    watermark.note(Stored("a", 50, 90, 100, "", ""))
    assert watermark.advance(leases_out={1}, last_issued=2) == {}
    watermark.note(Stored("a", 150, 190, 200, "", ""))
    assert watermark.advance(leases_out={1, 3}, last_issued=3) == {}
    assert watermark.advance(leases_out={3}, last_issued=3) == {"a": 100}
    assert watermark.advance(leases_out=set(), last_issued=3) == {"a": 200}
