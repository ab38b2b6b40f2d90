"""What the `block` command says when it is not given what its user meant."""

import pytest

from tests.support.archives import Page, build_collection
from tests.support.in_process import run_program


@pytest.fixture
def block(tmp_path):
    pages = [Page("http://h.test/people/", "All", year) for year in ("2019", "2021")]
    build_collection(tmp_path, [*pages, Page("http://h.test/people/ann", "Ann")])
    return lambda *arguments: run_program("block", *arguments, "-c", tmp_path)


def test_blocking_a_folder_s_address_says_that_its_pages_are_still_shown(block):
    assert "--prefix http://h.test/people/ --to 2020" in block("http://h.test/people", "--to", "2020").stderr
    assert "still shown" not in block("http://h.test/people/ann").stderr
    assert "still shown" not in block("http://h.test/people/", "--from", "2030").stderr


def test_a_block_is_called_the_same_only_if_it_covers_the_whole_period(block):
    block("h.test/people/", "--to", "2020")
    block("h.test/people/")
    assert "Block 2 covers the same" in block("h.test/people/").stderr
    assert "Block 2 covers the same" in block("--undo", "3").stderr
    assert "covers the same" not in block("--undo", "2").stderr


@pytest.mark.parametrize("slip", [["list"], ["--reason", "Asked"]])
def test_a_slip_is_refused_and_blocks_nothing(block, slip):
    assert block(*slip).returncode == 2
    assert "Nothing is blocked" in block().stderr
