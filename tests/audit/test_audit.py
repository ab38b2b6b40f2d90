"""`audit` on real crawls, on records that claim what is not so, and on other tools' archives."""

import json
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.audit.fetches import agent_token
from heritrix_py.audit.hosts import audit_hosts
from heritrix_py.audit.rulings import audit_capture
from heritrix_py.warc.spelling import warc_fields
from heritrix_py.warc.writer import new_record_id, pack_record
from tests.support.archives import Page, add_pages, build_collection, record
from tests.support.sites import Reply

pytestmark = pytest.mark.in_process

RULES = "User-agent: *\nDisallow: /private\nAllow: /private/open\n\nUser-agent: otherbot\nDisallow: /\n"
START = datetime(2026, 1, 1, tzinfo=UTC)


def fetched(url, at, cites=None, body="", head="200 OK", outcome=None, **about):
    """The response and metadata records that the crawler writes, `at` seconds into a crawl."""
    date, record_id = START + timedelta(seconds=at, microseconds=1), new_record_id()
    target = ("WARC-Target-URI", url)
    fields = [target, ("Content-Type", "application/http; msgtype=response")]
    fields += [("WARC-Robots-Outcome", outcome or ("parsed" if cites else "exempt"))]
    fields += [("WARC-Robots-Record-ID", cites[0].id)] if cites else []
    about = {"robotsPolicy": "standard", "robotsAgent": "heritrix-py", "politenessDelayMs": 0, **about}
    metadata = warc_fields((name, str(value)) for name, value in about.items())
    return [
        pack_record("response", record_id, date, fields, f"HTTP/1.1 {head}\r\n\r\n{body}".encode()),
        pack_record("metadata", new_record_id(), date, [target, ("WARC-Concurrent-To", record_id)], metadata),
    ]


@pytest.fixture
def audited(tmp_path):
    """Audit lists of records, one list a file. Gives the findings by URL, and the hosts by name."""

    def run(*files):
        collection = build_collection(tmp_path / "collection")
        for records in files:
            add_pages(collection, records)
        findings = []
        hosts = audit_hosts(CaptureIndex(collection), findings.append, lambda *_: None)
        return {found.capture.url: found for found in findings}, {host.host: host for host in hosts}

    return run


def test_a_real_crawl_passes_from_its_renamed_warcs_alone(cli, site, tmp_path):
    site.add("/robots.txt", status=301, headers={"Location": "/rules"})
    site.add("/rules", "User-agent: *\nCrawl-delay: 0.2\nDisallow: /a\nAllow: /a/open\n", "text/plain")
    site.add("/", '<a href="/a/open">a</a> <a href="/a/shut">b</a>')
    site.add("/a/open", "Open")
    assert cli("crawl", site.url(), "--delay", 0.05, "--no-offsite", "-c", tmp_path / "c").returncode == 0
    [warc] = (tmp_path / "c" / "warcs").iterdir()
    done = cli("audit", shutil.copy(warc, tmp_path / "renamed.warc.gz"), "--json")
    report = json.loads(done.stdout)
    verdicts = {found["url"]: (found["verdict"], found["line"]) for found in report["captures"]}
    assert (done.returncode, report["violations"]) == (0, 0)
    assert verdicts[site.url("/a/open")] == ("allowed", 4)
    assert verdicts[site.url("/rules")] == ("exempt", None)
    assert report["hosts"][0]["crawl_delay"] == 0.2
    assert report["hosts"][0]["shortest_gap"] >= 0.05
    assert "allowed    robots.txt line 4: Allow: /a/open" in cli("audit", "-c", tmp_path / "c").stdout

    captures = CaptureIndex(Collection.open(tmp_path / "c"))
    finding = audit_capture(captures, captures.nearest(site.url("/a/open")))
    assert finding.robots.url == site.url("/rules")
    assert finding.robots_text.split("\n")[finding.line - 1] == "Allow: /a/open"


def test_a_real_crawl_on_several_connections_passes(cli, site, tmp_path):
    site.add("/", "".join(f'<a href="/page?{n}">{n}</a>' for n in range(20)))
    site.handle("/page", lambda visit: time.sleep(0.15) or Reply(visit.path))
    cli("crawl", site.url(), "--delay", 0.04, "--connections", 4, "--no-offsite", "-c", tmp_path)
    done = cli("audit", "-c", tmp_path)
    assert done.returncode == 0, done.stdout
    assert "concurrent requests" in done.stdout


def test_a_forbidden_fetch_fails_with_its_line(cli, tmp_path):
    robots = fetched("http://a.test/robots.txt", 0, body=RULES)
    build_collection(tmp_path, robots + fetched("http://a.test/private/x", 1, robots))
    done = cli("audit", "-c", tmp_path, "--all")
    assert done.returncode == 1
    assert "forbidden http://a.test/private/x (robots.txt line 2: Disallow: /private)" in done.stdout


def test_the_recorded_agent_and_policy_decide(audited):
    robots = fetched("http://a.test/robots.txt", 0, body=RULES)
    found, _ = audited(
        robots
        + fetched("http://a.test/x", 1, robots, robotsAgent="otherbot")
        + fetched("http://a.test/private/open/1", 2, robots)
        + fetched("http://a.test/private/open/2", 3, robots, robotsPolicy="classic")
        + fetched("http://a.test/private/y", 4, robots, outcome="ignored", robotsPolicy="ignore")
    )
    verdicts = [(finding.verdict, finding.line) for finding in found.values()]
    assert verdicts == [("exempt", 0), ("forbidden", 6), ("allowed", 3), ("forbidden", 2), ("ignored", 2)]


def test_claims_that_do_not_hold_are_violations(audited):
    other = fetched("http://b.test/robots.txt", 0)
    secure = fetched("https://a.test/robots.txt", 0)
    failed = fetched("http://a.test/robots.txt", 0, head="503 Busy")
    late = fetched("http://a.test/robots.txt", 500)
    page = fetched("http://b.test/page", 1, other)
    claims = {
        "http://a.test/other-host": other,
        "http://a.test/other-scheme": secure,
        "http://a.test/unreachable": failed,
        "http://a.test/late": late,
        "http://a.test/missing": fetched("http://a.test/robots.txt", 0),
        "http://a.test/marked-exempt": None,
        "http://b.test/not-robots": page,
    }
    records = [each for url, cites in claims.items() for each in fetched(url, 2, cites)]
    found, _ = audited(other + secure + failed + late + page + records)
    assert {url for url, finding in found.items() if finding.is_violation} == set(claims)


def test_redirects_let_another_origin_govern(audited):
    hop = fetched("http://a.test/robots.txt", 0, head="301 Moved\r\nLocation: http://b.test/rules")
    rules = fetched("http://b.test/rules", 1, body=RULES, robotsFor="http://a.test")
    found, _ = audited(hop + rules + fetched("http://a.test/private/open", 2, rules))
    assert [finding.verdict for finding in found.values()] == ["exempt", "exempt", "allowed"]


@pytest.mark.parametrize(
    ("rules", "about", "too_soon"),
    [
        ("", {"politenessDelayMs": 1000}, 1),
        ("", {"politenessDelayMs": 100}, 0),
        ("", {"politenessDelayMs": 1000, "fetchTimeMs": 500}, 0),
        ("Crawl-delay: 2", {"fetchTimeMs": 500}, 1),
        ("Crawl-delay: 2", {"hopsFromSeed": "LE"}, 0),
        ("Crawl-delay: 2", {"robotsPolicy": "ignore"}, 0),
    ],
)
def test_a_gap_is_held_against_the_pause_that_was_due(audited, rules, about, too_soon):
    robots = fetched("http://a.test/robots.txt", 0, body=f"User-agent: *\n{rules}")
    pages = fetched("http://a.test/2", 10.1, robots, **about) + fetched(
        "http://a.test/1", 10, robots, **about
    )
    assert audited(robots + pages)[1]["a.test"].violations == too_soon


def test_separate_crawls_are_not_compared(audited):
    def crawl(at):
        robots = fetched("http://a.test/robots.txt", at, politenessDelayMs=1000)
        return robots + fetched("http://a.test/", at + 2, robots, politenessDelayMs=1000)

    host = audited(crawl(0), crawl(0.1))[1]["a.test"]
    assert (host.violations, host.pacing.shortest_gap) == (0, 2)


def test_other_tools_are_judged_by_the_nearest_earlier_robots_txt(audited):
    def page(path, second, agent="Wget/1.21"):
        url, timestamp = f"http://a.test{path}", f"202601010000{second:02}"
        request = f"GET {path} HTTP/1.1\r\nUser-Agent: {agent}\r\n\r\n".encode()
        return [record("request", url, request, timestamp), Page(url, "<p>Text", timestamp)]

    found, hosts = audited(
        [
            *page("/private/early", 0),
            Page("http://b.test/robots.txt", "User-agent: *\nCrawl-delay: 1\n" + RULES, "20250101"),
            Page("http://a.test/robots.txt", "", "20260101000001", status=301, headers={"Location": "/r"}),
            Page(
                "http://a.test/r", "User-agent: *\nCrawl-delay: 1\n" + RULES, "20260101000001", revisit=True
            ),
            *page("/private/x", 10),
            *page("/free", 10),
            *page("/named", 20, "Mozilla/5.0 (compatible; OtherBot/2.1)"),
            Page("http://a.test/robots.txt", "", "20260101000030", status=404),
            *page("/private/late", 40),
        ]
    )
    paths = ["/private/early", "/private/x", "/free", "/named", "/private/late"]
    verdicts = [found[f"http://a.test{path}"].verdict for path in paths]
    assert verdicts == ["unknown", "forbidden", "allowed", "forbidden", "allowed"]
    assert all(finding.inferred for finding in found.values())
    assert (hosts["a.test"].pacing.shortest_gap, hosts["a.test"].pacing.too_soon) == (0, 0)


def test_a_browser_has_no_name_in_robots_txt():
    assert agent_token("Mozilla/5.0 (X11; Linux x86_64) Chrome/120.0") == "*"
    assert agent_token("CCBot/2.0 (https://commoncrawl.org/faq/)") == "CCBot"


def test_a_damaged_file_does_not_pass(cli, tmp_path):
    robots = fetched("http://a.test/robots.txt", 0)
    build_collection(tmp_path, robots + fetched("http://a.test/", 1, robots))
    [warc] = (tmp_path / "warcs").iterdir()
    warc.write_bytes(warc.read_bytes()[:-30])
    done = cli("audit", warc)
    assert done.returncode == 1
    assert "not audited" in done.stdout


def test_heritrix_archives_are_audited_by_inference(cli, shared_data):
    done = cli("audit", shared_data / "archives" / "heritrix3-govuk-original.warc.gz")
    assert "Inferred" in done.stdout
    assert "forbidden  robots.txt line 46: Disallow: /user" in done.stdout
