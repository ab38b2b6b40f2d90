"""Reading documents in a worker process, so that a parser's crash or hang costs only that document."""

from dataclasses import dataclass

from heritrix_py.extract.document import Document, NoText
from heritrix_py.extract.documents import extract_document
from heritrix_py.workers import BeginStep, WorkerLost, Workers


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
        return extract_document(self.body, self.media_type, self.charset, self.url)

    def run_on(self, workers: Workers) -> Document | NoText:
        try:
            return workers.run(self)
        except WorkerLost as lost:
            return NoText(lost.reason)
