"""The PostgreSQL manual, crawled once and judged by other people's tools."""

import socket
import subprocess
from urllib.request import urlopen

import pytest

from tests.crawl.engine.crawling import Crawler, wait_until
from tests.support.sites import Site


@pytest.fixture(scope="module")
def manual(postgres_docs):
    site = Site()
    site.serve_folder(postgres_docs)
    yield site
    site.stop()


@pytest.fixture(scope="module")
def crawled(cli, manual, tmp_path_factory):
    crawler = Crawler(cli, tmp_path_factory.mktemp("manual"))
    crawler.run(manual.url(), "--no-offsite", "--connections", "4", "--set", "warc.max_size=2 MB")
    return crawler


def test_every_url_that_wget_gets_is_captured(crawled, manual, program, tmp_path):
    manual.log.clear()
    command = [program("wget"), "--quiet", "--no-proxy", "--mirror", "-p", manual.url()]
    subprocess.run(command, cwd=tmp_path, check=False)
    assert len(manual.log) > 1000
    captured = {*crawled.responses(), *(revisit.url for revisit in crawled.records("revisit"))}
    assert {manual.url(path) for path in manual.paths} <= captured


def test_other_readers_find_the_files_sound(crawled, program):
    subprocess.run([program("warcio"), "check", *crawled.warcs], check=True)
    for path in crawled.warcs:
        subprocess.run([program("fastwarc"), "check", "-p", "-q", path], check=True)


def test_every_robots_pointer_resolves_across_rotation(crawled, manual):
    assert len(crawled.warcs) > 2
    responses = crawled.responses()
    robots = responses.pop(manual.url("/robots.txt"))
    assert all(crawled.cited_robots(response) == robots for response in responses.values())


@pytest.mark.slow
def test_pywb_indexes_and_replays_the_files(crawled, manual, postgres_docs, program, tmp_path):
    for arguments in (["init", "c"], ["add", "c", *crawled.warcs]):
        subprocess.run([program("wb-manager"), *arguments], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = [program("wayback"), "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(is_listening)
            for name in ("sql-select.html", "stylesheet.css", "gin.svg"):
                with urlopen(f"http://127.0.0.1:{port}/c/2id_/{manual.url('/' + name)}") as replayed:
                    assert replayed.read() == (postgres_docs / name).read_bytes()
        finally:
            server.kill()
