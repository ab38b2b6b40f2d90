"""`explain` and `profiles`, as a user runs them."""

import json
import threading

import pytest

from heritrix_py.crawl.profile import shipped_profiles
from tests.crawl.engine.crawling import links, wait_until
from tests.support.sites import Reply

pytestmark = pytest.mark.in_process


@pytest.fixture
def explain(cli, crawler):
    def run(url, *arguments):
        done = cli("explain", url, "-c", crawler.folder, "--json", *arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def verdict(finding):
    return finding["fate"], finding["rule"]


def test_each_url_is_explained_without_a_request(cli, crawler, site, explain):
    site.add("/robots.txt", "User-agent: *\nDisallow: /docs/private", "text/plain")
    site.add("/docs/", links("a"))
    site.add("/docs/a", links("private", "/blog/"))
    crawler.run(site.url("/docs/"))
    asked, line = len(site.log), "robots.txt line 2: Disallow: /docs/private"

    assert verdict(explain(site.url("/docs/a"))["recorded"]) == ("captured", "folder")
    blog = explain(site.url("/blog/"), "--set", "scope.kind=host")
    assert [step["url"] for step in blog["path"]] == [site.url(p) for p in ("/docs/", "/docs/a", "/blog/")]
    assert (blog["recorded"]["fate"], verdict(blog["forecast"])) == ("out-of-scope", ("would-fetch", "host"))
    unseen = explain(site.url("/docs/private/x"))
    assert (unseen["recorded"]["fate"], verdict(unseen["forecast"])) == (
        "not-discovered",
        ("disallowed", line),
    )
    text = cli("explain", site.url("/docs/private"), "-c", crawler.folder).stdout
    assert line in text
    assert "robots.policy=ignore" in text
    assert cli("explain", site.url(), "-c", crawler.folder, "--job", "other").returncode == 2
    assert len(site.log) == asked


def test_a_url_that_a_recrawl_left_out_is_explained_by_both_runs(cli, crawler, site, explain):
    site.add("/", links("a"))
    site.add("/a", "here")
    crawler.run(site.url())
    assert explain(site.url("/a"))["since"] is None
    site.add("/robots.txt", "User-agent: *\nDisallow: /a", "text/plain")
    crawler.run(site.url())
    found = explain(site.url("/a"), "--set", "scope.kind=host")
    assert found["recorded"]["fate"] == "captured"
    assert found["since"]["recorded"]["fate"] == found["forecast"]["fate"] == "disallowed"
    assert "Disallow: /a" in cli("explain", site.url("/a"), "-c", crawler.folder).stdout


def test_the_start_of_a_jobs_name_is_answered_with_the_whole(cli, crawler, site):
    site.add("/", "here")
    job = crawler.run(site.url())["job"]
    done = cli("explain", site.url(), "-c", crawler.folder, "--job", "127.0")
    assert (done.returncode, f'Did you mean "{job}"?' in done.stderr) == (2, True)


def test_a_running_crawl_is_explained(crawler, site, explain):
    released = threading.Event()
    site.handle("/", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url()) as process:
        try:
            wait_until(lambda: "/" in site.paths)
            assert verdict(explain(site.url())["recorded"]) == ("queued", "seed")
        finally:
            released.set()
        process.communicate()
    assert process.returncode == 0


def test_profiles_are_listed_and_shown_without_secrets(cli, tmp_path):
    assert [row["name"] for row in json.loads(cli("profiles", "--json").stdout)] == shipped_profiles()
    shown = cli("profiles", "news", "--set", "hosts.example.org.fetch.password=hunter2").stdout
    assert "hunter2" not in shown
    (tmp_path / "mine.toml").write_text(shown)
    assert json.loads(cli("profiles", tmp_path / "mine.toml", "--json").stdout)["scope"]["max_hops"] == 1


def test_an_exclusion_made_during_the_crawl_is_explained(cli, crawler, site, explain):
    released = threading.Event()
    site.handle("/", lambda visit: released.wait(60) and Reply())
    with crawler.start(site.url()) as process:
        try:
            wait_until(lambda: "/" in site.paths)
            assert cli("control", "exclude", "/shop/", "-c", crawler.folder).returncode == 0
        finally:
            released.set()
        process.communicate()
    assert verdict(explain(site.url("/shop/a"))["forecast"]) == ("out-of-scope", "operator-exclude:/shop/")
    assert explain(site.url("/shop/a"), "--profile", "default")["forecast"]["fate"] == "would-fetch"
