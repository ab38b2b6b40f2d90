"""Reads a command line as the shell and click would, without running it."""

import re
import shlex
from dataclasses import dataclass
from itertools import takewhile

import click

from heritrix_py.commands.main import program
from heritrix_py.crawl.profile import load_profile
from heritrix_py.errors import BadInput

_PLACEHOLDER = re.compile(r"[A-Z][A-Z_|=]*(\.\.\.)?|\.\.\.")


@dataclass(frozen=True)
class Call:
    """`given` has the options by their long names, and the arguments under "arguments"."""

    name: str
    accepts: set
    given: dict


def words_of(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    return list(lexer)


def without_brackets(line):
    """A synopsis, with every optional part taken."""
    return re.sub(r"(?<= )\[(-[^]]*|[A-Z][A-Z|.]*)\]", r"\1", line)


def calls_in(line, complete=True):
    """Each use of the program. Raises `click.UsageError`. What is not `complete` may lack arguments."""
    words = words_of(re.sub(r" 2>", " >", without_brackets(line)))
    tails = [words[place + 1 :] for place, word in enumerate(words) if word == "heritrix-py"]
    return [_parse(list(takewhile(lambda word: word.strip("|&;<>()"), tail)), complete) for tail in tails]


def commands_of(group=program, context=None):
    """The context of the program, and of every command under it."""
    context = context or click.Context(program, info_name="heritrix-py", **program.context_settings)
    yield context
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        command = group.get_command(context, name)
        yield from commands_of(command, _context(command, name, context))


def _context(command, name, parent):
    return click.Context(command, parent, name, **command.context_settings)


def _parse(words, complete):
    context = next(commands_of())
    while True:
        command = context.command
        values, words, _ = command.make_parser(context).parse_args(words)
        if not words or not isinstance(command, click.Group) or _PLACEHOLDER.fullmatch(words[0]):
            break
        name, command, words = command.resolve_command(context, words)
        context = _context(command, name, context)
    if extra := [word for word in words if not _PLACEHOLDER.fullmatch(word)]:
        raise click.UsageError(f"Too many arguments: {extra}")
    given = {"arguments": []}
    for parameter in command.get_params(context):
        value = values.get(parameter.name)
        each = [one for one in (value if isinstance(value, list | tuple) else [value]) if type(one) is str]
        if complete and parameter.required and not each and "help" not in values:
            raise click.MissingParameter(ctx=context, param=parameter)
        for one in each:
            if not _PLACEHOLDER.fullmatch(one) and not isinstance(parameter.type, click.Path | click.File):
                parameter.type.convert(one, parameter, context)
        if isinstance(parameter, click.Argument):
            given["arguments"] += each
        elif parameter.name in values:
            given[max(parameter.opts, key=len)] = each
    _check_settings(given.get("--set", []))
    accepts = {name for parameter in command.params for name in parameter.opts}
    return Call(context.command_path.removeprefix("heritrix-py").strip(), accepts, given)


def _check_settings(settings):
    try:
        load_profile("default", [each for each in settings if not _PLACEHOLDER.fullmatch(each)])
    except BadInput as error:
        # The reader's files are there only when the command is run.
        if "a file that exists" not in str(error):
            raise click.UsageError(str(error)) from None
