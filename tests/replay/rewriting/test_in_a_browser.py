"""What Chromium fetches for a live page is what the crawler finds, and what the rewritten page fetches."""

import pytest

from heritrix_py.extract.links import find_links
from replay.rewriting import PathMapping, rewrite_html

PAGE = r"""<!DOCTYPE html><title>表 <img src=/in-title></title><base href="/base/">
<meta http-equiv=Content-Security-Policy content="script-src 'self'">
<link rel=stylesheet href="/sheet?a=1&copy=2"><link rel=icon href="data:,">
<style>@import "/imported"; p::after { content: "表"; background: \75rl(/escaped\(1\)) }</style>
<script type=importmap>{"imports": {"library": "\/module"}}</script>
<script><!--<script></script><img src=/in-script>--></script>
<p style="background: url(&quot;/it's&quot;)">表<img src=relative><img src=../../climbing>
<img src="/表?q=表"><img srcset="/f(1,1)/a.jpg 1x"><img src=/first src=/second>
<svg><title/><image xlink:href="/svg"/></svg><video poster=" /poster "></video>
<iframe srcdoc="<img src='/framed?a&amp;amp;b'><p style='background:url(/framed\ css)'>x"></iframe>
"""


def requests_of(browser, site, path):
    before = len(site.paths)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(site.url(path), wait_until="networkidle")
        assert page.evaluate("document.compatMode") == "CSS1Compat"
        assert page.title().startswith("表")
    return set(site.paths[before:]) - {path}


@pytest.mark.parametrize(("label", "codec"), [("utf-16le", "utf-16-le"), ("shift_jis", "cp932")])
def test_live_and_rewritten_pages_fetch_the_same_urls(browser, site, label, codec):
    body, url, content_type = PAGE.encode(codec), site.url("/page"), f"text/html; charset={label}"
    archive = f"/web/2020mp_/{site.url('')}"
    site.add("/page", body, content_type)
    site.add(
        f"{archive}/page",
        rewrite_html(body, url, label, PathMapping("/web", "2020"), b"<meta>"),
        content_type,
    )

    live = requests_of(browser, site, "/page")

    found = {link.url for link in find_links(url, body, "text/html", label).links}
    assert found == {site.url(path) for path in [*live, "/base/", "/module"]}
    assert requests_of(browser, site, f"{archive}/page") == {archive + path for path in live}
