"""Reading documents in a worker process, so that a parser's crash or hang costs only that document."""

from dataclasses import dataclass

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document
from heritrix_py.workers import OUT_OF_MEMORY, BeginStep, WorkerLost, Workers


def parser_failure(error: Exception) -> str:
    """Why a document has no text. Parsers meet anything on the web, and no fault of theirs may cost more."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    return f"its parser failed ({type(error).__name__}: {str(error)[:200]})"


@dataclass(frozen=True, slots=True)
class Extraction:
    """The arguments of `extract_document`, and the time that it may take."""

    body: bytes
    media_type: str
    charset: str | None
    url: str
    seconds: float = 120.0

    def run(self, begin_step: BeginStep) -> Document | NoText:
        begin_step(0, self.seconds)
        try:
            return extract_document(self.body, self.media_type, self.charset, self.url)
        except Exception as error:
            return NoText(parser_failure(error))

    def run_on(self, workers: Workers) -> Document | NoText:
        try:
            return workers.run(self)
        except WorkerLost as lost:
            return NoText(lost.reason)
