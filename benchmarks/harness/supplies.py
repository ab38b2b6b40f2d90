"""Sites to work on and peers to compare with, fetched when they are first needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness.trial import ROOT, BenchmarkError, require


def site(package: str, folder: str = "html") -> Path:
    """A folder of one of Debian's documentation packages."""
    if not (ROOT / ".sites" / package).exists():
        _prepare(program("make"), f".sites/{package}")
    path = ROOT / ".sites" / package / "usr/share/doc" / package.replace("3.11-doc", "3.11") / folder
    require(path.is_dir(), f"{path} is missing. Delete .sites/{package} to fetch it again.")
    return path


def program(name: str) -> str:
    """The path of a program that the system provides."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if path is None:
        raise BenchmarkError(f"{name} is not installed. On Debian: apt-get install {name}")
    return path


def peer_python() -> Path:
    """The Python of an environment that holds the packages in peers.txt."""
    home = ROOT / "build/bench-peers"
    python, installed, wanted = home / "bin/python", home / "installed.txt", ROOT / "benchmarks/peers.txt"
    if not python.exists():
        _prepare(sys.executable, "-m", "venv", home)
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        _prepare(python, "-m", "pip", "install", "--quiet", "--requirement", wanted)
        shutil.copyfile(wanted, installed)
    return python


def environment() -> dict[str, str]:
    """The variables for a measured process: bytecode is cached as it is for users, and there is no proxy."""
    return {
        name: value
        for name, value in os.environ.items()
        if name != "PYTHONDONTWRITEBYTECODE" and not name.lower().endswith("_proxy")
    }


def _prepare(*command: str | Path) -> None:
    done = subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False)
    require(done.returncode == 0, f"`{' '.join(map(str, command))}` failed; its own message is above.")
