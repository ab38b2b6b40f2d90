"""A crawl with a login never requests what logs out or acts on the account."""

import json

from tests.crawl.engine.crawling import in_turn, links
from tests.support.sites import Reply

HARMFUL = """
<a href="/logout">Log out</a> <a href="/post/1/delete">x</a> <a href="/bye">Se déconnecter</a>
<a href="/w/7" data-method="delete">x</a> <a href="/go?_wpnonce=1a2b">x</a> <a href="/onward">x</a>
<img src="/session/destroy"> <script src="/app.js"></script> <a href="/hidden">x</a>
<a href="/k?i=1">Remove</a>
"""
RULES = {
    **dict.fromkeys(["/logout", "/bye", "/session/destroy", "/users/sign_out"], "logout"),
    **dict.fromkeys(
        ["/post/1/delete", "/w/7", "/go?_wpnonce=1a2b", "/k?i=1", "/api/remove.php?id=3"], "account-action"
    ),
}


def harm(members):
    site = members.site
    members.list(5, HARMFUL + links("/how-to-delete-files") + '<img src="/icons/logout/24.png">')
    site.add("/onward", status=302, headers={"Location": "/users/sign_out"})
    site.add("/app.js", 'go("/api/remove.php?id=3"); go("/bye"); go("/w/7")', "text/javascript")
    site.add("/hidden", links("/bye", "/k?i=1"))


def test_harmful_links_are_left_out_with_their_rule(crawler, members):
    harm(members)
    site = members.site
    crawler.run(site.url(), *members.options)
    assert not RULES.keys() & set(site.paths)
    assert {*members.pages, "/how-to-delete-files", "/icons/logout/24.png"} <= set(members.served)
    logged = {line[3]: line[-1] for line in crawler.log() if line[1] == "-5000"}
    assert {path: logged[site.url(path)] for path in RULES} == {
        p: f"rule={rule}" for p, rule in RULES.items()
    }
    explanation = crawler.cli("explain", site.url("/bye"), "-c", crawler.folder).stdout
    assert "logs out" in explanation
    assert "scope.allow_actions" in explanation


def test_without_a_login_they_are_ordinary_links(crawler, members):
    harm(members)
    crawler.run(members.site.url(), "--set", f"hosts.{members.site.host}.fetch.headers.Accept-Language=fr")
    assert RULES.keys() <= set(members.site.paths)


def test_a_key_is_a_login_and_the_operator_can_allow_a_url(crawler, site):
    site.add("/", links("/logout", "/tools/delete", "/post/1/delete", "/post/2/delete"))
    key = ["--set", f"hosts.{site.host}.fetch.headers.X-Api-Key=k", "--set", "scope.allow_actions=/tools/"]
    crawler.run(site.url(), site.url("/post/2/delete"), *key)
    assert {path for path in site.paths if "delete" in path or "out" in path} == {
        "/tools/delete",
        "/post/2/delete",
    }


def test_a_later_page_can_withdraw_a_link_but_a_method_hides_no_page(crawler, members):
    members.list(0, links("/list", "/x?i=1") + '<a href="/w/7" data-method="delete">x</a>')
    members.site.add("/list", '<a href="/x?i=1">Delete post</a> <a href="/w/7">Show</a>')
    crawler.run(members.site.url(), *members.options)
    assert members.served == ["/w/7"]


def test_a_patch_with_a_login_does_not_try_the_actions_that_were_refused(crawler, members):
    members.refusal = "401"
    members.list(2, links("/post/1/delete"))
    crawler.run(members.site.url(), "--job", "j")
    crawler.run("--job", "j", "--patch", *members.options)
    assert set(members.served) == set(members.pages)


def test_a_run_is_not_continued_without_its_cookies(crawler, members):
    crawler.run(members.site.url(), *members.options, "--set", "limits.min_free_space=900 TB", status=1)
    crawler.run(members.site.url(), status=2)
    assert "fetch.cookies_file" in crawler.stderr


def test_a_cookie_loop_does_not_return_to_a_url_that_is_now_excluded(crawler, site):
    def exclude_and_return(visit):
        order = ["control", "exclude", "/page", "-c", crawler.folder]
        assert crawler.cli(*order).returncode == 0
        return Reply(status=302, headers={"Location": "/page", "Set-Cookie": "a=1"})

    site.add("/", links("/page"))
    site.handle("/page", in_turn(Reply(status=302, headers={"Location": "/set"}), Reply("page")))
    site.handle("/set", exclude_and_return)
    with crawler.start(site.url()) as process:
        assert process.wait(60) == 0
    assert (site.paths.count("/page"), site.paths.count("/set")) == (1, 1)


def test_a_browser_neither_clicks_nor_sends_them(crawler, members, chromium, tmp_path):
    site = members.site
    script = """
        const post = (url, body) => fetch(url, {method: "POST", body});
        fetch("/api/thing/1", {method: "DELETE"}); fetch("/api/logout"); post("/post/2/delete");
        post("/graphql", '{"query": "mutation { like }"}'); post("/graphql", '{"query": "{ me }"}');
        post("/ajax", new URLSearchParams({action: "delete_post"})); fetch("/more?_wpnonce=1");
        document.body.insertAdjacentHTML("beforeend", '<a href="/b' + 'ye">Sign out</a>');
    """
    buttons = "<button onclick='post(`/leave`)'>Log out</button><button onclick='post(`/next`)'>More</button>"
    members.list(0, f"<body>{buttons}<script>{script}</script>")
    cookie = {"name": "session", "value": members.session, "domain": site.host, "path": "/", "expires": -1}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    settings = [
        f"browser.login_state={tmp_path / 'state.json'}",
        "browser.click=button",
        "discovery.scripts=false",
    ]
    crawler.run(site.url(), "--browser", "--no-offsite", *(f"--set={each}" for each in settings))
    asked = {
        (visit.path, visit.body)
        for visit in site.log
        if visit.path not in ("/", "/robots.txt", "/favicon.ico")
    }
    assert asked == {("/graphql", b'{"query": "{ me }"}'), ("/more?_wpnonce=1", b""), ("/next", b"")}
