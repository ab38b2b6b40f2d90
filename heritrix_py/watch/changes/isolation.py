"""Reading one document in a process of its own, so that a parser's crash or hang costs only that document."""

import faulthandler
import os
import pickle
import subprocess
import sys

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document

SECONDS = 120.0

# The child finds modules where its parent does, and never in the current folder by accident (-P).
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import answer; answer()"


def extract_apart(
    body: bytes, media_type: str, charset: str | None, url: str, seconds: float = SECONDS
) -> Document | NoText:
    """As `extract_document`, whatever becomes of the parser."""
    command = [sys.executable, "-P", "-c", _BOOTSTRAP, *sys.path]
    request = pickle.dumps((seconds, body, media_type, charset, url))
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        return NoText("reading it took too long")
    except subprocess.CalledProcessError:
        return NoText("it crashed the process that read it")
    document: Document | NoText = pickle.loads(done.stdout)
    return document


def answer() -> None:
    """The child's side."""
    with os.fdopen(os.dup(1), "wb") as reply:
        # Whatever a parser prints must not land in the reply.
        os.dup2(2, 1)
        seconds, *arguments = pickle.load(sys.stdin.buffer)
        # A stuck parser must end even if the parent has been killed.
        faulthandler.dump_traceback_later(seconds, exit=True)
        pickle.dump(extract_document(*arguments), reply)
