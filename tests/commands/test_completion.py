"""Completion, in the real shells: each is set up as the manual says, and then Tab is pressed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")

MANUAL = (Path(__file__).parents[2] / "docs" / "installing.md").read_text(encoding="utf-8")
SHELLS = {
    "bash": (["--norc", "--noprofile", "-i"], ""),
    "zsh": (["--no-rcs", "-i"], "autoload -U compinit; compinit -D -u; "),
    "fish": (["--no-config", "-i"], ""),
}
LINES = {
    "harv": "harvest",
    "crawl --max-pa": "crawl --max-pages",
    "export wac": "export wacz",
    "crawl --profile ne": "crawl --profile news",
    "crawl --profile min": "crawl --profile mine.toml",
    "verify ol": "verify old.warc",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_formats_profiles_and_files(shell, program, tmp_path):
    options, prelude = SHELLS[shell]
    setup = re.search(rf"^(.*_HERITRIX_PY_COMPLETE={shell}_source.*?) +#", MANUAL, re.MULTILINE)[1]
    (tmp_path / "mine.toml").touch()
    (tmp_path / "old.warc").touch()
    # Ctrl-A goes to the start of the completed line, so that it is written down and not run.
    typed = "".join(f"heritrix-py {line}\t\x01echo >>lines \n" for line in LINES)
    path = os.pathsep.join([str(Path(program("heritrix-py")).parent), os.environ["PATH"]])
    inherited = {name: os.environ[name] for name in os.environ if name.startswith(("PYTHON", "HERITRIX"))}
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [program("setsid"), "--ctty", program(shell), *options],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=tmp_path,
        env=inherited | {"PATH": path, "HOME": str(tmp_path), "TERM": "dumb"},
    ):
        os.close(terminal)
        with os.fdopen(keyboard, "r+b", buffering=0) as screen:
            screen.write(f"{prelude}{setup}\n{typed}echo all''done\n".encode())
            shown = b""
            while b"alldone" not in shown:
                shown += screen.read(4096)
            screen.write(b"exit\n")
    completed = (tmp_path / "lines").read_text(encoding="utf-8").splitlines()
    assert completed == [f"heritrix-py {line}" for line in LINES.values()], shown


def test_commands_are_listed_without_importing_any():
    script = (
        "import sys; from heritrix_py.commands.main import program;"
        "program.main(['--help'], standalone_mode=False);"
        "program.shell_complete(program.make_context('heritrix-py', [], resilient_parsing=True), '');"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "harvest" in done.stdout
    assert not re.findall(r"\b(?:indexer|replay|heritrix_py\.commands\.crawl)\b", done.stderr)
