"""A station keeps to its lease whatever Dask or a frozen process does, and its WARC can be taken from it."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.leases import Lease, LeaseResult, Outcome, RobotsPointer, Task
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.remote.messages import Batch, News, StationGone, with_shared_links
from heritrix_py.crawl.remote.salvage import seal_by_copy
from heritrix_py.crawl.remote.station import close_station, open_station, run_batch
from heritrix_py.crawl.work.worker import Assignment, Worker
from heritrix_py.warc.reader import read_record
from tests.support.dask_cluster import wait_until


@pytest.fixture
def assignment(site, tmp_path):
    seeds = frozenset([site.origin])
    return Assignment(load_profile(), seeds, "j", "1", tmp_path / "warcs", tmp_path, file_token=tmp_path.name)


def lease_for(site):
    tasks = (Task(Candidate.from_seed(site.url())),)
    return Lease(1, site.origin, tasks, RobotsPointer("ignored"), Pace(0, 0, 0, 1), 0, time.time() + 60)


def test_a_task_that_is_run_again_makes_no_request(site, assignment):
    token, batch = assignment.file_token, Batch(1, time.time() + 20, [lease_for(site)], News())
    with pytest.raises(StationGone):
        run_batch(token, batch)
    open_station(assignment)
    run_batch(token, batch)
    wait_until(lambda: site.log)
    with pytest.raises(StationGone):
        run_batch(token, batch)
    close_station(token)
    assert site.paths == ["/"]


def test_a_batch_that_waited_while_the_worker_was_frozen_makes_no_request(site, assignment):
    open_station(assignment)
    report = run_batch(assignment.file_token, Batch(1, time.time() - 1, [lease_for(site)], News()))
    assert not [result for result in report.results if result.outcomes]
    with pytest.raises(StationGone):
        run_batch(assignment.file_token, Batch(2, time.time() + 20, [lease_for(site)], News()))
    assert not site.log


def test_a_station_whose_clock_falls_behind_takes_no_more_work(site, assignment):
    open_station(assignment)
    run_batch(assignment.file_token, Batch(1, time.time() + 21, [], News()))
    with pytest.raises(StationGone, match="clock has fallen behind"):
        run_batch(assignment.file_token, Batch(2, time.time() + 40, [lease_for(site)], News()))
    assert not site.log


def test_nothing_is_sent_after_the_time_has_run_out_though_the_lease_had_begun(site, assignment):
    worker = Worker(assignment)
    worker.expire_at(time.time() - 1)
    assert worker.work(lease_for(site), 1).outcomes == ()
    worker.close()
    assert not site.log


def test_a_response_that_comes_too_late_is_not_written(site, assignment):
    worker = Worker(assignment)
    site.handle("/", lambda visit: worker.expire_at(0) or b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    assert worker.work(lease_for(site), 1).outcomes == ()
    worker.close()
    assert site.log
    assert not list(assignment.warcs_dir.glob("*"))


def test_a_sealed_copy_keeps_its_offsets_and_is_out_of_the_writers_reach(site, assignment):
    worker = Worker(assignment)
    stored = worker.work(lease_for(site), 1).outcomes[0].stored
    final = assignment.warcs_dir / stored.filename
    path = final.with_name(f"{final.name}.open")
    whole = path.read_bytes()
    path.write_bytes(whole + whole[:30])
    seal_by_copy(path)
    worker.work(lease_for(site), 1)
    with pytest.raises(FileNotFoundError):
        worker.close()
    assert list(assignment.warcs_dir.iterdir()) == [final]
    assert final.read_bytes() == whole
    assert read_record(final, stored.offset).id == stored.record_id


def test_a_file_that_is_sealed_twice_at_once_stays_whole_and_leaves_no_draft(site, assignment):
    worker = Worker(assignment)
    final = assignment.warcs_dir / worker.work(lease_for(site), 1).outcomes[0].stored.filename
    worker.close()
    whole = final.read_bytes() * 100
    path = final.with_name(f"{final.name}.open")
    for _ in range(5):
        final.unlink()
        path.write_bytes(whole)
        path.with_name(f"._{path.name}").write_bytes(b"left by a kill")
        with ThreadPoolExecutor() as threads:
            list(threads.map(seal_by_copy, [path] * 3))
        assert list(assignment.warcs_dir.iterdir()) == [final]
        assert final.read_bytes() == whole


def test_a_report_keeps_every_page_s_links_but_sends_a_repeated_one_once():
    def page(number):
        links = [(f"http://a.example/{name}", "L", "a/@href") for name in ("menu", number)]
        return Outcome(Task(Candidate(f"http://a.example/{number}")), 200, 0, 0, outlinks=tuple(links))

    results = [LeaseResult(1, 1, (page(1), page(2))), LeaseResult(2, 1, (page(3),))]
    sent = pickle.dumps(with_shared_links(results))
    assert pickle.loads(sent) == results
    assert sent.count(b"/menu") == 1
