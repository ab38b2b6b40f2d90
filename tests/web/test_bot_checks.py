"""Which responses are bot checks, and which only resemble one."""

import pytest

from heritrix_py.web.bot_checks import bot_check
from heritrix_py.web.headers import Headers

MENU = "".join(f'<a href="/{n}">Section</a>' for n in range(12))


@pytest.mark.parametrize(
    ("status", "headers", "body", "name"),
    [
        (403, {"CF-Mitigated": "challenge"}, "", "a bot check (Cloudflare)"),
        (202, {"x-amzn-waf-action": "challenge"}, "", "a bot check (AWS WAF)"),
        (200, {}, '<script id="anubis_challenge">{}</script><p>Loading', "a bot check (Anubis)"),
        (200, {}, "<title>Just a moment...</title><script>go()</script>", "a bot check"),
        (200, {}, "<h1>Making sure you&#39;re not a bot!</h1>" + "word " * 100, "a bot check"),
        (503, {}, "<p>Checking your browser before accessing example.org.", "a bot check"),
        (200, {}, "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.", "a bot check"),
        (200, {}, '<form><div class="h-captcha"></div><input type=submit></form>', "a bot check"),
    ],
)
def test_a_bot_check_is_named(status, headers, body, name):
    assert bot_check(status, Headers(list(headers.items())), body.encode()) == name


@pytest.mark.parametrize(
    "body",
    [
        "<title>Just a moment...</title>" + MENU,
        "<h1>Verify you are human</h1>" + "An essay on such checks. " * 40,
        "<title>Just a moment in history</title>A photograph.",
        '<form><input name="email"><div class="g-recaptcha"></div></form>',
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
        '<p>Welcome<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
        '<p>Welcome<script>label = "verify you are human"</script>',
        "<" * 400_000,
    ],
    ids=lambda body: body[:30],
)
def test_a_real_page_is_not(body):
    assert bot_check(200, Headers([]), body.encode()) == ""
