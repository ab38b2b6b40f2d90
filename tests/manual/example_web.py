"""What the manual takes for granted: the sites under example.org, and the files on a reader's disk."""

import json
import socket
import ssl

import openpyxl
import trustme

from tests.support.archives import Page, write_warc
from tests.support.documents import pdf
from tests.support.sites import Reply, Site

TEXTS = {
    "/": "The ferry and the bridge both cross the harbour.",
    "/tides.html": "Tide tables: a spring tide covers the harbour quay, and a neap tide does not.",
    "/docs/guide.html": "How to read the tide tables.",
    "/people/ann.html": "Ann is the harbour master.",
    "/blog/": "News of the ferry.",
    "/news": '<button class="load-more" onclick="this.remove()">More</button>',
    "/register": "The register of boats.",
    "/recalls/": "Recalled: insulin. The daily dose is {edition} mg.",
    "/dosage": "Take {edition} mg daily.",
    "/late.html": "This page is missing from the first two editions.",
}
FLOOD = "The river burst its banks in a storm surge, and the flood went over the levee."
TLS_HANDSHAKE = b"\x16"
DOCUMENTS = ["/report.pdf", "/public-assessment-report-1.pdf"]


class ExampleWeb:
    """A proxy on loopback that itself answers for every host. An unlisted page is about a flood."""

    def __init__(self, folder):
        authority, self.authority_file = trustme.CA(), folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority_file)
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("example.org", "*.example.org", "127.0.0.1").configure_cert(self._tls)
        self.edition = 1
        self.site = Site(tls=self)
        self.site.fallback = self._page
        self.site.add("/robots.txt", "User-agent: *\nDisallow: /private/\n", "text/plain")
        self.site.add("/sitemap.xml", status=404)
        for path in DOCUMENTS:
            self.site.add(path, pdf(FLOOD), "application/pdf")
        self.address = f"127.0.0.1:{self.site.port}"

    def wrap_socket(self, connection, server_side):
        """Stands in for a TLS context, so as to open the tunnel that a proxy is asked for."""
        start = connection.recv(7, socket.MSG_PEEK | socket.MSG_WAITALL)
        if start == b"CONNECT":
            with connection.makefile("rb") as head:
                while head.readline().strip():
                    pass
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        elif not start.startswith(TLS_HANDSHAKE):
            return connection
        return self._tls.wrap_socket(connection, server_side=server_side)

    def _page(self, visit):
        if visit.path.startswith("/opensearch/"):
            return _as_opensearch(visit)
        if visit.path == "/late.html" and self.edition <= 2:
            return Reply("Not found", 404)
        text = TEXTS.get(visit.path, FLOOD).format(edition=self.edition)
        paths = ["/2026/03/flood"] if visit.headers["Host"].startswith("news.") else [*TEXTS, *DOCUMENTS]
        links = "".join(f'<a href="{path}">link {number}</a> ' for number, path in enumerate(paths))
        return Reply(f"<!doctype html><title>Example</title><nav>{links}</nav><main><p>{text}</p></main>")


def _as_opensearch(visit):
    """Accepts any index and every document. tests/indexer/exporting tries a real server."""
    if visit.method == "GET":
        return Reply("{}", 404, "application/json")
    items = [{"index": {"status": 201}} for _ in visit.body.splitlines()[::2]]
    return Reply(json.dumps({"acknowledged": True, "items": items}), 200, "application/json")


def write_readers_files(folder, web):
    (folder / "root-ca.pem").write_bytes(web.authority_file.read_bytes())
    (folder / "seeds.txt").write_text("https://example.org/docs/\nhttps://news.example.org/\n")
    (folder / "cookies.txt").write_text(".example.org\tTRUE\t/\tTRUE\t0\tsession\t1\n")
    (folder / "report.pdf").write_bytes(pdf(FLOOD))
    (folder / "bookmarks.html").write_text(
        "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><DT><H3>News</H3>\n"
        '<DL><DT><A HREF="https://news.example.org/">News</A></DL></DL>'
    )
    book = openpyxl.Workbook()
    book.active.append(["Name", "Category", "Authorisation status", "URL"])
    book.active.append(["Insulin", "Human", "Authorised", "https://example.org/medicines/insulin"])
    book.save(folder / "medicines.xlsx")
    (folder / "old-crawls").mkdir()
    robots = Page("https://old.example.org/robots.txt", "", "20190101000000", "text/plain")
    page = Page("https://old.example.org/", "<p>The old lighthouse</p>", "20190101000010")
    (folder / "old.warc.gz").write_bytes(write_warc(folder / "old-crawls", [robots, page]).read_bytes())
