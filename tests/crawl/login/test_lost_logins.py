"""A login that is lost stops the run, which then resumes with fresh cookies and lacks nothing."""

import base64
import json
import threading

import pytest

from tests.crawl.engine.crawling import QUICK, links, wait_until
from tests.crawl.login.members import LOGOUT, REFUSALS
from tests.support.sites import Reply


def held(crawler, members):
    """The members' pages whose last capture is the real one."""
    in_order = sorted(crawler.records("response"), key=lambda record: record.headers["WARC-Date"])
    last = {record.url: record for record in in_order}
    return [path for path in members.pages if b"For members" in last[members.site.url(path)].block]


def stop_then_resume(crawler, members, *options):
    command = (members.site.url(), *members.options, *options)
    summary = crawler.run(*command, status=1)
    assert (summary["ending"], summary["incomplete"]["is_resumable"]) == ("incomplete", True)
    assert "does not accept the login" in summary["incomplete"]["cause"]
    assert "Log in again" in crawler.stderr
    refusals = len(members.refused)
    members.log_in("second-secret")
    assert crawler.run(*command)["ending"] == "finished"
    assert (held(crawler, members), len(crawler.runs)) == (members.pages, 1)
    return refusals


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_session_that_ends_is_noticed_in_any_form(crawler, members, refusal):
    members.refusal, members.lasts = refusal, 10
    assert stop_then_resume(crawler, members) < 12
    assert len(members.served) <= len(members.pages) + 1


@pytest.mark.parametrize("refusal", ["redirect", "401", "403", "form"])
@pytest.mark.parametrize("lasts", [10, 29])
def test_it_is_noticed_without_a_logout_link_and_at_the_last_page(crawler, members, refusal, lasts):
    members.refusal, members.lasts, members.menu = refusal, lasts, ""
    stop_then_resume(crawler, members)


@pytest.mark.parametrize("refusal", ["redirect", "opaque", "401", "form", "cleared"])
@pytest.mark.parametrize("count", [1, 30])
def test_a_login_that_had_expired_at_the_start_is_noticed(crawler, members, refusal, count):
    members.refusal, members.session = refusal, None
    # Some sites have a logout link in the markup of every page.
    members.list(count, LOGOUT)
    stop_then_resume(crawler, members)


@pytest.mark.parametrize("is_good", [False, True])
def test_a_site_that_shows_strangers_its_public_pages_is_asked_without_the_login(crawler, members, is_good):
    def page(visit):
        text = "For members. " * 20 if members.is_member(visit) else "For all."
        return Reply(f'<a href="/login">Log in</a><p>{visit.path} {text}')

    members.site.fallback = page
    if is_good:
        assert crawler.run(members.site.url(), *members.options)["ending"] == "finished"
    else:
        members.session = None
        stop_then_resume(crawler, members)


def test_cookies_that_only_give_consent_are_no_login_to_lose(crawler, members, tmp_path):
    names = ("OptanonConsent", "cookielawinfo-checkbox-necessary", "_ga", "_hjSession_1", "pll_language")
    (tmp_path / "cookies.txt").write_text("".join(f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{n}\t1\n" for n in names))
    members.list(1, '<a href="/login">Log in</a>')
    assert crawler.run(members.site.url(), *members.options)["ending"] == "finished"
    assert (members.refused, "Warning" in crawler.stderr) == (["/m/0"], False)


def test_harvest_goes_on_with_a_fresh_login_and_keeps_no_login_page(crawler, members, tmp_path):
    def document(visit):
        if len(members.served) == 3 and members.session == "first-secret":
            members.session = None
        if not members.is_member(visit):
            return REFUSALS["form"](visit.path)
        members.served.append(visit.path)
        return Reply(f"%PDF-1.4 {visit.path}", content_type="application/pdf")

    members.site.add("/", links(*(f"/{number}.pdf" for number in range(8))))
    members.site.fallback = document
    command = ["harvest", members.site.url(), "-c", crawler.folder, "--keep=pdf", "-o", tmp_path / "out"]
    done = crawler.cli(*command, *QUICK, *members.options)
    assert done.returncode == 1 and "does not accept the login" in done.stdout.partition("\n")[0]
    members.log_in("second-secret")
    assert crawler.cli(*command, *QUICK, *members.options).returncode == 0
    assert [path.read_bytes()[:4] for path in tmp_path.glob("out/**/*.pdf")] == [b"%PDF"] * 8


@pytest.mark.parametrize("refusal", ["form", "teaser", "404"])
def test_watch_tells_of_a_lost_login_and_of_no_change(crawler, members, refusal):
    def visit(status):
        command = ["watch", members.site.url(), "-c", crawler.folder, "--once", "--json"]
        done = crawler.cli(*command, *QUICK, *members.options)
        assert done.returncode == status, done.stderr
        return [(notice["kind"], notice["text"]) for notice in json.loads(done.stdout)["notices"]]

    members.list(8)
    visit(0)
    members.refusal, members.lasts = refusal, 11
    ((kind, text),) = visit(1)
    assert kind == "alert" and "does not accept the login" in text
    members.log_in("second-secret")
    assert visit(0) == []


def test_a_seed_that_asks_for_the_login_stops_the_run_at_once(crawler, members):
    members.session = None
    members.site.add("/login", links(*(f"/public/{number}" for number in range(50))))
    for number in range(50):
        members.site.add(f"/public/{number}", f"Public page {number}")
    done = crawler.cli(
        "crawl", members.site.url("/home"), "-c", crawler.folder, "--delay=0", *members.options
    )
    assert done.returncode == 1
    assert done.stdout.startswith("Incomplete: ")
    assert "/home redirects to a login page" in done.stdout.partition("\n")[0]
    assert len(members.site.log) < 15


def test_login_pages_are_marked_and_never_pass_for_the_page(crawler, members):
    members.refusal, members.lasts = "form", 3
    crawler.run(members.site.url(), *members.options, status=1)
    marks = [record for record in crawler.records("metadata") if "WARC-Interstitial" in record.headers]
    assert [(each.url, each.headers["WARC-Interstitial"]) for each in marks] == [
        (members.site.url("/m/3"), "login")
    ]


@pytest.mark.parametrize("menu", [LOGOUT, ""])
@pytest.mark.parametrize("refusal", ["redirect", "401", "form", "403"])
def test_pages_that_the_member_may_not_see_stop_nothing(crawler, members, menu, refusal):
    members.menu, members.refusal = menu, refusal
    members.list(8, links("/login", "/admin/first"))
    members.site.add("/m/7", "For members" + menu + links(*(f"/admin/{number}" for number in range(14))))
    assert crawler.run(members.site.url(), *members.options)["ending"] == "finished"
    assert held(crawler, members) == members.pages
    assert not any("WARC-Interstitial" in record.headers for record in crawler.records("metadata"))
    assert len(members.site.log) < 60


def test_the_check_can_be_turned_off(crawler, members):
    members.session = None
    members.list(3)
    assert (
        crawler.run(members.site.url(), *members.options, "--set", "fetch.check_login=false")["ending"]
        == "finished"
    )


def test_a_password_that_stops_working_is_noticed(crawler, site):
    passwords, served = ["old"], []

    def guarded(visit):
        if (
            visit.headers["Authorization"]
            != "Basic " + base64.b64encode(f":{passwords[-1]}".encode()).decode()
        ):
            return Reply(status=401, headers={"WWW-Authenticate": "Basic"})
        served.append(visit.path)
        if visit.path == "/3":
            passwords.append("new")
        return Reply(visit.path + links(*(f"/{number}" for number in range(8))))

    site.add("/robots.txt", status=404)
    site.fallback = guarded
    assert (
        "401"
        in crawler.run(site.url(), f"--set=hosts.{site.host}.fetch.password=old", status=1)["incomplete"][
            "cause"
        ]
    )
    crawler.run(site.url(), f"--set=hosts.{site.host}.fetch.password=new")
    assert served == ["/", *(f"/{number}" for number in range(8))]


def test_other_sites_go_on_and_a_dead_login_does_not_hold_the_job(crawler, members, make_site):
    other = make_site(host="127.0.0.2")
    other.add("/", links("/a"))
    members.lasts = 2
    command = (members.site.url(), other.url(), *members.options)
    assert [crawler.run(*command, status=1)["incomplete"]["is_resumable"] for _ in range(3)] == [
        True,
        True,
        False,
    ]
    assert "/a" in other.paths


def test_doubts_that_a_kill_left_open_are_fetched_again(crawler, members):
    released = threading.Event()
    members.refusal, members.lasts = "teaser", 3
    members.list(6)
    members.site.handle("/m/5", lambda visit: released.wait(60) and Reply("For members"))
    with crawler.start(members.site.url(), *members.options) as process:
        wait_until(lambda: "/m/5" in members.site.paths)
        process.kill()
    released.set()
    members.log_in("second-secret")
    crawler.run(members.site.url(), *members.options)
    assert held(crawler, members) == members.pages


def test_worker_processes_notice_it_too(crawler, members):
    members.lasts = 10
    stop_then_resume(crawler, members, "--workers", "1")


def test_an_application_that_draws_its_own_login_form_is_judged_in_the_browser(crawler, members, chromium):
    script = "fetch('/api' + location.pathname).then(r => r.text()).then(t => document.body.innerHTML = t)"
    for path in ("/a", "/b"):
        members.site.add(path, f"<body><script>{script}</script>")
    members.refusal, members.session = "form", None
    command = [members.site.url("/a"), members.site.url("/b"), "--browser", *members.options]
    assert "shows a login form" in crawler.run(*command, status=1)["incomplete"]["cause"]
    members.log_in("second-secret")
    crawler.run(*command)
    assert {"/api/a", "/api/b"} <= set(members.served)


def test_a_recrawl_never_takes_the_public_version_for_the_members(crawler, members):
    def page(visit):
        if visit.headers["If-None-Match"]:
            return Reply(status=304)
        return Reply("For members" if members.is_member(visit) else "For all", headers={"ETag": '"1"'})

    members.site.handle("/", page)
    seen = []
    for options in [(), members.options, ()]:
        crawler.run(members.site.url(), *options)
        seen.append(crawler.cli("get", members.site.url(), "-c", crawler.folder).stdout)
    assert seen == ["For all", "For members", "For all"]


def test_cookies_that_cannot_help_are_named(crawler, members, tmp_path):
    (tmp_path / "cookies.txt").write_text("# Netscape HTTP Cookie File\n")
    crawler.run(members.site.url(), *members.options, status=2)
    assert "holds no cookie" in crawler.stderr
    members.list(0)
    for line, warning in [
        ("a.test\tFALSE\t/\tFALSE\t0", "no cookie"),
        ("127.0.0.1\tFALSE\t/\tFALSE\t9", "only expired"),
    ]:
        (tmp_path / "cookies.txt").write_text(f"{line}\tsession\tx\n")
        crawler.run(members.site.url(), *members.options)
        assert warning in crawler.stderr
