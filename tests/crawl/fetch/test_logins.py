import hashlib
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from heritrix_py.crawl.fetch.logins import digest_authorization, parse_challenges
from heritrix_py.crawl.fetch.values import HostAccess, Request
from tests.support.sites import Reply

BASIC = "Basic bWU6c8OpY3JldA=="


def access(site, password="sécret", **options):
    return (HostAccess(f"{site.host}:{site.port}", "me", password, **options),)


def statuses(fetcher, url):
    """Fetch as the crawler does: again for as long as the fetcher asks."""
    results = [fetcher.fetch(Request(url))]
    while results[-1].send_again and len(results) < 9:
        results.append(fetcher.fetch(Request(url)))
    return [result.status for result in results]


def test_basic_waits_for_one_challenge(site, make_fetcher):
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Negotiate, Basic realm="a, Digest b"'})
    site.fallback = lambda visit: Reply() if visit.headers["Authorization"] == BASIC else challenge
    fetcher = make_fetcher(access=access(site))
    assert [statuses(fetcher, site.url(path)) for path in ("/a", "/b")] == [[401, 200], [200]]
    assert statuses(make_fetcher(access=access(site, "wrong")), site.url()) == [401, 401]


def test_digest_follows_changing_nonces_and_gives_up_on_a_wrong_password(site, make_fetcher):
    nonce = 0

    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    def answer(visit):
        nonlocal nonce
        given = parse_keqv_list(parse_http_list(visit.headers.get("Authorization", "")[7:]))
        counted = f"{nonce}:{given.get('nc')}:{given.get('cnonce')}:auth"
        nonce += 1
        if given.get("response") == md5(f"{md5('me:r:sécret')}:{counted}:{md5(f'GET:{visit.path}')}"):
            return Reply()
        offer = f'Basic realm="r", Digest realm="r", qop="auth", nonce="{nonce}", stale=true'
        return Reply(status=401, headers={"WWW-Authenticate": offer})

    site.fallback = answer
    fetcher = make_fetcher(access=access(site))
    assert [statuses(fetcher, site.url(path)) for path in ("/a;b?c", "/d")] == [[401, 200], [401, 200]]
    assert statuses(make_fetcher(access=access(site, "wrong")), site.url()) == [401, 401]


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_digest_gives_the_answers_of_rfc_7616(algorithm, response):
    nonce = "7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"
    offer = f'Digest realm="http-auth@example.org", qop="auth, auth-int", nonce="{nonce}"'
    [challenge] = parse_challenges([f"{offer}, algorithm={algorithm}"])
    challenge.answers = 1
    login = HostAccess("h", "Mufasa", "Circle of Life")
    client_nonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    assert response in digest_authorization(challenge, login, Request(""), "/dir/index.html", client_nonce)


def test_secrets_go_only_to_their_host_and_are_masked(site, make_site, make_fetcher):
    other = make_site()
    site.add("/", status=401, headers={"WWW-Authenticate": "Basic"})
    secrets = access(site, headers=(("X-Key", "k3y"),))
    fetcher = make_fetcher(access=secrets)
    assert fetcher.fetch(Request(site.url())).send_again
    result = fetcher.fetch(Request(site.url()))
    assert (site.log[1].headers["Authorization"], site.log[1].headers["X-Key"]) == (BASIC, "k3y")
    assert result.masked
    assert result.request.endswith(b"X-Key: [masked]\r\nAuthorization: [masked]\r\n\r\n")
    assert not any(secret in repr(fetcher.settings) for secret in ("k3y", "cret"))

    assert not fetcher.fetch(Request(other.url())).masked
    assert not {"Authorization", "X-Key"} & set(other.log[0].headers)

    unmasked = make_fetcher(access=secrets, mask_credentials=False).fetch(Request(site.url()))
    assert (b"k3y" in unmasked.request, unmasked.masked) == (True, False)


def test_netrc_and_proxy_variables_are_ignored(site, make_site, fetcher, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("http_proxy", make_site().origin)
    site.add("/", headers={"Set-Cookie": "a=1"})
    for _ in range(2):
        fetcher.fetch(Request(site.url()))
    assert [visit.headers["Authorization"] for visit in site.log] == [None, None]
