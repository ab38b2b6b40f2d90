import ssl

import pytest
import trustme

from heritrix_py.crawl.fetch.fetcher import Fetcher
from heritrix_py.crawl.fetch.values import FetchSettings


@pytest.fixture
def make_fetcher():
    fetchers = []

    def make(**settings):
        settings.setdefault("seed_origins", frozenset({"http://127.0.0.1"}))
        settings.setdefault("login_over_http", True)
        fetchers.append(Fetcher(FetchSettings(**settings)))
        return fetchers[-1]

    yield make
    for fetcher in fetchers:
        fetcher.close()


@pytest.fixture
def fetcher(make_fetcher):
    return make_fetcher()


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def ca_file(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def server_tls(authority):
    def make(name="127.0.0.1", **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name, **options).configure_cert(context)
        return context

    return make
