"""The scope's view of guesses, sitemaps and the pages that they list."""

import pytest

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.scope import Scope

SEED = "http://a.test/docs/"


@pytest.mark.parametrize(
    ("kind", "hops", "via", "url", "accepted"),
    [
        ("folder", "EX", "a.test/app.js", "a.test/api/items", True),
        ("folder", "EX", "a.test/app.js", "cdn.test/chunk.js?v=1", True),
        ("folder", "EX", "a.test/app.js", "b.test/about", False),
        ("folder", "EX", "b.test/widget.js", "b.test/about", False),
        ("any", "EX", "a.test/app.js", "b.test/about", False),
        ("folder", "XR", "a.test/out", "b.test/", False),
        ("folder", "XX", "a.test/docs/a", "a.test/docs/b", False),
        ("folder", "PI", "a.test/robots.txt", "a.test/sitemap.xml", True),
        ("folder", "PII", "a.test/sitemap.xml", "a.test/more.xml", True),
        ("folder", "EPI", "cdn.test/robots.txt", "cdn.test/sitemap.xml", False),
        ("page", "PI", "a.test/robots.txt", "a.test/sitemap.xml", False),
        ("folder", "PIM", "a.test/sitemap.xml", "a.test/docs/a", True),
        ("folder", "PIM", "a.test/sitemap.xml", "a.test/blog/a", False),
    ],
)
def test_what_is_discovered_stays_within_bounds(kind, hops, via, url, accepted):
    scope = Scope(load_profile(None, [f"scope.kind={kind}"]), [SEED])
    assert scope.decide(Candidate(f"http://{url}", f"http://{via}", hops, SEED)).accepted == accepted
