"""Commands that messages and pages offer for the user to paste."""

import os
import re
import shlex
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


def command_line(command: str, collection_dir: Path, *arguments: str) -> str:
    """A command on a collection, quoted for this system's shell. The default collection is not named."""
    is_default = collection_dir.absolute() == Path("collection").absolute()
    where = [] if is_default else ["-c", str(collection_dir)]
    return " ".join(map(_quoted, ["heritrix-py", command, *arguments, *where]))


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    # `subprocess.list2cmdline` would leave a URL's "&" bare, and there cmd.exe starts another command.
    return word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"' + word.replace('"', '""') + '"'
