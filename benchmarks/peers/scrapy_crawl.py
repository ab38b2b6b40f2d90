"""Crawl a site with Scrapy into crawl.warc.gz. Run by the peers' Python, with SEED and CONNECTIONS."""

import io
import re
import sys
from http import HTTPStatus
from pathlib import Path

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

SEED, CONNECTIONS = sys.argv[1], int(sys.argv[2])
SITE = SEED.rpartition("/")[0] + "/"
LINKS = LinkExtractor(
    tags=("a", "link", "img", "script", "object"), attrs=("href", "src", "data"), deny_extensions=()
)
CSS_URL = re.compile(r"""url\(["']?([^"')]+)""")


class Site(scrapy.Spider):
    """Follows links and requisites under the seed's folder, and nowhere else."""

    name = "site"

    async def start(self):
        yield scrapy.Request(SEED)

    def parse(self, response):
        self.record(response)
        urls = []
        if isinstance(response, HtmlResponse):
            urls = [link.url for link in LINKS.extract_links(response)]
        elif response.headers.get("Content-Type") == b"text/css":
            urls = map(response.urljoin, CSS_URL.findall(response.text))
        for url in dict.fromkeys(url.partition("#")[0] for url in urls):
            if url.startswith(SITE):
                yield scrapy.Request(url)

    def record(self, response):
        status = f"{response.status} {HTTPStatus(response.status).phrase}"
        answer = StatusAndHeaders(status, list(response.headers.to_unicode_dict().items()), "HTTP/1.1")
        question = StatusAndHeaders(
            f"GET /{response.url.split('/', 3)[3]} HTTP/1.1",
            list(response.request.headers.to_unicode_dict().items()),
            is_http_request=True,
        )
        create, body = self.writer.create_warc_record, response.body
        self.writer.write_request_response_pair(
            create(response.url, "request", http_headers=question),
            create(response.url, "response", io.BytesIO(body), len(body), http_headers=answer),
        )


if __name__ == "__main__":
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": CONNECTIONS,
            "CONCURRENT_REQUESTS_PER_DOMAIN": CONNECTIONS,
            "DOWNLOAD_DELAY": 0,
            "ROBOTSTXT_OBEY": True,
            "HTTPERROR_ALLOW_ALL": True,
            "LOG_LEVEL": "ERROR",
            # These could lead off the site, or open a port.
            "REDIRECT_ENABLED": False,
            "METAREFRESH_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    with Path("crawl.warc.gz").open("wb") as file:
        process.crawl(Site, writer=WARCWriter(file))
        process.start()
