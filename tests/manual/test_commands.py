"""Every command in the README and the guides is run, and every other example is parsed."""

import re
import shutil
from contextlib import ExitStack
from functools import cache

import click
import pytest

from tests.manual.example_web import ExampleWeb, write_readers_files
from tests.manual.following import follow
from tests.manual.pages import Page, commands_in, read_manual
from tests.manual.parsing import calls_in, commands_of
from tests.manual.terminal import Terminal
from tests.support.dask_cluster import DaskCluster

MANUAL = read_manual()
GENERATED = {"commands.md", "settings.md"}
GUIDES = [page for page in MANUAL if page.commands and page.name not in GENERATED]
NOT_RUN = {
    r"_COMPLETE=(zsh|fish)_source ": "is for another shell than bash",
    r"^curl .* https://example\.org/archive/$": "needs the guide's nginx, which test_publishing.py starts",
}


def is_excused(line):
    return any(re.search(pattern, line) for pattern in NOT_RUN)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    web = ExampleWeb(tmp_path_factory.mktemp("web"))
    yield web
    web.site.stop()


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(DaskCluster(tmp_path_factory.mktemp("dask"), 1)).address)


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory, web):
    folder = tmp_path_factory.mktemp("files")
    write_readers_files(folder, web)
    return folder


@pytest.fixture(scope="module")
def collection(tmp_path_factory, web, program):
    """Two runs over example.org, indexed. Both lack a page, which a patch can then fetch."""
    program("bash")
    with Terminal(tmp_path_factory.mktemp("prepared"), web) as terminal:
        for line in ["heritrix-py crawl example.org", "heritrix-py archive example.org --no-serve"]:
            terminal.run(terminal.with_options(line, *calls_in(line)))
            web.edition += 1
    return terminal.folder / "collection"


@pytest.fixture
def terminal(tmp_path, web, start_cluster, readers_files):
    with Terminal(shutil.copytree(readers_files, tmp_path / "home"), web, start_cluster) as terminal:
        yield terminal


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_page_works_as_it_is_written(page, terminal, collection, program, request):
    if any("curl " in line for line in page.commands):
        program("curl")
    if any("--browser" in line or "--profile browser" in line for line in page.commands):
        request.getfixturevalue("chromium")
    follow(page, terminal, collection, is_excused)


def test_every_example_and_mention_is_a_command_that_the_program_takes():
    examples = [(page.name, line, page.name not in GENERATED) for page in MANUAL for line in page.commands]
    examples += [(page.name, line, False) for page in MANUAL for line in page.mentions]
    for context in commands_of():
        own = commands_in(context.get_help())
        assert any(context.command_path in line for line in own), f"{context.command_path} has no example"
        examples += [(f"{context.command_path} --help", line, True) for line in own]
    faults = []
    for place, line, complete in examples:
        try:
            calls_in(line, complete)
        except click.UsageError as error:
            faults.append(f"{place}: {line}: {error.format_message()}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("pattern", NOT_RUN)
def test_no_excuse_outlives_its_command(pattern):
    assert any(re.search(pattern, line) for page in GUIDES for line in page.commands)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("heritrix-py serch tide", "no command"),
        ("heritrix-py search tide --sort best", "not one of"),
        ("heritrix-py stats   the collection in figures", "Too many arguments"),
        ("heritrix-py crawl example.org --set scope.kinds=host", "scope.kinds"),
        ("heritrix-py export csv -o none.csv --query unicorn", "none.csv has nothing"),
        ("heritrix-py crawl --seeds absent.txt", "absent.txt"),
        ("heritrix-py get https://example.org/absent | cat", "absent"),
        ("heritrix-py search unicorn", "no result"),
        ("heritrix-py index -c /var/archive", "nothing to put in place"),
        ("curl http://localhost:3000/", "nothing to put in place"),
    ],
)
def test_a_wrong_command_in_a_new_page_is_caught(line, complaint, terminal, collection):
    with pytest.raises((AssertionError, click.UsageError), match=complaint):
        follow(Page("new.md", f"# New\n\n```sh\n{line}\n```\n"), terminal, collection)
