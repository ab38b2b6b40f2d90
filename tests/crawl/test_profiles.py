import pickle
from pathlib import Path

import pytest

from heritrix_py.crawl.fetch.logins import access_for
from heritrix_py.crawl.profile import load_profile, profile_to_toml, shipped_profiles
from heritrix_py.crawl.profile.quantities import parse_duration, parse_size
from heritrix_py.crawl.profile.settings import ChangeSettings, TopicSettings
from heritrix_py.crawl.work.fetch_settings import fetch_settings
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import split

HOSTS = """
[fetch]
proxy = "http://me:proxy-secret@proxy.test:3128"
[hosts."*.example.org"]
politeness.min_delay = "5 s"
[hosts."Members.Example.org".fetch]
username = "reader"
password = "login-secret"
headers = { X-Token = "header-secret" }
[hosts."members.example.org:8443".politeness]
min_delay = 1
[hosts."bücher.test".robots]
policy = "classic"
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="mine.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def refusal(*arguments):
    with pytest.raises(BadInput) as caught:
        load_profile(*arguments)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_the_defaults_are_polite():
    profile = load_profile()
    assert (profile.politeness.min_delay, profile.politeness.connections) == (1, 1)
    assert profile.robots.policy == "standard"


def test_the_sections_that_serve_without_a_profile_have_its_defaults():
    assert (load_profile().topic, load_profile().changes) == (TopicSettings(), ChangeSettings())


@pytest.mark.parametrize("name", shipped_profiles())
def test_a_shipped_profile_survives_saving_and_pickling(name, saved):
    profile = load_profile(name)
    assert profile.description
    assert load_profile(saved(profile_to_toml(profile))) == profile == pickle.loads(pickle.dumps(profile))


def test_later_layers_win(saved):
    saved('extends = "news"\n[scope]\nmax_hops = 4\n[politeness]\nretries = 7', "base.toml")
    path = saved('extends = "base"\n[scope]\nmax_hops = 5\n[limits]\nmax_pages = 9')
    profile = load_profile(path, ["limits.max_pages=1,000", "limits.max_time = unlimited"])
    assert (profile.scope.kind, profile.scope.max_hops, profile.politeness.retries) == ("domain", 5, 7)
    assert (profile.limits.max_pages, profile.limits.max_time) == (1000, None)


def test_overrides_need_no_quotes_and_lists_add_up():
    profile = load_profile(
        None,
        [
            r"scope.exclude=[?&]sort=\w+",
            "scope.exclude=['a', 'b']",
            "operator.name=1234",
            "hosts.example.org.fetch.password=a=b",
            'hosts."example.org".fetch.headers.X-A=1',
            "hosts.example.org.fetch.headers.X-B=2",
        ],
    )
    assert profile.scope.exclude == (r"[?&]sort=\w+", "a", "b")
    assert profile.operator.name == "1234"
    fetch = profile.for_host("example.org").fetch
    assert (fetch.password, fetch.headers) == ("a=b", (("X-A", "1"), ("X-B", "2")))


def test_a_long_floor_lifts_the_ceiling():
    assert load_profile(None, ["politeness.min_delay=2 min"]).politeness.max_delay == 120


def test_the_most_specific_host_section_wins(saved):
    profile = load_profile(saved(HOSTS))
    hosts = ["example.org", "a.b.example.org", "members.example.org:81", "members.example.org:8443"]
    assert [profile.for_host(host).politeness.min_delay for host in hosts] == [5, 5, 5, 1]
    assert [profile.for_host(host).fetch.username for host in hosts] == ["", "", "reader", "reader"]
    assert profile.for_host("notexample.org") is profile
    assert profile.for_host("xn--bcher-kva.test").robots.policy == "classic"


@pytest.mark.parametrize(
    ("section", "reached"),
    [
        ("h.test", ["http://h.test", "https://h.test", "https://h.test:8443"]),
        ("http://h.test", ["http://h.test", "https://h.test", "https://h.test:8443"]),
        ("https://*.a.h.test", ["https://a.h.test"]),
        ("h.test:443", ["https://h.test"]),
        ("https://h.test/", ["https://h.test"]),
        ("h.test:80", ["http://h.test", "https://h.test", "https://h.test:8443"]),
        ("https://h.test:8443", ["https://h.test:8443"]),
    ],
)
def test_a_login_goes_only_to_the_port_that_its_section_names(saved, tmp_path, section, reached):
    others = "".join(f"[hosts.'h.test:{port}'.robots]\nagent = 'a'\n" for port in (80, 443))
    profile = load_profile(saved(others), [f"hosts.{section}.fetch.username=reader"])

    def has_login(origin):
        parts = split(origin + "/")
        return access_for(parts, fetch_settings(profile, parts.authority, frozenset(), tmp_path))

    origins = ["http://h.test", "https://h.test", "https://h.test:8443", "https://a.h.test"]
    assert list(filter(has_login, origins)) == reached


def test_the_usual_ports_name_the_section_of_their_host(saved):
    written = load_profile(
        None, ["hosts.h.test:80.politeness.min_delay=7", "hosts.h.test:443.robots.agent=a"]
    )
    for profile in (written, load_profile(saved(profile_to_toml(written)))):
        for own in map(profile.for_host, ["h.test", "h.test:8443"]):
            assert (own.politeness.min_delay, own.robots.agent) == (7, "a")


def test_a_later_value_for_a_host_replaces_one_for_its_https_side(saved):
    file = saved(
        "[hosts.'https://h.test']\npoliteness.min_delay = 1\nfetch = {username = 'u', password = 'old'}"
    )
    profile = load_profile(file, ["hosts.h.test.politeness.min_delay=30", "hosts.h.test.fetch.password=new"])
    secure = profile.for_host("h.test:443").fetch
    assert (profile.for_host("h.test").politeness.min_delay, secure.username, secure.password) == (
        30,
        "u",
        "new",
    )


def test_credentials_are_neither_saved_nor_shown(saved):
    profile = load_profile(saved(HOSTS))
    text = profile_to_toml(profile)
    assert "secret" not in text + repr(profile)
    assert load_profile(saved(text)).for_host("members.example.org:8443").politeness.min_delay == 1
    assert "secret" not in refusal(None, ["fetch.proxy=socks5://me:secret@h:1"])
    assert "secret" not in refusal(saved('[hosts."h".fetch]\npassword = secret'))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(saved, encoding, line_end):
    path = saved(f'[operator]{line_end}name = "Bibliothèque"{line_end}', encoding=encoding)
    assert load_profile(path).operator.name == "Bibliothèque"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[scope]\nmax_hop = 3", 'unknown key "scope.max_hop". Did you mean "scope.max_hops"?'),
        ("[scope]\nmax_pages = 3", 'Did you mean "limits.max_pages"?'),
        ("[polite]\nmin_delay = 3", 'Did you mean "politeness.min_delay"?'),
        ("[scope]\nextends = 'news'", "belongs at the top"),
        ("[scope]\nkind = 'site'", "one of folder, page"),
        ("[scope]\nmax_hops = true", "whole number"),
        ("[scope]\nexclude = ['*.pdf']", "regular expression"),
        ('[scope]\nexclude = ["\\.pdf"]', "single quotes"),
        ("[scope]\nkind = “host”", "curly quotes"),
        ("[scope]\nsurts = ['example.org']", "SURT"),
        ("[politeness]\nmin_delay = -1", "duration"),
        ("[politeness]\nmin_delay = nan", "duration"),
        ("[politeness]\nmin_delay = 2 s", "in quotes"),
        ("[politeness]\nconnections = 0", "from 1 to 64"),
        ('[operator]\ncontact = "a\\r\\nX: y"', "one line"),
        ("[warc]\nprefix = '../x'", "letters"),
        ("[fetch]\nca_file = 'absent.pem'", "a file that exists"),
        ("[fetch]\npassword = 'x'", "every site"),
        ("[hosts.example.org.politeness]\nmin_delay = 2", "name in quotes"),
        ("[hosts.'h'.warc]\nsync = false", "whole crawl"),
        ("[hosts.'h/path'.politeness]\nmin_delay = 2", "not a host"),
        ("\n", "empty"),
        ("format = 2\nnovelty = 1", "newer"),
        ("extends = 'mine.toml'", "circle"),
        ("extends = 'nwes'", 'Did you mean "news"?'),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("PK\x03\x04\0\0", "not plain text"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_refused_with_the_file_and_advice(saved, text, advice):
    message = refusal(saved(text))
    assert "mine.toml" in message
    assert advice in message


@pytest.mark.parametrize(
    ("text", "size"),
    [("500", 500), ("1.5GB", 15 * 10**8), ("1,5 gb", 15 * 10**8), ("1,500 kB", 1_500_000), ("2 MiB", 2**21)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "seconds"), [("2", 2), ("250ms", 0.25), ("0,5 s", 0.5), ("2h 30m", 9000), ("1 Day", 86400)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "1 2", "1h30", "0,500 s", "1.2.3", "-1", "9" * 400])
def test_unclear_quantities_are_not_guessed(text):
    assert parse_duration(text) is None
    assert parse_size(text) is None


def test_the_manual_lists_every_profile():
    manual = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` |" in manual for name in shipped_profiles())


def test_overrides_of_one_list_add_up_for_each_host():
    clicks = [
        "hosts.a.test.browser.click=.x",
        "hosts.b.test.browser.click=.y",
        "hosts.a.test.browser.click=.z",
    ]
    profile = load_profile(None, clicks)
    assert profile.for_host("a.test").browser.click == (".x", ".z")
    assert profile.for_host("b.test").browser.click == (".y",)
