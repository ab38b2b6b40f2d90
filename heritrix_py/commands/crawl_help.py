"""The crawl options as the help of a command that is built on a crawl shows them."""

from collections.abc import Callable

import click


def with_own_profile(name: str, refused: str) -> Callable[[click.Command], click.Command]:
    """Name the command's default profile in its help, and leave out the option that it refuses."""

    def adapt(command: click.Command) -> click.Command:
        options = {each.opts[0]: each for each in command.params if isinstance(each, click.Option)}
        options["--profile"].help = f"The settings to crawl with.  [default: {name}]"
        options[refused].hidden = True
        return command

    return adapt
