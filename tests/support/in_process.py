"""The program run inside the test's own process, which spares a test of many runs as many start-ups."""

import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

import pytest

from heritrix_py.commands.main import main


def run_program(*arguments, cwd="."):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True) for _ in range(2))
    with pytest.MonkeyPatch.context() as patch, chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["heritrix-py", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
    return CompletedProcess(
        arguments, ending.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()
    )
