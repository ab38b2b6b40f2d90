"""Commands that messages and pages offer for the user to paste."""

import os
import re
import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


def command_line(command: str, collection_dir: Path, *arguments: str) -> str:
    """A command on a collection, quoted for this system's shell. The default collection is not named."""
    is_default = collection_dir.absolute() == Path("collection").absolute()
    where = [] if is_default else ["-c", str(collection_dir)]
    return " ".join(map(_quoted, ["heritrix-py", command, *arguments, *where]))


def module_line(module: str, *arguments: str) -> str:
    """A command that runs a module in this program's own environment, which is seldom on PATH."""
    return " ".join(map(_quoted, [sys.executable, "-m", module, *arguments]))


def install_line(extra: str) -> str:
    """A command that adds an extra to this installation, whichever tool made it.

    It names the extra's packages: asking an index for "heritrix-py" could fetch a stranger's.
    """
    declared = (line.partition(";") for line in requires("heritrix-py") or ())
    packages = [package.strip() for package, _, marker in declared if f'extra == "{extra}"' in marker]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "inject", Path(sys.prefix).name]
    elif find_spec("pip"):
        return module_line("pip", "install", *packages)
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return " ".join(map(_quoted, [*installer, *packages]))


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    # `subprocess.list2cmdline` would leave a URL's "&" bare, and there cmd.exe starts another command.
    return word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"' + word.replace('"', '""') + '"'
