"""Completion of values in a shell. click knows choices and `click.Path`; the rest goes by the metavar."""

import re

import click
from click.shell_completion import CompletionItem
from click.types import StringParamType


class _Place(StringParamType):
    """A file or a folder, which the shell itself completes."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type=self._kind)]


class _Profile(StringParamType):
    """A shipped profile's name, or else a file. bash can't offer both at once."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        from heritrix_py.crawl.profile import shipped_profiles

        names = [CompletionItem(name) for name in shipped_profiles() if name.startswith(incomplete)]
        return names or [CompletionItem(incomplete, type="file")]


def complete_by_metavar(command: click.Command) -> None:
    """Make each plain string that the help calls NAME|FILE, FILE, PATH or DIR complete as one."""
    for parameter in command.params:
        if parameter.type is not click.STRING:
            continue
        words = set(re.findall(r"[A-Z]+", parameter.metavar or ""))
        if words == {"NAME", "FILE"}:
            parameter.type = _Profile()
        elif words & {"FILE", "PATH"}:
            parameter.type = _Place("file")
        elif "DIR" in words:
            parameter.type = _Place("dir")
