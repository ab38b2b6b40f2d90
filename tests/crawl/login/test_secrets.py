"""A login's secrets go over no plain http by accident, and into no WARC, export or page."""

import gzip
import ssl
import zipfile

import pytest
import trustme

from tests.crawl.engine.crawling import in_turn, links, read_records
from tests.support.sites import Reply


@pytest.fixture
def crawl_https(crawler, make_site, site, tmp_path):
    """Crawl an https site that embeds `site`, which has the same host. Returns the secrets that each got."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = make_site(tls=context)
    challenge = Reply(status=401, headers={"WWW-Authenticate": "Basic"})
    page = Reply(f'<img src="{site.url("/a.png")}">' + links("/later"))
    secure.fallback = lambda visit: page if visit.headers["Authorization"] else challenge
    renewal = Reply("image", 200, "image/png", {"Set-Cookie": "session=anonymous; Path=/"})
    site.handle("/a.png", lambda visit: renewal if visit.headers["Authorization"] else challenge)
    site.add("/robots.txt", status=404, headers=renewal.headers)
    site.add("/", "public")
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\ts3cret\n")

    def secrets(server):
        names = ("Authorization", "X-Key", "Cookie")
        return {name for visit in server.log for name in names if visit.headers[name]}

    def crawl(section, *arguments):
        (tmp_path / "p.toml").write_text(
            f'[fetch]\nca_file = "ca.pem"\ncookies_file = "cookies.txt"\n'
            f'[hosts."{section}".fetch]\npassword = "p"\n'
            'headers = { X-Key = "k", Accept-Language = "fr" }\n'
        )
        crawler.run(secure.url(), "--profile", tmp_path / "p.toml", "--no-offsite", *arguments)
        assert (len(secrets(secure)), site.log[-1].headers["Accept-Language"]) == (3, "fr")
        return secrets(site), {visit.headers["Cookie"] for visit in secure.log}

    return crawl


def test_plain_http_gets_no_secret_and_cannot_replace_the_session(crawl_https, crawler):
    assert crawl_https("127.0.0.1") == (set(), {"session=s3cret"})
    assert "fetch.login_over_http" in crawler.stderr


@pytest.mark.parametrize("by", ["seed", "section", "setting"])
def test_it_gets_them_where_the_operator_says_http(crawl_https, site, by):
    more = {"seed": [site.url()], "section": [], "setting": ["--set", "fetch.login_over_http=true"]}[by]
    assert len(crawl_https("http://127.0.0.1" if by == "section" else "127.0.0.1", *more)[0]) == 3


def hand_out_sessions(members):
    """Every kind of record gets a session: response, interim response, revisit and 304."""
    site, renewal = members.site, {"Set-Cookie": "session=renewed-secret; Path=/; HttpOnly"}
    members.list(0, links("/early", "/same") + '<img src="/tagged.png">')
    site.add("/robots.txt", status=404, headers={"Set-Cookie": "other=traded-secret"})
    site.add("/same", "x" * 1_500_000, headers=renewal)
    hint = b"HTTP/1.1 103 Early Hints\r\nSet-Cookie: early=interim-secret\r\n\r\n"
    site.handle("/early", lambda visit: visit.send(hint) or Reply("page", headers=renewal))
    image = Reply("image", 200, "image/png", {"ETag": '"1"'})
    site.handle("/tagged.png", in_turn(image, Reply(status=304, headers=renewal)))


def check(cli, folder, path):
    """A WARC's text, once its digests are found sound."""
    done = cli("verify", path, "-c", folder)
    assert done.returncode == 0, done.stdout
    return gzip.decompress(path.read_bytes())


def test_session_cookies_are_masked_in_every_record(crawler, members):
    hand_out_sessions(members)
    for _ in range(2):
        crawler.run(members.site.url(), *members.options)
    assert "renewed-secret" in members.site.log[-1].headers["Cookie"]
    stored = b"".join(check(crawler.cli, crawler.folder, path) for path in crawler.warcs)
    assert b"-secret" not in stored
    for line in [
        b"\nSet-Cookie: session=[masked]; Path=/; HttpOnly\r\n",
        b"early=[masked]",
        b"notModifiedResponse",
    ]:
        assert line in stored


def test_exports_and_readers_get_no_session_from_older_captures(crawler, members, make_site, tmp_path):
    """With masking off the records are as release 0.3.0 wrote them, or worse."""
    hand_out_sessions(members)
    members.site.handle(
        "/",
        lambda visit, page=members.site._routes["/"]: (
            page(visit)
            if visit.headers["Authorization"]
            else Reply(status=401, headers={"WWW-Authenticate": "Basic"})
        ),
    )
    public = make_site(host="127.0.0.2")
    public.add("/", "public", headers={"Set-Cookie": "theme=dark"})
    unmasked = ["--set=fetch.mask_credentials=false", f"--set=hosts.{members.site.host}.fetch.password=p"]
    for _ in range(2):
        crawler.run(members.site.url(), public.url(), *members.options, *unmasked)
    assert b"renewed-secret" in b"".join(gzip.decompress(path.read_bytes()) for path in crawler.warcs)

    for form in ("warc", "wacz"):
        output = tmp_path / ("out.warc.gz" if form == "warc" else "out.wacz")
        assert crawler.cli("export", form, "-c", crawler.folder, "-o", output).returncode == 0
    with zipfile.ZipFile(output) as package:
        inner = package.extract(next(name for name in package.namelist() if "warc" in name), tmp_path)
    for path in (tmp_path / "out.warc.gz", tmp_path / inner):
        exported = check(crawler.cli, crawler.folder, path)
        assert (b"-secret" in exported, b"Basic OnA=" in exported, b"theme=dark" in exported) == (
            False,
            False,
            True,
        )
        assert any(record.block.endswith(b"x" * 1_500_000) for record in read_records(path))
    for option in ([], ["--json"]):
        assert (
            "-secret"
            not in crawler.cli("get", members.site.url("/early"), "-c", crawler.folder, *option).stdout
        )


def test_blocking_the_captures_that_show_a_login_does_not_unmask_the_others(crawler, site, tmp_path):
    site.add("/", '<a href="/private">x</a>', headers={"Set-Cookie": "session=early-secret"})
    site.handle(
        "/private",
        lambda visit: (
            Reply("Hello")
            if visit.headers["Authorization"]
            else Reply(status=401, headers={"WWW-Authenticate": "Basic"})
        ),
    )
    crawler.run(site.url(), "--set=fetch.mask_credentials=false", f"--set=hosts.{site.host}.fetch.password=p")
    crawler.cli("block", site.url("/private"), "-c", crawler.folder)
    assert crawler.cli("export", "warc", "-c", crawler.folder, "-o", tmp_path / "o.warc.gz").returncode == 0
    assert b"Set-Cookie: session=[masked]" in gzip.decompress((tmp_path / "o.warc.gz").read_bytes())


@pytest.mark.parametrize("scheme", ["tcp://", ""])
def test_a_login_goes_to_no_cluster_in_clear(crawler, members, scheme):
    # It is not a loopback address, and yet could reach only this test's own site.
    scheduler = f"{scheme}0.0.0.0:{members.site.port}"
    crawler.run(members.site.url(), *members.options, "--cluster", scheduler, status=2)
    assert "in clear" in crawler.stderr and not members.site.log
