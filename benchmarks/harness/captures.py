"""What a crawler really stored, read with warcio so that no side is its own judge."""

from pathlib import Path

from warcio.archiveiterator import ArchiveIterator


def payload_sizes(folder: Path) -> dict[str, int]:
    """The bytes stored for each URL that answered 200, in all the WARC files under `folder`."""
    sizes = {}
    for path in folder.rglob("*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                head = record.http_headers
                if record.rec_type == "response" and head and head.get_statuscode() == "200":
                    payload = record.content_stream()
                    url = record.rec_headers["WARC-Target-URI"].strip("<>")
                    sizes[url] = sum(map(len, iter(lambda: payload.read(1 << 18), b"")))  # noqa: B023
    return sizes
