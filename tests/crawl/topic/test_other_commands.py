"""Every command that takes `--example` either uses it or refuses it."""

import pytest

from tests.support.in_process import run_program


def test_a_harvest_refuses_an_example_before_any_request(site, tmp_path):
    done = run_program("harvest", site.url(), "--example", site.url("/a"), "-o", "out", cwd=tmp_path)
    assert (done.returncode, site.paths, list(tmp_path.iterdir())) == (2, [], [])
    assert "crawl --example" in done.stderr


@pytest.mark.parametrize("command", [("watch", "--once"), ("archive", "--no-serve")])
def test_an_example_gives_the_crawl_its_topic(site, tmp_path, command):
    site.add("/", "<p>The river flooded the levee.")
    (tmp_path / "example.txt").write_text("A river in flood broke its levee.")
    options = ["--example", "example.txt", "--no-offsite", "--delay", "0"]
    done = run_program(*command, site.url(), *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "relevance=" in next(tmp_path.rglob("crawl.log")).read_text()
