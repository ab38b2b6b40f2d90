import select
import socket
import ssl
import threading
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from heritrix_py.crawl.fetch.values import FailureKind, Request
from heritrix_py.errors import BadInput

LOGIN = "Basic bWU6c0BjcmV0"


def test_https_with_a_custom_authority_keeps_its_connection(make_site, make_fetcher, server_tls, ca_file):
    site = make_site(tls=server_tls())
    site.add("/", "x" * 200_000)
    fetcher = make_fetcher(ca_file=ca_file)
    assert [fetcher.fetch(Request(site.url())).payload_size for _ in range(2)] == [200_000] * 2
    assert site.log[0].client_port == site.log[1].client_port


@pytest.mark.parametrize(
    ("certificate", "trusted", "cause"),
    [
        ({}, False, "issuer"),
        ({"name": "other.test"}, True, "mismatch"),
        ({"not_before": datetime(2001, 1, 1), "not_after": datetime(2002, 1, 1)}, True, "expired"),
    ],
)
def test_a_bad_certificate_names_the_setting(
    make_site, make_fetcher, server_tls, ca_file, certificate, trusted, cause
):
    request = Request(make_site(tls=server_tls(**certificate)).url())
    result = make_fetcher(ca_file=ca_file if trusted else None).fetch(request)
    assert (result.kind, result.retryable) == (FailureKind.CERTIFICATE, False)
    assert cause in result.message
    assert "fetch.verify_certificates" in result.message
    assert make_fetcher(verify_certificates=False).fetch(request).status == 404


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_2])
def test_old_encryption_names_the_setting(make_site, make_fetcher, server_tls, ca_file, version):
    cipher, offered = "ECDHE-ECDSA-AES128-SHA", ssl.create_default_context().get_ciphers()
    if version == ssl.TLSVersion.TLSv1_2 and any(each["name"] == cipher for each in offered):
        pytest.skip("this Python's defaults allow the old cipher")
    context = server_tls()
    context.set_ciphers(f"{cipher}:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = version
    request = Request(make_site(tls=context).url())
    result = make_fetcher(ca_file=ca_file).fetch(request)
    assert result.kind is FailureKind.OLD_TLS
    assert "fetch.allow_old_tls" in result.message
    assert make_fetcher(ca_file=ca_file, allow_old_tls=True).fetch(request).status == 404


def test_an_unusable_ca_file_or_proxy_is_refused_at_once(make_fetcher, tmp_path):
    (tmp_path / "notes").write_text("not a certificate")
    for name in ("notes", "absent"):
        with pytest.raises(BadInput, match=r"fetch\.ca_file"):
            make_fetcher(ca_file=str(tmp_path / name))
    for proxy in ("socks5://me:secret@localhost:1", "http://me:secret/x@localhost:1"):
        with pytest.raises(BadInput, match=r"fetch\.proxy") as error:
            make_fetcher(proxy=proxy)
        assert "secret" not in str(error.value)


class ProxyHandler(BaseHTTPRequestHandler):
    """Wants a login, answers plain requests itself, and tunnels to loopback."""

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.headers["Proxy-Authorization"] != LOGIN:
            self.send_error(407)
        elif self.command == "GET":
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nfrom the proxy")
        else:
            self.tunnel(int(self.path.rpartition(":")[2]))

    do_CONNECT = do_GET

    def tunnel(self, port):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            while True:
                source = select.select([far, self.connection], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (self.connection if source is far else far).sendall(data)


@pytest.fixture
def proxy():
    with ThreadingHTTPServer(("127.0.0.1", 0), ProxyHandler) as server:
        server.paths, server.port = [], server.server_port
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_http_goes_to_the_proxy_with_its_login_masked(proxy, make_fetcher):
    fetcher = make_fetcher(proxy=f"http://me:s%40cret@127.0.0.1:{proxy.port}")
    result = fetcher.fetch(Request("http://far.test/a?b"))
    assert (result.payload(), result.ip, result.masked) == (b"from the proxy", None, True)
    assert proxy.paths == ["http://far.test/a?b"]
    assert b"Proxy-Authorization: [masked]\r\n" in result.request
    assert "cret" not in repr(fetcher.settings)
    assert fetcher.fetch(Request(f"http://localhost:{proxy.port}/")).kind is FailureKind.PRIVATE_ADDRESS


def test_https_is_tunnelled_and_the_site_never_sees_the_login(
    proxy, make_site, make_fetcher, server_tls, ca_file
):
    far = make_site(tls=server_tls())
    far.add("/", "from the site")
    fetcher = make_fetcher(proxy=f"http://me:s%40cret@127.0.0.1:{proxy.port}", ca_file=ca_file)
    assert fetcher.fetch(Request(far.url())).payload() == b"from the site"
    assert proxy.paths == [f"127.0.0.1:{far.port}"]
    assert "Proxy-Authorization" not in far.log[0].headers


@pytest.mark.parametrize(
    ("exempt", "is_proxied"),
    [("", True), ("other.test", True), ("x, 127.0.0.1", False), ("127.0.0.0/8", False), ("*", False)],
)
def test_the_environment_names_the_proxy_when_asked(
    proxy, site, make_fetcher, monkeypatch, exempt, is_proxied
):
    monkeypatch.setenv("http_proxy", f"me:s%40cret@127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", exempt)
    monkeypatch.delenv("NO_PROXY", raising=False)
    site.add("/", "direct")
    payload = make_fetcher(proxy="env").fetch(Request(site.url())).payload()
    assert payload == (b"from the proxy" if is_proxied else b"direct")
    monkeypatch.setenv("https_proxy", "socks5://me:secret@localhost:1")
    with pytest.raises(BadInput, match=r"^https_proxy must"):
        make_fetcher(proxy="env")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refused_proxy_login_is_not_archived_as_the_page(proxy, make_fetcher, scheme):
    result = make_fetcher(proxy=f"127.0.0.1:{proxy.port}").fetch(Request(f"{scheme}://far.test/"))
    assert result.kind is FailureKind.PROXY
    assert "407" in result.message
