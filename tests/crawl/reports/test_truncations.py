"""Which captures the log shows to have been cut short."""

from contextlib import closing

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.crawl_log import CrawlLog
from heritrix_py.crawl.jobs import next_run
from heritrix_py.crawl.leases import Outcome, Task
from heritrix_py.crawl.reports.truncations import truncated_urls


def test_a_request_made_aside_says_nothing_about_the_capture_of_its_url(tmp_path):
    run = next_run(Collection.create(tmp_path), "job")
    run.folder.mkdir(parents=True)
    cut, whole = "http://site.test/cut", "http://site.test/whole"
    requests = [(cut, "", "length"), (cut, "POST", ""), (whole, "", ""), (whole, "POST", "time")]
    with closing(CrawlLog(run.log_path, 0)) as log:
        for url, aside, truncated in requests:
            log.attempt(Outcome(Task(Candidate(url), aside=aside), 200, 0.0, 0.1, truncated=truncated), 1)
    assert truncated_urls(run) == {cut: "lenTrunc"}
