"""The test that a worker must pass before it is given any work.

It runs on workers that may have another version of this program, or none. So it is sent by value, as a
nested function that needs only the standard library.
"""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

DISTRIBUTION = "heritrix-py"


def make_test(token: Path) -> Callable[[], str]:
    """A function that says what is wrong with the worker that calls it, or "" if nothing is.

    `token` is a new file in the shared folder. A folder that merely has the same name lacks it.
    """
    name, wanted, marker, folder = DISTRIBUTION, version(DISTRIBUTION), str(token), str(token.parent)

    def test() -> str:
        import importlib.metadata
        import os
        import pathlib

        advice = f'Install the same there, in a clone at version {wanted}: pip install ".[cluster]"'
        try:
            found = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            return f"it lacks {name}. {advice}"
        if found != wanted:
            return f"it has {name} {found}, and this machine has {wanted}. {advice}"
        if not pathlib.Path(marker).exists():
            return f"it does not share the folder {folder}. Mount that folder there under the same path."
        if not os.access(folder, os.W_OK):
            return f"it may not write to the folder {folder}. Run it as a user who may."
        return ""

    return test
