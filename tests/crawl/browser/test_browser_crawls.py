"""A browser's requests obey the crawl's rules, and a page that misbehaves costs only itself."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.in_process import run_program
from tests.support.sites import Reply

pytestmark = pytest.mark.usefixtures("chromium")


@pytest.fixture
def collection(tmp_path):
    return tmp_path / "collection"


@pytest.fixture
def crawl(cli, site, collection):
    """Crawl the site with a browser, check that the result is sound, and return the log."""

    def run(*options):
        done = cli("crawl", site.url(), "-c", collection, "--browser", "--delay", 0, *options)
        assert done.returncode == 0, done.stderr
        audit = run_program("audit", "-c", collection)
        assert audit.returncode == 0, audit.stdout
        return next(collection.glob("crawls/*/*/crawl.log")).read_text()

    return run


@pytest.fixture
def found(collection):
    def search(words):
        run_program("index", "-c", collection)
        return [
            hit["url"]
            for hit in json.loads(run_program("search", words, "-c", collection, "--json").stdout)["hits"]
        ]

    return search


def writes(word):
    """A script whose text does not hold the word that it shows."""
    return f"<p></p><script>document.body.append([...'{word[::-1]}'].reverse().join(''))</script>"


def reach_for(other, site, udp_port):
    """Fill a site with a page that tries every way to another one."""
    site.add("/hop", status=302, headers={"Location": other.url("/redirected")})
    site.add("/worker.js", f"fetch('{other.url('/from-worker')}'); fetch('/worker-ran')", "text/javascript")
    site.add(
        "/",
        f"""<link rel=preconnect href={other.origin}><link rel=prefetch href={other.url("/prefetch")}>
        <img src={other.url("/image")}><iframe src={other.url("/frame")}></iframe><script>
        fetch("/hop"); fetch("{other.url("/post")}", {{method: "POST", body: "a"}});
        navigator.sendBeacon("{other.url("/beacon")}", "b");
        new Worker("/worker.js"); new SharedWorker("/worker.js");
        new WebSocket("ws://{other.host}:{other.port}/socket"); new EventSource("{other.url("/events")}");
        window.open("{other.url("/popup")}");
        const Peer = window.RTCPeerConnection ?? frames[0].RTCPeerConnection;
        const peer = new Peer({{iceServers: [{{urls: "stun:{other.host}:{udp_port}"}}]}});
        peer.createDataChannel("c"); peer.setLocalDescription();
        </script>""",
    )


@pytest.mark.parametrize("by_robots", [False, True])
def test_nothing_reaches_a_server_that_is_ruled_out(crawl, site, make_site, by_robots):
    other = make_site(host="127.0.0.2")
    other.add("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((other.host, 0))
        udp.setblocking(False)
        reach_for(other, site, udp.getsockname()[1])
        log = crawl("--set=fetch.allow_private_addresses=true" if by_robots else "--no-offsite")
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert other.paths == (["/robots.txt"] if by_robots else [])
    assert "/worker-ran" in site.paths
    for path in ("/image", "/frame", "/redirected", "/from-worker", "/post", "/beacon"):
        assert f"{'-9998' if by_robots else '-5000'}          - {other.url(path)} " in log


def test_a_frame_on_another_site_is_captured_after_its_robots_txt(crawl, site, make_site):
    other = make_site(host="127.0.0.2")
    other.add("/frame", "<script>fetch('/in' + 'side', {method: 'POST', body: 'sent'})</script>")
    site.add("/", f"<iframe src={other.url('/frame')}></iframe>")
    log = crawl("--set=fetch.allow_private_addresses=true", "--set=politeness.total_connections=1")
    assert other.paths[:3] == ["/robots.txt", "/frame", "/inside"]
    assert other.log[2].body == b"sent"
    assert "method=POST" in log


def test_pages_that_hang_or_open_dialogs_cost_only_themselves(crawl, found, site):
    site.add("/", "<a href=hangs></a><a href=asks></a><a href=last></a>")
    site.add("/hangs", "<p>stored anyway<script>while (true);</script>")
    site.add("/asks", "<script>alert(1); confirm(2); onbeforeunload = () => 3</script>" + writes("heron"))
    site.add("/last", writes("ibis"))
    assert crawl("--no-offsite", "--set=browser.timeout=8").count("browser.timeout") == 1
    assert sorted(found("heron OR ibis OR anyway")) == [site.url(p) for p in ("/asks", "/hangs", "/last")]


def test_a_crashed_tab_costs_only_its_page(crawl, found, site):
    def end_the_tabs(visit):
        crawler = next(each for each in psutil.Process().children() if "--browser" in each.cmdline())
        for process in crawler.children(recursive=True):
            if "--type=renderer" in " ".join(process.cmdline()):
                process.kill()
        return Reply("")

    site.add("/", "<a href=last></a><script>fetch('/crash', {method: 'POST'})</script>")
    site.handle("/crash", end_the_tabs)
    site.add("/last", writes("jackdaw"))
    assert "crashed" in crawl("--no-offsite", "--set=discovery.scripts=false")
    assert found("jackdaw") == [site.url("/last")]


def test_only_the_named_form_is_submitted_and_a_login_state_is_used(crawl, found, site, tmp_path):
    def listing(visit):
        assert visit.headers["Cookie"] == "member=secret"
        page = int(visit.body.partition(b"=")[2] or 0)
        more = f"<form method=post><input type=hidden name=p value={page + 1}><button id=next>Next</button>"
        return Reply(
            f"<p>{['kite', 'linnet', 'merlin'][page]}</p><form method=post action=order></form>"
            "<a href=#/mine>Mine</a><script>onhashchange = () => document.body.append(localStorage.bird);"
            + ("</script>" if page else "onload = () => document.forms[0].submit()</script>")
            + (more if page < 2 else "")
        )

    site.handle("/", listing)
    cookie = {"name": "member", "value": "secret", "domain": site.host, "path": "/", "expires": -1}
    origin = {"origin": site.origin, "localStorage": [{"name": "bird", "value": "nuthatch"}]}
    state = tmp_path / "state.json"
    state.write_text(json.dumps({"cookies": [cookie], "origins": [origin]}))
    crawl("--no-offsite", "--set=browser.submit=#next", f"--set=browser.login_state={state}")
    assert [(v.path, v.body) for v in site.log if v.method == "POST"] == [("/", b"p=1"), ("/", b"p=2")]
    assert found("kite merlin nuthatch") == [site.url()]


@pytest.mark.parametrize("by_ctrl_c", [False, True])
def test_a_crawl_stopped_in_the_middle_of_a_page_resumes(crawl, found, site, collection, by_ctrl_c):
    if by_ctrl_c and sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    reached = threading.Event()
    site.add("/", "<script src=first.js></script>" + writes("osprey"))
    site.add("/first.js", "fetch('/mark', {method: 'POST'})", "text/javascript")
    site.handle("/mark", lambda visit: reached.set() or Reply(""))
    options = ["crawl", site.url(), "-c", collection, "--browser", "--no-offsite", "--delay", "0"]
    # The page does not count as loaded before it is stopped.
    options.append("--set=browser.settle=60")
    with subprocess.Popen([sys.executable, "-m", "heritrix_py", *options]) as process:
        was_reached = reached.wait(60)
        browsers = psutil.Process(process.pid).children(recursive=True)
        if by_ctrl_c:
            # A terminal signals its whole process group, which includes Playwright's driver.
            for each in (*psutil.Process(process.pid).children(), process):
                each.send_signal(signal.SIGINT)
        else:
            process.kill()
    assert was_reached
    assert process.returncode == 130 or not by_ctrl_c
    crawl("--no-offsite")
    assert site.paths.count("/first.js") == 1
    assert found("osprey") == [site.url()]
    give_up = time.monotonic() + 20
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in browsers):
        assert time.monotonic() < give_up, "the killed crawl left its browser running"
        time.sleep(0.1)


def test_a_harvest_saves_a_document_that_only_a_script_links_to(cli, site, collection, tmp_path):
    site.add("/", "<body><script>document.write('<a hr' + 'ef=/a.p' + 'df>Annual report</a>')</script>")
    site.add("/a.pdf", b"%PDF-1.4\n%%EOF\n", "application/pdf")
    options = ["--browser", "--no-offsite", "--delay", 0, "--keep-text", "Annual", "-o", tmp_path / "out"]
    done = cli("harvest", site.url(), "-c", collection, *options)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in (tmp_path / "out").rglob("*.pdf")] == ["a.pdf"]
    assert "Annual report" in (tmp_path / "out" / "manifest.jsonl").read_text("utf-8")


@pytest.mark.parametrize(
    ("setting", "advice"),
    [("chromium=no-such-browser", "playwright install chromium"), ("submit=a[", "not a valid selector")],
)
def test_an_unusable_setting_is_refused_before_any_request(cli, site, collection, setting, advice):
    done = cli("crawl", site.url(), "-c", collection, "--browser", f"--set=browser.{setting}")
    assert (done.returncode, site.paths) == (2, [])
    assert advice in done.stderr


def test_the_browser_loads_no_pages_of_its_own_and_keeps_what_playwright_switches_off(crawl, site):
    tabs = []

    def note_the_tabs(visit):
        crawler = next(each for each in psutil.Process().children() if "--browser" in each.cmdline())
        for process in crawler.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "--type=renderer" in (line := " ".join(process.cmdline())):
                    tabs.append(line)
        return Reply("")

    site.add("/", "<script>fetch('/look', {method: 'POST'})</script>")
    site.handle("/look", note_the_tabs)
    crawl("--no-offsite", "--set=discovery.scripts=false")
    assert tabs and not [line for line in tabs if "--top-chrome-webui" in line]
    assert all("HttpsUpgrades" in line.partition("--disable-features=")[2].split()[0] for line in tabs)
