from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.jobs import next_run
from heritrix_py.crawl.recovery import seal_warcs
from heritrix_py.warc.writer import WarcWriter
from tests.support.archives import Page


def test_a_run_does_not_adopt_a_file_that_an_earlier_run_began_in_its_second(tmp_path):
    run = next_run(Collection.create(tmp_path), "job")
    for name in ("20200101000000", run.name):
        with WarcWriter(run.warcs_dir, f"job-{name}-{run.name}", [("job", "job"), ("run", name)]) as writer:
            (location,) = writer.append([Page("http://h.test/").packed()])
    assert [path.name for path in seal_warcs(run)] == [location.filename]
