"""`watch` from the command line, with a real site, mail server and webhook."""

import email
import email.policy
import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from xml.etree import ElementTree

import msgspec
import pytest
import requests
from aiosmtpd.controller import Controller

from heritrix_py.archive.collection import Collection
from heritrix_py.watch.database import open_database
from heritrix_py.watch.memory import recall, remember
from tests.support.in_process import run_program
from tests.support.sites import Reply

ATOM = "{http://www.w3.org/2005/Atom}"
QUICK = ["--delay", "0", "--no-offsite", "--set", "politeness.retries=0", "--job", "shop"]
DAY = 86400


class Hook:
    def __init__(self, site):
        self.is_up, self.messages, self.site = True, [], site
        self.url = f"json://{site.host}:{site.port}/hook/s3cret-token"
        site.fallback = self.take

    def take(self, visit):
        if not self.is_up:
            return Reply("down", 503)
        self.messages.append(json.loads(visit.body))
        return Reply("ok")

    @property
    def titles(self):
        return [message["title"] for message in self.messages]


class Mailbox:
    """Its port is held, unanswered, until `start`."""

    def __init__(self):
        self.messages, self.server, self.holder = [], None, socket.socket()
        self.holder.bind(("127.0.0.1", 0))
        self.port = self.holder.getsockname()[1]
        self.url = f"mailto://127.0.0.1:{self.port}?from=watch@example.org&to=reader@example.org"

    def start(self):
        self.holder.close()
        self.server = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", ready_timeout=30)
        self.server.start()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def hook(make_site):
    return Hook(make_site())


@pytest.fixture
def mailbox(monkeypatch):
    # To greet a server, smtplib would look up this machine's name, which may ask a resolver off loopback.
    monkeypatch.setattr(socket, "getfqdn", lambda name="": "watch.localhost")
    box = Mailbox()
    yield box
    box.holder.close()
    if box.server:
        box.server.stop()


@pytest.fixture
def shop(site):
    site.add("/", "<title>Shop</title>" + "".join(f'<a href="/{n}">item {n}</a> ' for n in range(5)))
    for number in range(5):
        site.add(f"/{number}", f"<title>Item {number}</title><main>The dose is 10 mg a day.</main>")
    return site


@pytest.fixture
def command(shop, tmp_path):
    return ["watch", shop.url(), "-c", str(tmp_path / "c"), *QUICK]


@pytest.fixture
def once(command):
    return lambda *more: run_program(*command, "--once", *more)


@pytest.fixture
def start():
    processes = []

    def begin(*arguments):
        program = [sys.executable, "-m", "heritrix_py", *map(str, arguments)]
        processes.append(
            subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.communicate()


def edit(shop, number=1, text="The dose is 20 mg a day."):
    shop.add(f"/{number}", f"<title>Item {number}</title><main>{text}</main>")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_mail_and_webhook_get_each_notice_once_after_an_outage(once, shop, hook, mailbox, cli, tmp_path):
    notify = ["--notify", hook.url, "--notify", mailbox.url, "--base-url", "https://example.org/archive"]
    assert "baseline" in once(*notify).stdout
    assert hook.site.log == []

    title = "=?utf-8?q?x=0ABcc:_a@example.org?= &lt;b&gt;"
    shop.add("/1", f"<title>{title}</title><main>The dose is 20 mg a day. &lt;img src=x&gt; @everyone</main>")
    hook.is_up = False
    failed = once(*notify)
    assert failed.returncode == 1 and "status 503" in failed.stderr
    assert "refuses the connection" in failed.stderr

    hook.is_up = True
    mailbox.start()
    assert once(*notify).returncode == 0
    assert json.loads(once(*notify, "--json").stdout)["sent"] == 0
    (posted,), (mailed,) = hook.messages, mailbox.messages
    assert "[-10-] {+20+}" in posted["message"] and "@everyone" not in posted["message"]
    assert "Replay: https://example.org/archive/web/20" in posted["message"]
    assert "\n" not in mailed["Subject"] and mailed["Bcc"] is None
    assert "{+20+}" in mailed.get_body(("plain",)).get_content()
    assert not any("<img" in p.get_content() for p in mailed.walk() if p.get_content_type() == "text/html")

    assert shop.url("/1") in cli("search", "everyone", "-c", tmp_path / "c").stdout
    stored = b"".join(path.read_bytes() for path in (tmp_path / "c").rglob("*") if path.is_file())
    assert b"s3cret" not in stored and "s3cret" not in failed.stderr + failed.stdout


def test_a_kill_during_delivery_loses_nothing(once, shop, hook, start, command):
    once()
    edit(shop)
    arrived, killed = threading.Event(), threading.Event()
    hook.site.fallback = lambda visit: arrived.set() or (killed.wait(60) and None)
    process = start(*command, "--once", "--notify", hook.url)
    assert arrived.wait(120)
    process.kill()
    process.wait()
    killed.set()
    hook.site.fallback = hook.take
    once("--notify", hook.url + "-corrected")
    assert hook.titles == ["Changed: Item 1"]


def test_a_kill_during_the_crawl_loses_nothing(once, shop, hook, start, command):
    once()
    edit(shop, 1)
    arrived, killed = threading.Event(), threading.Event()
    shop.handle("/4", lambda visit: arrived.set() or (killed.wait(60) and None))
    process = start(*command, "--once", "--notify", hook.url)
    assert arrived.wait(120)
    process.kill()
    process.wait()
    killed.set()
    edit(shop, 4)
    once("--notify", hook.url)
    assert hook.titles == ["Changed: Item 1", "Changed: Item 4"]


def test_a_run_that_was_never_read_is_told_even_if_undone_since(once, shop, hook, cli, command):
    once()
    edit(shop)
    cli("crawl", *command[1:])
    edit(shop, text="The dose is 10 mg a day.")
    once("--notify", hook.url)
    assert ["{+20+}" in message["message"] for message in hook.messages] == [True, False]


def test_damage_that_is_met_while_catching_up_is_reported(once, command, tmp_path):
    run_program("crawl", *command[1:])
    (warc,) = (tmp_path / "c/warcs").iterdir()
    warc.with_name("cut.warc.gz").write_bytes(warc.read_bytes()[:-20])
    assert "cut.warc.gz: damaged record at offset" in once().stderr


def test_a_schedule_retries_between_visits(once, shop, hook, start, command):
    once()
    edit(shop)
    hook.is_up = False
    start(*command, "--new", "--every", "1h", "--notify", hook.url)
    wait_for(lambda: hook.site.log)
    assert "Another process is watching" in once().stderr
    hook.is_up = True
    wait_for(lambda: hook.messages)
    assert hook.titles == ["Changed: Item 1"]


def test_a_restart_keeps_the_schedule_unless_a_visit_is_due(once, shop, start, command):
    once()
    shop.log.clear()
    waiting = start(*command, "--every", "30d")
    said = next(line for line in waiting.stdout if "next visit" in line)
    due = time.mktime(time.strptime(said.split(" at ")[1][:19], "%Y-%m-%d %H:%M:%S"))
    assert (shop.log, round((due - time.time()) / DAY)) == ([], 30)
    waiting.kill()
    waiting.wait()
    with_new_seed = start(*command, shop.url("/new"), "--every", "30d")
    next(line for line in with_new_seed.stdout if "next visit" in line)
    assert "/new" in shop.paths


def test_a_period_without_a_unit_is_refused(command):
    done = run_program(*command, "--every", "6")
    assert (done.returncode, "6h" in done.stderr) == (2, True)


def damage_frontier(tmp_path, number, start=0):
    path = sorted(tmp_path.glob("c/crawls/shop/*/frontier.sqlite"))[number]
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(8192) + data[start + 8192 :])
    return path


@pytest.mark.parametrize(("number", "start"), [(0, 0), (1, 0), (1, 4096)])
def test_a_damaged_frontier_of_an_earlier_run_gives_one_alert_and_hides_no_change(
    once, shop, hook, tmp_path, number, start
):
    once()
    edit(shop, 2)
    once()
    run = damage_frontier(tmp_path, number, start).parent.name
    edit(shop, 1)
    assert [once("--notify", hook.url).returncode for _ in range(2)] == [0, 0]
    assert hook.titles == ["Changed: Item 1", f"Alert: run {run} of shop is damaged"]


def test_the_changes_of_a_run_that_was_damaged_before_it_was_read_are_told_with_the_next(
    once, shop, hook, command, tmp_path
):
    once()
    edit(shop)
    run_program("crawl", *command[1:])
    run = damage_frontier(tmp_path, 1).parent.name
    assert once("--notify", hook.url).returncode == 0
    assert hook.titles == [f"Alert: run {run} of shop is damaged", "Changed: Item 1"]


def test_a_crawl_passes_over_a_damaged_run_and_a_patch_refuses_it(shop, command, tmp_path):
    run_program("crawl", *command[1:])
    path = damage_frontier(tmp_path, 0)
    again = ["--job", "shop", "-c", tmp_path / "c"]
    refused, done = run_program("crawl", "--patch", *again), run_program("crawl", *again)
    assert (refused.returncode, done.returncode) == (1, 0)
    assert f"{path} is damaged" in refused.stderr and f"{path} is damaged" in done.stderr
    assert "is damaged" in run_program("changes", *again).stdout
    assert run_program("verify", "-c", tmp_path / "c").returncode == 0


def test_readers_are_alerted_once_when_visits_fail(once, hook, tmp_path):
    once()
    (index := tmp_path / "c/index/captures.sqlite").write_bytes(b"damage" * 2000)
    for _ in range(2):
        assert f"{index} is damaged" in once("--notify", hook.url).stderr
    assert hook.titles == ["Alert: the visit to shop failed"]
    assert str(tmp_path) not in hook.messages[0]["message"]
    index.unlink()
    assert once().returncode == 0


def test_a_block_reaches_the_feed_files_at_once(once, shop, tmp_path):
    once()
    for path in ("/1", "/2"):
        shop.add(path, "<main>The dose is 20 mg a day.</main>")
    once("--feed", tmp_path / "shop.atom")
    run_program("block", shop.url("/1"), "-c", tmp_path / "c")
    for feed in (tmp_path / "shop.atom", tmp_path / "c/state/notices.atom"):
        assert (shop.url("/1") in feed.read_text(), shop.url("/2") in feed.read_text()) == (False, True)


def test_an_alert_about_the_job_is_sent_without_a_blocked_seed(once, shop, hook, make_site, tmp_path):
    other = make_site(host="127.0.0.2")
    other.add("/")
    once(other.url())
    run_program("block", "--site", shop.host, "-c", tmp_path / "c")
    (tmp_path / "c/index/captures.sqlite").write_bytes(b"damage" * 2000)
    once(other.url(), "--notify", hook.url)
    assert hook.titles == ["Alert: the visit to shop failed"]
    assert shop.host not in hook.messages[0]["message"]


def test_a_changed_file_whose_text_cannot_be_read_gives_an_alert(once, shop, hook):
    shop.add("/1", b"%PDF-1.4 one scan", "application/pdf")
    once()
    shop.add("/1", b"%PDF-1.4 another scan", "application/pdf")
    once("--notify", hook.url)
    once("--notify", hook.url)
    assert hook.titles == [f"Alert: {shop.url('/1')} may have changed"]


def test_a_fault_between_visits_does_not_end_the_watch(shop, start, command, tmp_path):
    process = start(*command, "--every", "4s")
    next(line for line in process.stdout if "next visit" in line)
    blocks = tmp_path / "c/state/blocks.json"
    blocks.write_text("{")
    assert next(line for line in process.stdout if "blocks.json" in line).startswith("Warning")
    blocks.unlink()
    assert any("6 pages unchanged" in line for line in process.stdout)


def test_five_runs_down_give_one_alert_and_recovery_one_more(once, shop, hook):
    once()
    answer, shop.answer = shop.answer, lambda visit: Reply("", 404 if "robots" in visit.path else 503)
    assert [once("--notify", hook.url).returncode for _ in range(5)] == [1] * 5
    shop.answer = answer
    once("--notify", hook.url)
    assert hook.titles == [f"Alert: {shop.url()} is down", f"Alert: {shop.url()} has recovered"]


def test_alerts_for_a_lost_selector_and_a_shrunken_site(once, shop, hook):
    options = ["--notify", hook.url, "--set", "changes.selector=main"]
    assert "matches no page" in once("--set", "changes.selector=#typo").stderr
    for number in (1, 2):
        shop.add(f"/{number}", "<div>Redesigned</div>")
    once(*options)
    shop.add("/", "<title>Shop</title>")
    once(*options)
    assert hook.titles == [
        f"Alert: the selector no longer matches on {shop.url()}",
        f"Alert: far fewer pages found on {shop.url()}",
    ]


def test_a_deleted_page_is_gone_even_if_nothing_links_to_it(once, shop, hook):
    edit(shop, 1, '<a href="/8">more</a>')
    edit(shop, 8)
    once()
    shop.add("/", '<title>Shop</title><a href="/0">item 0</a> <a href="/3">3</a> <a href="/4">4</a>')
    shop.remove("/1")
    shop.remove("/8")
    once("--notify", hook.url)
    assert sorted(hook.titles) == ["Changed: Shop", "Gone: Item 1"]
    shop.remove("/2")
    shop.log.clear()
    once("--notify", hook.url)
    assert sorted(hook.titles[2:]) == ["Gone: Item 2", "Gone: Item 8"] and "/1" not in shop.paths


def test_links_that_only_move_to_another_page_raise_no_alert(once, shop, hook):
    once()
    shop.add("/older", "<title>Older</title>" + "".join(f'<a href="/{n}">item</a> ' for n in range(5)))
    shop.add("/", '<title>Shop</title><a href="/older">older</a>')
    once("--notify", hook.url)
    assert sorted(hook.titles) == ["Changed: Shop", "New: Older"]


def test_edits_below_the_threshold_add_up(once, shop, hook):
    for text in ("a b c", "x b c", "x y c", "x y z"):
        edit(shop, text=text)
        once("--notify", hook.url, "--set", "changes.threshold=2")
    (posted,) = hook.messages
    assert "[-a b-] {+x y+} c" in posted["message"]


def test_subscriptions_choose_and_the_feed_has_all(once, shop, hook, tmp_path, start, cli):
    file = tmp_path / "readers.toml"
    file.write_text(f'[[subscription]]\nname="a"\nnotify="{hook.url}"\nkeywords=["product recall"]\n')
    once()
    edit(shop, text='The dose is 20 mg a day. <a href="/9">more</a>')
    edit(shop, 9, "word " * 300 + "Product recall")
    shop.remove("/2")
    once("--subscriptions", file, "--feed", tmp_path / "shop.atom")
    assert hook.titles == ["New: Item 9"]

    def titles(feed):
        return sorted(e.findtext(f"{ATOM}title") for e in ElementTree.fromstring(feed).iter(f"{ATOM}entry"))

    assert titles((tmp_path / "shop.atom").read_bytes()) == ["Changed: Item 1", "Gone: Item 2", "New: Item 9"]
    cli("block", shop.url("/9"), "--reason", "asked", "-c", tmp_path / "c", check=True)
    server = start("serve", "-c", tmp_path / "c", "--port", "0")
    port = next(line for line in server.stdout if "http://" in line).split(":")[-1].split("/")[0]
    served = requests.get(f"http://127.0.0.1:{port}/notices.atom", timeout=60)
    assert titles(served.content) == ["Changed: Item 1", "Gone: Item 2"]
    link = ElementTree.fromstring(served.content).find(f"{ATOM}entry/{ATOM}link").get("href")
    assert requests.get(link, timeout=60).status_code == 200


def test_calm_pages_rest_until_a_sitemap_date_wakes_them(once, shop, hook, tmp_path):
    def date_item(day):
        entry = f"<url><loc>{shop.url('/1')}</loc><lastmod>2020-01-0{day}</lastmod></url>"
        body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entry}</urlset>'
        shop.add("/map.xml", body, "application/xml")

    shop.add("/robots.txt", f"Sitemap: {shop.url('/map.xml')}", "text/plain")
    date_item(1)
    once()
    with open_database(Collection.open(tmp_path / "c")) as connection, connection:
        memory = recall(connection, "shop")
        for page in memory.pages.values():
            page.changed -= 30 * DAY
        remember(connection, "shop", msgspec.structs.replace(memory, last_visit=time.time() - 600))
    edit(shop, 1)
    edit(shop, 2)
    date_item(2)
    shop.log.clear()
    assert json.loads(once("--notify", hook.url, "--json").stdout)["resting"] == 4
    assert hook.titles == ["Changed: Item 1"] and "/2" not in shop.paths
    once("--notify", hook.url)
    assert hook.titles == ["Changed: Item 1", "Changed: Item 2"]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--notify", "nosuch://s3cret"], "receiver 1"),
        (["--notify", "http://127.0.0.1/s3cret"], "json:// in place of http://"),
        (["--notify", "s3cret@example.org"], "Mail needs a server"),
        (["--every", "1h"], "not both"),
        (["--max-rest", "6"], "needs a unit"),
    ],
)
def test_bad_options_are_refused_before_crawling(once, shop, options, says):
    done = once(*options)
    assert (done.returncode, shop.log) == (2, [])
    assert says in done.stderr and "s3cret" not in done.stderr


def test_without_apprise_the_install_command_comes_before_crawling(cli, command, shop, hook, tmp_path):
    (tmp_path / "apprise.py").write_text("raise ImportError")
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    done = cli(*command, "--once", "--notify", hook.url, env=os.environ | {"PYTHONPATH": path})
    assert "apprise>=" in done.stderr and shop.log == []


def test_a_visit_counts_the_pages_that_it_could_not_reach(once, shop):
    assert "index" not in once().stderr
    shop.add("/1", "Sorry", status=500)
    assert "0 notices, 0 sent, 5 pages unchanged, 1 page not reached." in once().stdout


def test_a_newer_outbox_is_refused_and_left_alone(once, tmp_path):
    path = tmp_path / "c/state/watch.sqlite"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer heritrix-py" in once().stderr
    assert path.read_bytes() == before


def test_a_dry_run_names_the_subscriptions_and_a_site_that_no_seed_is_on(command, shop, hook, tmp_path):
    file = tmp_path / "readers.toml"
    sites = [f"{shop.host}/recalls/", "exmple.test"]
    file.write_text(f'[[subscription]]\nname = "desk"\nnotify = "{hook.url}"\nsites = {sites}')
    said = run_program(*command, "--subscriptions", file, "--dry-run").stderr
    assert '"desk" has 1 receiver' in said and "s3cret" not in said
    assert said.count("Warning") == 1 and "exmple.test" in said
    assert shop.log == hook.site.log == []
