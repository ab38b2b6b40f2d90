"""The baton orders threads, but never stops one."""

from concurrent.futures import ThreadPoolExecutor

from heritrix_py.crawl.baton import baton


def test_a_holder_that_blocks_does_not_stop_the_others():
    def stretch():
        with baton():
            return "done"

    with ThreadPoolExecutor(1) as thread, baton():
        assert thread.submit(stretch).result(60) == "done"
