"""Which workers the pool uses, and for what."""

from collections import Counter
from contextlib import closing, contextmanager

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.jobs import next_run
from heritrix_py.crawl.leases import Lease, RobotsPointer
from heritrix_py.crawl.politeness import Pace
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.remote.pool import RemotePool
from heritrix_py.crawl.remote.station import run_batch
from heritrix_py.crawl.work.worker import Assignment, Worker
from tests.support.dask_cluster import wait_until


class NearPosts:
    """A cluster's workers in this process. Each leaves its first `silences` calls unanswered."""

    def __init__(self, names, silences=0):
        self._silences = Counter(dict.fromkeys(names, silences))
        self.takers = {}

    def names(self):
        return list(self._silences)

    def call(self, name, seconds, function, *arguments):
        if self._silences[name]:
            self._silences[name] -= 1
            raise TimeoutError
        if function is run_batch:
            self.takers |= {lease.origin: name for lease in arguments[1].leases}
        return function(*arguments)

    def dismiss(self, name):
        pass


@contextmanager
def pool_on(posts, folder):
    run = next_run(Collection.create(folder), "j")
    run.folder.mkdir(parents=True, exist_ok=True)
    profile = load_profile(None, ["workers.cluster=127.0.0.1:1"])
    assignment = Assignment(profile, frozenset(), "j", run.name, run.warcs_dir, run.folder)
    with (
        closing(Worker(assignment)) as worker,
        closing(RemotePool(run, assignment, posts, worker.fetcher, print)) as pool,
    ):
        pool.start()
        yield pool


def test_a_worker_is_taken_on_again_however_long_it_was_frozen(tmp_path):
    with pool_on(NearPosts(["a"], silences=3), tmp_path) as pool:
        wait_until(lambda: pool.results(0.1) or pool.has_room or pool.fault)
        assert pool.fault is None


def test_both_schemes_of_a_host_go_to_the_worker_that_spaces_its_requests(tmp_path):
    posts = NearPosts(["a", "b"])
    origins = ["http://127.0.0.1", "https://127.0.0.1", "http://127.0.0.2"]
    with pool_on(posts, tmp_path) as pool:
        # Each worker's first report says that it is open.
        for _ in posts.names():
            pool.results(0.1)
        for number, origin in enumerate(origins, 1):
            pool.submit(Lease(number, origin, (), RobotsPointer("ignored"), Pace(0, 0, 0, 2), 0, 0))
        wait_until(lambda: pool.results(0.1) is not None and not pool.busy)
    plain, secure, other = map(posts.takers.get, origins)
    assert plain == secure != other
