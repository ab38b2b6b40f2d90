"""Who the crawl says it is, and what it keeps to itself."""

import base64
import threading

from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply


def test_a_foreign_seed_without_a_contact_gets_a_warning(crawler, site):
    site.add("/", "home")
    crawler.run(site.url())
    assert "operator.contact" not in crawler.stderr
    # The scope rules this seed out, so its name is never looked up.
    seeds = [site.url(), "http://elsewhere.invalid/", "--set", "scope.exclude=elsewhere"]
    crawler.run(*seeds)
    assert "operator.contact" in crawler.stderr
    crawler.run(*seeds, "--set", "operator.contact=archive@example.org")
    assert "operator.contact" not in crawler.stderr
    assert "archive@example.org" in site.log[-1].headers["User-Agent"]
    assert any(b"operator: archive@example.org" in record.block for record in crawler.records("warcinfo"))


def test_cookies_outlast_a_kill_and_secrets_must_be_given_again(crawler, site, tmp_path):
    profile = tmp_path / "login.toml"
    profile.write_text(
        f'[hosts."{site.host}:{site.port}".fetch]\n'
        'username = "reader"\npassword = "open-sesame"\nheaders = { X-Key = "key-9876" }\n'
    )
    released = threading.Event()
    site.add("/", links("/slow"), headers={"Set-Cookie": "session=ticket-4321"})
    site.handle("/slow", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url(), "--job", "weekly", "--profile", profile) as process:
        wait_until(lambda: "/slow" in site.paths)
        process.kill()
    released.set()
    kept = b"".join(path.read_bytes() for path in crawler.folder.glob("crawls/*/*/*"))
    for secret in (b"open-sesame", b"key-9876", b"ticket-4321", base64.b64encode(b"reader:open-sesame")):
        assert secret not in kept

    site.log.clear()
    crawler.run("--job", "weekly", status=2)
    assert ("fetch.password" in crawler.stderr, site.paths) == (True, [])
    crawler.run("--job", "weekly", "--profile", profile)
    assert (site.paths, site.log[0].headers["Cookie"]) == (["/slow"], "session=ticket-4321")
    assert not list(crawler.folder.glob("state/cookies/*"))
    crawler.run("--job", "weekly", status=2)


def guard(site):
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
    site.handle("/", lambda visit: Reply("in") if visit.headers["Authorization"] else challenge)


def test_a_password_alone_logs_in(crawler, site):
    guard(site)
    crawler.run(site.url(), "--no-offsite", "--set", f"hosts.{site.host}.fetch.password=token")
    assert site.log[-1].headers["Authorization"] == "Basic " + base64.b64encode(b":token").decode()


def test_a_login_for_port_443_goes_to_no_other_port(crawler, site):
    guard(site)
    section = f"hosts.{site.host}:443.fetch"
    secrets = ["--set", f"{section}.username=reader", "--set", f"{section}.headers.X-Key=key"]
    crawler.cli("crawl", "-c", crawler.folder, site.url(), "--no-offsite", "--delay", "0", *secrets)
    assert {(visit.headers["Authorization"], visit.headers["X-Key"]) for visit in site.log} == {(None, None)}


def test_a_secret_that_was_noted_without_its_port_can_be_given_with_it(crawler, site):
    site.add("/", "home")
    full = ["--set", "limits.min_free_space=900 TB"]
    crawler.run(site.url(), "--no-offsite", "--set", "hosts.h.test.fetch.password=x", *full, status=1)
    crawler.run(site.url(), "--no-offsite", "--set", "hosts.h.test:443.fetch.password=x")


def test_joining_the_demos_collection_gets_a_warning(crawler, site, cli):
    site.add("/", "mine")
    demo = cli("demo", "--no-serve", "-c", crawler.folder)
    assert (demo.returncode, "Warning" in demo.stderr) == (0, False)
    crawler.run(site.url())
    assert "holds the demo's" in crawler.stderr


def test_a_proxy_in_the_environment_is_named_and_used_only_when_asked(crawler, site, make_site, monkeypatch):
    proxy = make_site()
    proxy.fallback = site.fallback = lambda visit: Reply("page")
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "other.test")
    crawler.run(site.url())
    assert ("http_proxy is set" in crawler.stderr, proxy.log) == (True, [])
    crawler.run(site.url(), "--set", "fetch.proxy=env")
    assert ("http_proxy" in crawler.stderr, site.url() in proxy.paths) == (False, True)
    monkeypatch.setenv("no_proxy", site.host)
    crawler.run(site.url())
    assert "http_proxy" not in crawler.stderr
