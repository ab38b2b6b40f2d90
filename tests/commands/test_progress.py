import pytest

from heritrix_py.commands.progress import Stage, describe


@pytest.mark.parametrize(
    ("done", "elapsed", "line"),
    [
        (4, 5, "Reading  0% of 2,000 pages"),
        (20, 60, "Reading  1% of 2,000 pages  about 1 h 39 min left"),
        (1000, 5, "Reading  50% of 2,000 pages  about 5 s left"),
    ],
)
def test_the_time_left_is_told_once_the_speed_is_known(done, elapsed, line):
    assert describe(Stage("Reading", "pages", done, 2000), elapsed, bar=False) == line
