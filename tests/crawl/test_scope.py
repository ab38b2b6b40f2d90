import pytest

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.scope import Decision, Scope
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.web.timestamps import now

SEED = "http://example.org/docs/index.html"
YEAR = now().year


def scope_of(*settings, seeds=(SEED,), redirects=()):
    return Scope(load_profile(None, [f"scope.{setting}" for setting in settings]), seeds, redirects)


def decide(scope, url, hops="L", via=SEED):
    return scope.decide(Candidate(url, via, hops, SEED))


def accepted(scope, *urls):
    return [decide(scope, url).accepted for url in urls]


@pytest.mark.parametrize(
    ("url", "hops", "rule"),
    [
        (SEED, "", "seed"),
        ("https://www.example.org/docs/a/b", "L", "folder"),
        ("http://example.org/docs", "L", "folder"),
        ("http://example.org/%64ocs/a", "L", "folder"),
        ("http://cdn.test/a.woff", "LEE", "requisite"),
        ("http://cdn.test/a.png", "LER", "requisite"),
        ("http://example.org/files/a.PDF?v=2", "L", "linked-document"),
        ("http://files.example.org/a.docx", "L", "linked-document"),
        ("http://example.org/moved", "LR", "redirect"),
        ("http://example.org/sitemap.xml", "PI", "inferred"),
        ("http://cdn.test/robots.txt", "LEP", "prerequisite"),
    ],
)
def test_what_the_default_scope_accepts(url, hops, rule):
    assert decide(scope_of(), url, hops) == Decision(True, rule)


@pytest.mark.parametrize(
    ("url", "hops", "via"),
    [
        ("http://example.org/docs-old/a", "L", SEED),
        ("http://example.org:81/docs/a", "L", SEED),
        ("http://example.org@other.test/docs/", "L", SEED),
        ("http://other.test/a.pdf", "L", SEED),
        ("http://other.test/a.pdf", "LRL", "http://other.test/"),
        ("http://cdn.test/b.js", "EXX", "http://cdn.test/a.js"),
        ("http://cdn.test/sitemap.xml", "EPI", "http://cdn.test/robots.txt"),
    ],
)
def test_what_the_default_scope_leaves_out(url, hops, via):
    assert decide(scope_of(), url, hops, via) == Decision(False, "out-of-scope")


@pytest.mark.parametrize(
    ("kind", "reach"), [("page", 1), ("prefix", 2), ("folder", 3), ("host", 4), ("domain", 5), ("any", 6)]
)
def test_each_kind_reaches_further(kind, reach):
    seed = "http://www.a.co.uk/x/y"
    urls = [seed, seed + "/", "http://a.co.uk/x/z", "http://a.co.uk/", "http://b.a.co.uk/", "http://b.co.uk/"]
    assert accepted(scope_of(f"kind={kind}", seeds=[seed]), *urls) == [True] * reach + [False] * (6 - reach)


@pytest.mark.parametrize(
    ("seed", "stranger"),
    [
        ("http://me.github.io/", "http://you.github.io/"),
        ("http://www.gov.uk/", "http://ons.gov.uk/"),
        ("http://127.0.0.1/", "http://128.0.0.1/"),
    ],
)
def test_a_domain_has_one_owner(seed, stranger):
    assert accepted(scope_of("kind=domain", seeds=[seed]), seed + "a", stranger) == [True, False]


def test_surt_prefixes():
    scope = scope_of("surts=+http://(test,a,", "surts=http://(test,b,www,)/x/", "surts=test,c:81)/")
    assert all(accepted(scope, "https://x.a.test/", "http://www.b.test/x/1", "http://c.test:81/"))
    assert not any(accepted(scope, "http://aa.test/", "http://b.test/y", "http://c.test/"))


def test_the_last_opinion_wins():
    scope = scope_of("include=/blog/", "exclude=print", "max_hops=2")
    assert decide(scope, "http://example.org/blog/") == Decision(True, "include:/blog/")
    assert decide(scope, "http://example.org/blog/print") == Decision(False, "exclude:print")
    assert decide(scope, "http://example.org/blog/", "LLL") == Decision(False, "max-hops")
    assert decide(scope, "http://example.org/a.png", "LRLEE").accepted
    assert decide(scope, "http://example.org/docs/a", "L" + "R" * 11) == Decision(False, "max-redirects")


@pytest.mark.parametrize("hops", ["L", "E", "R", "PR"])
def test_no_offsite_has_the_last_word(hops):
    scope = scope_of("offsite=false", "include=.", "kind=any")
    assert decide(scope, "http://cdn.example.org/", hops) == Decision(False, "no-offsite")
    assert decide(scope, "https://www.example.org/", hops).accepted


@pytest.mark.parametrize(
    ("seed", "target", "inside", "outside"),
    [
        ("http://h.test/", "https://www.h.test/", "https://www.h.test/a", "http://b.h.test/"),
        ("http://h.test:81/", "https://h.test:444/", "https://h.test:444/a", "http://h.test:82/"),
        ("http://h.test/", "http://en.h.test/", "http://en.h.test/a", "http://fr.h.test/"),
        ("http://h.test/old/", "http://h.test/new/", "http://h.test/new/a", "http://h.test/a"),
        ("http://h.test/docs", "http://h.test/docs/", "http://h.test/docs/a", "http://h.test/a"),
    ],
)
def test_the_scope_follows_a_seed_within_its_domain(seed, target, inside, outside):
    scope = scope_of(seeds=[seed])
    assert scope.follow_redirect(seed, target) is None
    for built in (scope, scope_of(seeds=[seed], redirects=scope.redirects)):
        assert accepted(built, inside, outside) == [True, False]


@pytest.mark.parametrize("target", ["http://social.test/name", "http://example.org/login"])
def test_a_seed_that_leads_elsewhere_gives_one_page_and_a_warning(target):
    scope = scope_of()
    assert target in scope.follow_redirect(SEED, target)
    assert decide(scope, target, "R").accepted
    assert not decide(scope, target + "2", "RL", target).accepted


def test_one_seed_narrowing_leaves_the_others_alone():
    scope = scope_of(seeds=["http://h.test/", "http://h.test/docs"])
    scope.follow_redirect("http://h.test/docs", "http://h.test/docs/")
    assert accepted(scope, "http://h.test/a") == [True]


def walk(target_at):
    """Follow a chain of links, and give the step at which a rule cuts it."""
    scope, page = scope_of("kind=host"), Candidate.from_seed(SEED)
    for step in range(1, 601):
        page = page.child("http://example.org" + target_at(step), "L")
        if not (decision := scope.decide(page)).accepted:
            return step, decision.rule
    return None


@pytest.mark.parametrize(
    ("target_at", "rule", "by_step"),
    [
        (lambda n: "/a" * n, "trap-looping-path", 6),
        (lambda n: "/a/b" * n + "/", "trap-looping-path", 4),
        (lambda n: "/a" + "/" * n, "trap-looping-path", 6),
        (lambda n: "".join(f"/{i}" for i in range(n)), "trap-looping-path", 31),
        (lambda n: "/?" + "&x=1" * n, "trap-growing-query", 9),
        (lambda n: "/login?next=%" + "25" * n + "2F", "trap-growing-query", 3),
        (lambda n: "/" + "x" * 100 * n, "trap-long-url", 80),
        (lambda n: f"/x/{YEAR + n // 12}/{n % 12 + 1:02}/", "trap-calendar", 36),
        (lambda n: f"/x?m={n % 12 + 1}&year={YEAR + n // 12}", "trap-calendar", 36),
        (lambda n: f"/events/{YEAR - n // 12}-{12 - n % 12:02}", "trap-calendar", 121),
        (lambda n: f"/calendar?offset={-n}", "trap-calendar", 121),
    ],
)
def test_traps_are_cut(target_at, rule, by_step):
    step, name = walk(target_at)
    assert name == rule
    assert step <= by_step


@pytest.mark.parametrize(
    "target_at",
    [
        lambda n: f"/blog/page/{n}/",
        lambda n: f"/calendar/list?page={n}",
        lambda n: f"/comic/{2000 + n // 300}/{n % 12 + 1}/{n % 28 + 1}",
        lambda n: f"/gazette/{1900 - n // 12}-{n % 12 + 1:02}",
        lambda n: f"/item/{3000 + n}/1",
        lambda n: f"/tiles/0/0/0/0/0/0/{n}.png",
        lambda n: f"/org/apache/maven/maven/maven/{n}/",
    ],
)
def test_long_ordinary_chains_are_not(target_at):
    assert walk(target_at) is None


@pytest.mark.parametrize(
    ("target", "normal"),
    [
        ("/a?PHPSESSID=1f", "/a"),
        ("/a;jsessionid=1F.node?b=1", "/a?b=1"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?z=1&utm_source=x&b=%7e&sid=" + "f" * 32, "/a?z=1&b=%7e"),
        *((same, same) for same in ("/A/", "/p?", "/p?&", "/a?sid=12&sessionid=7", "/a?q=utm_x", "/a_(b)/")),
    ],
)
def test_normalising_removes_only_sessions_and_tracking(target, normal):
    assert scope_of().normalise("http://h" + target) == "http://h" + normal


def test_normalising_can_be_switched_off():
    url = "http://h/a;jsessionid=1?utm_source=x&PHPSESSID=2"
    assert scope_of("strip_sessions=false", "strip_parameters=[]").normalise(url) == url


def test_a_rule_of_ones_own(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "def choose(c):\n    return {'yes': True, 'no': False, 'a': None}[c.url.split('/')[-1]]\n"
    )
    scope = scope_of(f"rules={path}:choose")
    assert decide(scope, "http://other.test/yes") == Decision(True, "custom:choose")
    assert decide(scope, "http://example.org/docs/no") == Decision(False, "custom:choose")
    assert decide(scope, "http://example.org/docs/a") == Decision(True, "folder")
    with pytest.raises(HeritrixError, match="failed on http://h/b with KeyError"):
        decide(scope, "http://h/b")
    with pytest.raises(BadInput, match='no function "absent"'):
        scope_of(f"rules={path}:absent")
