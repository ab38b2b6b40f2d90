"""`Referer` is what a browser would send."""

import pytest

from heritrix_py.web.referrers import referrer_for

PAGES = {
    "default": ("", {}),
    "header": ("", {"Referrer-Policy": "no-referrer, same-origin, unknown"}),
    "unsafe": ("", {"Referrer-Policy": "unsafe-url"}),
    "meta": ('<meta name="referrer" content="origin">', {"Referrer-Policy": "no-referrer"}),
    "old": ('<meta name="Referrer" content="NEVER">', {}),
}


def referrers(*sites):
    visits = [visit for site in sites for visit in site.log if ".png" in visit.path]
    for site in sites:
        site.log.clear()
    return {visit.path: visit.headers["Referer"] for visit in visits}


def test_images_get_the_referrer_that_chromium_sends(crawler, site, make_site, browser):
    other = make_site(host="127.0.0.2")
    for name, (meta, headers) in PAGES.items():
        images = [f"/{name}.png", other.url(f"/{name}-far.png"), f"/{name}/moved"]
        markup = "".join(f'<img src="{source}">' for source in images)
        markup += f'<img referrerpolicy="no-referrer-when-downgrade" src="{other.url(f"/{name}-own.png")}">'
        site.add(f"/{name}", f'{meta}{markup}<link rel="stylesheet" href="/{name}.css">', headers=headers)
        site.add(f"/{name}/moved", status=302, headers={"Location": other.url(f"/{name}-moved.png")})
        site.add(f"/{name}.css", f"body {{ background: url(/{name}-style.png) }}", "text/css")
    seeds = [site.url(f"/{name}?private=1") for name in PAGES]
    with browser.new_context() as context:
        for seed in seeds:
            context.new_page().goto(seed, wait_until="networkidle")
    expected = referrers(site, other)
    crawler.run(*seeds, "--set", "fetch.allow_private_addresses=true")
    assert referrers(site, other) == expected
    assert (len(expected), expected["/default.png"], expected["/default-far.png"]) == (
        25,
        seeds[0],
        site.url(),
    )


def test_links_have_a_referrer_unless_they_or_the_operator_say_otherwise(crawler, site):
    site.add("/", '<a href="/a.png">a</a> <a rel="noopener noreferrer" href="/b.png">b</a>')
    crawler.run(site.url())
    assert site.log[1].headers["Referer"] is None
    assert referrers(site) == {"/a.png": site.url(), "/b.png": None}
    crawler.run(site.url(), "--set", f"hosts.{site.host}.fetch.headers.Referer=https://mine.test/")
    assert set(referrers(site).values()) == {"https://mine.test/"}


@pytest.mark.parametrize(
    ("url", "page", "policy", "expected"),
    [
        ("http://a.test/i", "https://a.test/p", "", ""),
        ("http://a.test/i", "https://a.test/p", "origin", "https://a.test/"),
        ("https://a.test/i", "http://a.test/p", "", "http://a.test/"),
        ("https://a.test.b.test/i", "https://a.test/p", "", "https://a.test/"),
        ("https://a.test/i", "https://me:secret@a.test/p@q", "", "https://a.test/p@q"),
        ("https://a.test/i", "https://a.test/" + "p" * 5000, "", "https://a.test/"),
    ],
    ids=range(6),
)
def test_a_referrer_reveals_no_more_than_its_policy_allows(url, page, policy, expected):
    assert referrer_for(url, page, policy) == expected
