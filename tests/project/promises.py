"""The names that other people's programs may rely on: python -m tests.project.promises

That command adds today's new names to `promised.txt`. No line ever leaves the file.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import click

from heritrix_py.commands.main import program
from heritrix_py.crawl.profile import shipped_profiles
from heritrix_py.crawl.profile.catalogue import SETTINGS
from replay.routes import ROUTES

PROMISED = Path(__file__).with_name("promised.txt")


def commands(group=program, path=()):
    """Each command and subcommand, with the words that name it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def _command_line():
    for words, command in [((), program), *commands()]:
        prefix = " ".join(["heritrix-py", *words])
        yield prefix
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for parameter in command.params:
            if parameter in arguments:
                forms = [f"<argument {arguments.index(parameter) + 1}>"]
            else:
                value = "" if parameter.is_flag else "="
                forms = [name + value for name in (*parameter.opts, *parameter.secondary_opts)]
            for form in forms:
                yield f"{prefix} {form}"
                yield from (f"{prefix} {form}{each}" for each in getattr(parameter.type, "choices", ()))


def _parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = f"#{place} " if parameter.kind is not parameter.KEYWORD_ONLY else ""
        if parameter.name != "self":
            yield f"{name}({where}{parameter.name}{'' if parameter.default is parameter.empty else '='})"


def _members(name, kind):
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    if is_record:
        yield from (f"{name}.{field}" for field in kind.__annotations__)
    for member, value in vars(kind).items():
        if member == "__init__" and not is_record:
            yield from _parameters(name, value)
        elif not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value):
                yield from _parameters(f"{name}.{member}", value)


def _python():
    for package in map(import_module, ("heritrix_py", "indexer", "replay")):
        for exported in getattr(package, "__all__", ()):
            name, value = f"{package.__name__}.{exported}", getattr(package, exported)
            yield name
            yield from _members(name, value) if inspect.isclass(value) else _parameters(name, value)


def offered():
    return {
        *_command_line(),
        *(f"route {route.path}" for route in ROUTES),
        *(f"setting {key}" for key in SETTINGS),
        *(f"profile {name}" for name in shipped_profiles()),
        *(f"python {name}" for name in _python()),
    }


def promised():
    return set(PROMISED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())), encoding="utf-8")
