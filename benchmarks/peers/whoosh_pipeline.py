"""Index the folder WARCS with warcio, trafilatura and whoosh, and list the URLs read in urls.txt."""

import sys
from pathlib import Path

import trafilatura
from warcio.archiveiterator import ArchiveIterator
from whoosh import fields, index

if __name__ == "__main__":
    schema = fields.Schema(url=fields.ID(stored=True), text=fields.TEXT(stored=True))
    writer = index.create_in(".", schema).writer(limitmb=256)
    urls = []
    for path in sorted(Path(sys.argv[1]).glob("*.warc.gz")):
        with path.open("rb") as stream:
            for record in ArchiveIterator(stream):
                if record.rec_type == "response":
                    urls.append(record.rec_headers["WARC-Target-URI"])
                    text = trafilatura.extract(record.content_stream().read())
                    writer.add_document(url=urls[-1], text=text or "")
    writer.commit()
    Path("urls.txt").write_text("\n".join(urls), encoding="utf-8")
