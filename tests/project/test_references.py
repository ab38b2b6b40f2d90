import click
import pytest

from tests.project.promises import commands
from tests.project.references import DOCS, PAGES


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    on_disk = (DOCS / name).read_text(encoding="utf-8")
    assert on_disk == PAGES[name](), "Run: python -m tests.project.references"


def test_every_commands_help_has_an_example_of_it():
    assert [
        words for words, command in commands() if f"heritrix-py {' '.join(words)}" not in command.help
    ] == []


def test_every_option_is_explained():
    options = [
        (words, each)
        for words, command in commands()
        for each in command.params
        if isinstance(each, click.Option)
    ]
    assert [(words, each.name) for words, each in options if not each.help] == []
