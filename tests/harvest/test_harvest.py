"""The harvest command on small sites."""

import csv
import json
import signal
import sqlite3
import subprocess
import sys
import threading

import pytest

from heritrix_py.harvest.early import now_and_then
from tests.support.dask_cluster import wait_until
from tests.support.in_process import run_program
from tests.support.sites import Reply

QUICK = ["--delay", "0", "--set", "politeness.retries=1", "--set", "politeness.retry_delay=0.01"]
PDF = "application/pdf"
LOGS = "collection/crawls/*/*/crawl.log"


def pdf(text):
    return f"%PDF-1.4\n1 0 obj ({text}) endobj\n%%EOF\n".encode()


def links(*targets):
    return "<html><body>" + "".join(f'<a href="{target}">to {target}</a>' for target in targets)


def redirect(site, path, target):
    site.add(path, status=302, headers={"Location": target})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def harvest(tmp_path, out):
    def run(*arguments, status=0):
        done = run_program("harvest", *arguments, *QUICK, "-o", out, "--json", cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if done.stdout else done.stderr

    return run


def manifest(out):
    return [json.loads(line) for line in (out / "manifest.jsonl").read_text("utf-8").splitlines()]


def changes(result):
    return {each["file"]: each["change"] for each in result["documents"]}


def test_every_seed_has_an_outcome_and_only_whole_documents_are_saved(harvest, site, out):
    site.add("/robots.txt", "User-agent: *\nDisallow: /closed", "text/plain")
    site.add("/a.pdf", pdf("a"), PDF)
    site.add("/error.pdf", "<html>Sorry</html>", PDF)
    site.add("/message.pdf", "Access denied", PDF)
    site.add("/login.pdf", "<html>Log in</html>")
    site.add("/halved.pdf", pdf("h")[:-8], PDF)
    site.handle(
        "/cut.pdf", lambda visit: visit.send(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n%PDF-1.4")
    )
    site.add("/other", links("/deep.pdf"))
    site.add("/shy", '<meta name="robots" content="nofollow">' + links("/deep.pdf"))
    redirect(site, "/get", "/a.pdf")
    pages = {"a.pdf": "found", "get": "found", "other": "none matched", "closed.pdf": "refused by robots"}
    pages |= {f"{name}.pdf": "failed" for name in ("error", "message", "login", "halved", "cut", "missing")}
    for number, target in enumerate(pages):
        site.add(f"/{number}", links(f"/{target}"))
    seeds = {f"/{number}": outcome for number, outcome in enumerate(pages.values())}
    seeds |= {
        "/closed": "refused by robots",
        "/shy": "refused by robots",
        "/nothing": "failed",
        "/a.pdf": "found",
    }

    result = harvest(*map(site.url, seeds), "--keep", r"\.pdf$", "--expect", "1", status=1)

    lines = manifest(out)
    assert [line["outcome"] for line in lines] == list(seeds.values())
    assert all(line["reason"] for line in lines if line["outcome"] == "failed")
    assert {path.name for path in out.iterdir()} == {"a.pdf", "manifest.csv", "manifest.jsonl"}
    assert (lines[1]["file"], lines[1]["link_text"], lines[1]["source_page"]) == (
        "a.pdf",
        "to /get",
        site.url("/1"),
    )
    assert site.paths.count("/a.pdf") == 1 and "/deep.pdf" not in site.paths
    assert result["unmet"] == 11


def test_follow_walks_through_pages_to_documents_on_any_host(harvest, site, make_site):
    other = make_site("127.0.0.2")
    other.add("/far.pdf", pdf("far"), PDF)
    other.add("/list/away", links("/never.pdf"))
    site.add("/", links("/list/1", "/about", other.url("/list/away")))
    site.add("/about", links("/never.pdf"))
    redirect(site, "/list/1", "/moved")
    site.add("/moved", links("/near.pdf", "/list/2", other.url("/far.pdf")))
    site.add("/list/2", links("/last.pdf", "/list/1"))
    for name in ("near", "last"):
        site.add(f"/{name}.pdf", pdf(name), PDF)
    command = [
        site.url(),
        "--keep",
        "pdf$",
        "--follow",
        "/list/",
        "--set",
        "fetch.allow_private_addresses=true",
    ]

    assert harvest(*command, "--no-offsite", "--max-hops", "1")["seeds"][0]["files"] == ["near.pdf"]
    assert other.paths == []
    assert harvest(*command)["seeds"][0]["files"] == ["near.pdf", "far.pdf", "last.pdf"]
    assert "/never.pdf" not in site.paths + other.paths


def test_no_way_to_a_document_loses_it(harvest, site):
    site.add("/a.pdf", pdf("a"), PDF)
    site.add("/a-copy", links("/a.pdf?PHPSESSID=0123456789abcdef0123456789abcdef"))
    site.add("/refreshing", '<meta http-equiv="Refresh" content="0; url=/moved">')
    site.add("/moved", "<div>" * 3000 + '<a href="/hop0">Report</a>')
    for number in range(20):
        redirect(site, f"/hop{number}", f"/hop{number + 1}" if number < 19 else "/a.pdf")
    site.add("/viewer", '<iframe src="/a.pdf"></iframe>')
    result = harvest(*map(site.url, ["/viewer", "/a-copy", "/refreshing"]), "--keep", r"\.pdf")
    assert [seed["files"] for seed in result["seeds"]] == [["a.pdf"]] * 3


def test_a_page_that_a_selector_cannot_judge_says_so(harvest, site):
    site.add("/deep", "<div>" * 3000 + '<p id="docs"><a href="/a.pdf">Report</a>')
    site.add("/redesigned", links("/a.pdf"))
    result = harvest(site.url("/deep"), site.url("/redesigned"), "--keep", "pdf", "--within", "#docs")
    deep, redesigned = result["seeds"]
    assert deep["outcome"] == "failed" and "NestedTooDeeply" in deep["reason"]
    assert redesigned["outcome"] == "none matched" and "selector matches nothing" in redesigned["reason"]


def test_only_links_that_may_be_downloads_are_requested(harvest, site, make_site):
    other = make_site("127.0.0.2")
    redirect(other, "/doi/1", site.url("/c.pdf"))
    redirect(other, "/x7", site.url("/d.pdf"))
    redirect(site, "/n/1", "/b.pdf")
    redirect(site, "/n/2", "/e.pdf")
    site.fallback = lambda visit: Reply(pdf(visit.path), 200, PDF) if ".pdf" in visit.path else Reply("Hi")
    menu = [f"/menu/{number}" for number in range(60)]
    site.add("/1", links(*menu, "/a.pdf", other.url("/doi/1")) + '<a href="/n/1">Download</a>')
    site.add("/2", links(*(f"/list/{number}" for number in range(60)), "/n/2", "/photo.jpg"))
    site.add("/3", links(other.url("/x7")))
    command = [*map(site.url, ["/1", "/2", "/3"]), "--keep", "pdf$"]
    command += ["--set", "fetch.allow_private_addresses=true"]

    first, second, third = harvest(*command)["seeds"]
    assert (sorted(first["files"]), second["files"]) == (["a.pdf", "b.pdf", "c.pdf"], ["e.pdf"])
    assert not {*menu, "/photo.jpg"} & set(site.paths) and "/x7" not in other.paths
    assert "--check-all-links" in third["reason"]
    assert harvest(*command, "--check-all-links")["seeds"][2]["files"] == ["d.pdf"]


def test_walked_pages_get_their_requisites_and_probed_ones_do_not(harvest, site):
    site.add("/", '<link rel="stylesheet" href="/s.css"><img src="/lost.png">' + links("/about"))
    site.add("/s.css", "p { background: url(/bg.png) }", "text/css")
    site.add("/about", '<img src="/team.png">')
    harvest(site.url(), "--keep", "pdf$", "--no-requisites")
    assert "/s.css" not in site.paths
    (seed,) = harvest(site.url(), "--keep", "pdf$")["seeds"]
    assert {"/s.css", "/bg.png"} <= set(site.paths) and "/team.png" not in site.paths
    assert (seed["outcome"], seed["reason"]) == ("none matched", "")


def test_a_patch_fetches_only_what_failed_and_keeps_the_rest(harvest, site):
    site.add("/1", links("/a.pdf", "/b.pdf"))
    site.add("/2", status=500)
    site.add("/b.pdf", status=500)
    site.add("/a.pdf", pdf("a"), PDF)
    command = [site.url("/1"), site.url("/2"), "--keep", "pdf$"]
    assert changes(harvest(*command)) == {"a.pdf": "new"}
    site.add("/2", links("/c.pdf"))
    for name in "bc":
        site.add(f"/{name}.pdf", pdf(name), PDF)
    assert changes(harvest(*command, "--patch")) == {"a.pdf": "new", "b.pdf": "new", "c.pdf": "new"}
    # The first run asks for the good page once more, as a probe.
    assert (site.paths.count("/a.pdf"), site.paths.count("/1")) == (1, 2)


def test_a_patch_keeps_the_changes_of_the_run_that_it_mends(harvest, site, out):
    for name in ("same", "edited", "flaky", "added"):
        site.add(f"/{name}.pdf", pdf(name), PDF)
    site.add("/", links("/same.pdf", "/edited.pdf", "/flaky.pdf"))
    command = [site.url(), "--keep", "pdf$"]
    harvest(*command)
    site.add("/", links("/same.pdf", "/edited.pdf", "/flaky.pdf", "/added.pdf"))
    site.add("/edited.pdf", pdf("second edition"), PDF)
    site.add("/flaky.pdf", status=500)
    expected = {"same.pdf": "unchanged", "edited.pdf": "changed", "added.pdf": "new"}
    assert changes(harvest(*command)) == expected | {"flaky.pdf": "not checked"}
    assert changes(harvest(*command, "--patch")) == expected | {"flaky.pdf": "not checked"}

    site.add("/flaky.pdf", pdf("flaky"), PDF)
    harvest(*command, "--patch")

    assert {line["file"]: line["change"] for line in manifest(out)} == expected | {"flaky.pdf": "unchanged"}
    assert len(list((out / "earlier-versions").iterdir())) == 1
    assert set(changes(harvest(*command)).values()) == {"unchanged"}


def test_links_only_requests_nothing_but_matching_links(harvest, site):
    site.add("/", links("/a.pdf", "/about"))
    site.add("/a.pdf", pdf("a"), PDF)
    assert changes(harvest(site.url(), "--keep", "pdf$", "--links-only")) == {"a.pdf": "new"}
    assert "/about" not in site.paths


@pytest.mark.parametrize("within", ["table#docs", "//table[@id='docs']"])
def test_text_type_and_selectors_choose_and_describe_documents(harvest, site, out, within):
    rows = [("/1", "Rapport é", "=2018"), ("/2", "Leaflet", "2019"), ("/3", "rapport page", "2020")]
    table = "".join(f'<tr><td><a href="{a}">{b}</a><td class="year">{c}' for a, b, c in rows)
    page = f'<h1>Aspirin</h1><a href="/0">Rapport</a><table id="docs">{table}</table>'
    site.add("/", page.encode("latin-1"), "text/html; charset=latin-1")
    site.add("/1", pdf(1), "application/octet-stream")
    site.add("/3", "<p>A page")
    fields = ["--field", "name=h1", "--link-field", "year=.year", "--link-field", "x=ancestor::tr/td[2]"]

    harvest(site.url(), "--keep-text", "rapport", "--keep-type", "pdf", "--within", within, *fields)

    (line,) = manifest(out)
    assert (line["file"], line["link_text"]) == ("1.pdf", "Rapport é")
    assert line["fields"] == {"name": "Aspirin", "year": "=2018", "x": "=2018"}
    assert not {"/0", "/2"} & set(site.paths)
    with (out / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["field: year"] == "'=2018"


def test_a_number_from_xpath_keeps_its_digits(harvest, site, out):
    site.add("/", "<h1>20261234</h1><h2>1234567.25</h2>" + links("/a.pdf"))
    site.add("/a.pdf", pdf("a"), PDF)
    harvest(site.url(), "--keep", "pdf$", "--field", "id=number(//h1)", "--field", "price=sum(//h2)")
    assert manifest(out)[0]["fields"] == {"id": "20261234", "price": "1234567.25"}


def test_names_are_safe_distinct_stable_and_spare_the_users_files(harvest, site, out):
    paths = ["/a/Report.pdf", "/b/report.pdf", "/CON.pdf", "/x%3Ay%2F..%2F%00z.pdf", f"/{'é' * 200}.pdf"]
    paths += ["/mine.pdf", "/download.php?id=1"]
    site.fallback = lambda visit: Reply(pdf(visit.path), 200, PDF)
    site.add("/sent", pdf("s"), PDF, headers={"Content-Disposition": 'attachment; filename="../../up.exe"'})
    site.add("/", links(*paths, "/sent"))
    out.mkdir()
    (out / "Mine.pdf").write_text("my notes")

    harvest(site.url(), "--keep-type", "pdf")
    first = {line["url"]: line["file"] for line in manifest(out)}
    site.add("/", links("/sent", *reversed(paths)))
    harvest(site.url(), "--keep-type", "pdf")

    assert {line["url"]: line["file"] for line in manifest(out)} == first
    names = list(first.values())
    assert names[:4] == ["Report.pdf", "report-2.pdf", "file CON.pdf", "z.pdf"]
    assert names[4:] == ["é" * 55 + ".pdf", "mine-2.pdf", "to download.php id=1.pdf", "up.exe.pdf"]
    assert (out / "Mine.pdf").read_text() == "my notes"


def test_a_second_run_reports_changes_and_keeps_earlier_versions(harvest, site, out):
    def same(visit):
        return Reply(pdf("same"), 304 if visit.headers["If-None-Match"] else 200, PDF, {"ETag": '"1"'})

    site.handle("/same.pdf", same)
    for name in ("edited", "dropped", "deleted", "hidden", "flaky", "noted", "added"):
        site.add(f"/{name}.pdf", pdf(name), PDF)
    kept = ["/same.pdf", "/edited.pdf", "/deleted.pdf", "/flaky.pdf", "/noted.pdf"]
    site.add("/1", links(*kept, "/dropped.pdf"))
    site.add("/2", links("/hidden.pdf"))
    command = [site.url("/1"), site.url("/2"), "--keep", "pdf$"]
    assert set(changes(harvest(*command)).values()) == {"new"}

    site.add("/1", links(*kept, "/added.pdf"))
    site.add("/2", status=500)
    site.add("/flaky.pdf", status=500)
    site.add("/edited.pdf", pdf("second edition"), PDF)
    site.add("/noted.pdf", pdf("second edition"), PDF)
    site.remove("/deleted.pdf")
    (out / "noted.pdf").write_text("annotated")

    assert changes(harvest(*command)) == {
        "same.pdf": "unchanged",
        "edited.pdf": "changed",
        "noted - 1.pdf": "changed",
        "added.pdf": "new",
        "dropped.pdf": "vanished",
        "deleted.pdf": "vanished",
        "hidden.pdf": "not checked",
        "flaky.pdf": "not checked",
    }
    assert [visit.headers["If-None-Match"] for visit in site.log if visit.path == "/same.pdf"] == [
        None,
        '"1"',
    ]
    assert (out / "edited.pdf").read_bytes() == pdf("second edition")
    assert {path.read_bytes() for path in (out / "earlier-versions").iterdir()} == {
        pdf("edited"),
        pdf("noted"),
    }
    assert (out / "noted.pdf").read_text() == "annotated" and (out / "dropped.pdf").exists()
    assert harvest(*command)["changes"]["vanished"] == 0


@pytest.mark.parametrize("ending", ["interrupted", "killed"])
def test_new_documents_are_saved_before_the_crawl_ends(harvest, site, make_site, out, tmp_path, ending):
    slow, release = make_site(), threading.Event()
    slow.add("/", links())
    site.add("/", links("/old.pdf"))
    site.add("/old.pdf", pdf("old"), PDF)
    command = [site.url(), slow.url(), "--keep", "pdf$"]
    harvest(*command)
    whole = (out / "manifest.csv").read_bytes()
    site.add("/", links("/old.pdf", "/new.pdf"))
    site.add("/old.pdf", pdf("edited"), PDF)
    site.add("/new.pdf", pdf("new"), PDF)
    slow.handle("/", lambda visit: Reply(links()) if release.wait(120) else None)

    program = [sys.executable, "-m", "heritrix_py", "harvest", *command, *QUICK, "-o", out]
    with subprocess.Popen(program, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            if ending == "killed":
                wait_until((out / "saved-so-far.csv").exists)
            else:
                wait_until(lambda: any(b"/new.pdf" in log.read_bytes() for log in tmp_path.glob(LOGS)))
                process.send_signal(signal.SIGINT)
                assert "Saved 1 new document so far" in process.communicate(timeout=120)[1]
                assert process.returncode == 130
        finally:
            process.kill()
            release.set()

    with (out / "saved-so-far.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(line["seed"], line["file"]) for line in csv.DictReader(file)] == [(site.url(), "new.pdf")]
    assert [(out / name).read_bytes() for name in ("new.pdf", "old.pdf")] == [pdf("new"), pdf("old")]
    assert (out / "manifest.csv").read_bytes() == whole
    assert "the same harvest command" in run_program("status", cwd=tmp_path).stdout
    [job] = (tmp_path / "collection/crawls").iterdir()
    for other in (["crawl"], ["watch", "--once"]):
        assert "unfinished harvest" in run_program(*other, "--job", job.name, cwd=tmp_path).stderr
    assert changes(harvest(*command)) == {"old.pdf": "changed", "new.pdf": "new"}
    assert {path.name for path in out.glob("*.*")} == {"new.pdf", "old.pdf", "manifest.csv", "manifest.jsonl"}
    assert changes(harvest(*command)) == {"old.pdf": "unchanged", "new.pdf": "unchanged"}


def test_a_document_saved_early_under_a_new_address_is_still_the_old_one(harvest, site, make_site, out):
    slow = make_site()
    site.add("/", links())
    slow.add("/", links(site.url("/get")))
    site.add("/first.pdf", pdf("same"), PDF)
    site.add("/second.pdf", pdf("same"), PDF)
    redirect(site, "/get", "/first.pdf")
    command = [site.url(), slow.url(), "--keep", "pdf$"]
    assert changes(harvest(*command)) == {"first.pdf": "new"}
    site.add("/", links("/second.pdf"))
    redirect(site, "/get", "/second.pdf")

    def wait_for_the_early_copy(visit):
        wait_until((out / "saved-so-far.csv").exists)
        return Reply(links(site.url("/get")))

    slow.handle("/", wait_for_the_early_copy)
    assert changes(harvest(*command)) == {"first.pdf": "unchanged"}
    assert [path.name for path in out.glob("*.pdf")] == ["first.pdf"]


def test_a_harvest_killed_as_its_crawl_ends_still_gets_its_report(harvest, site, tmp_path, monkeypatch):
    def die(run):
        raise KeyboardInterrupt

    site.add("/", links("/a.pdf"))
    site.add("/a.pdf", pdf("a"), PDF)
    with monkeypatch.context() as patch:
        patch.setattr("heritrix_py.crawl.reports.write_report", die)
        harvest(site.url(), "--keep", "pdf$", status=130)
    requests = len(site.log)

    assert changes(harvest(site.url(), "--keep", "pdf$")) == {"a.pdf": "new"}

    assert len(site.log) == requests
    assert len(list(tmp_path.glob("collection/crawls/*/*/report.html"))) == 1


def test_a_busy_database_does_not_end_the_early_saving():
    looks = []

    def look(progress):
        looks.append(progress)
        raise sqlite3.OperationalError("database is locked")

    with now_and_then(look, pause=0.001):
        wait_until(lambda: len(looks) > 1)


def test_a_history_of_the_first_format_is_carried_on(harvest, site, tmp_path):
    site.add("/", links("/a.pdf"))
    site.add("/a.pdf", pdf("a"), PDF)
    harvest(site.url(), "--keep", "pdf$")
    (path,) = (tmp_path / "collection/state/harvests").iterdir()
    history = json.loads(path.read_bytes()) | {"format": 1}
    del history["records"][0]["is_early"]
    path.write_text(json.dumps(history))
    assert changes(harvest(site.url(), "--keep", "pdf$")) == {"a.pdf": "unchanged"}


def test_a_blocked_document_is_not_saved(harvest, cli, site, out, tmp_path):
    site.add("/", links("/a.pdf", "/b.pdf"))
    for name in "ab":
        site.add(f"/{name}.pdf", pdf(name), PDF)
    harvest(site.url(), "--keep", "a.pdf")
    assert cli("block", site.url("/b.pdf"), "--reason", "takedown", cwd=tmp_path).returncode == 0
    (seed,) = harvest(site.url(), "--keep", "pdf")["seeds"]
    assert seed["files"] == ["a.pdf"] and "blocked" in seed["reason"]
    assert not (out / "b.pdf").exists()


def test_a_newer_history_and_a_foreign_manifest_are_left_alone(harvest, site, out, tmp_path):
    site.add("/", links())
    harvest(site.url(), "--keep", "pdf")
    (history,) = (tmp_path / "collection/state/harvests").iterdir()
    history.write_text('{"format": 99}')
    assert "newer heritrix-py" in harvest(site.url(), "--keep", "pdf", status=1)
    (out / "manifest.csv").write_text("mine")
    assert "not written by a harvest" in harvest(site.url(), "--keep", "pdf", status=2)
    assert (history.read_text(), (out / "manifest.csv").read_text()) == ('{"format": 99}', "mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--keep"),
        (["--keep", "*.pdf"], "not a regular expression"),
        (["--keep", "x", "--within", "div["], "neither a CSS selector"),
        (["--keep", "x", "--field", "h1"], "NAME=SELECTOR"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(harvest, site, tmp_path, arguments, message):
    assert message in harvest(site.url(), *arguments, status=2)
    assert not list(tmp_path.iterdir()) and not site.log


def test_a_dry_run_finds_a_bad_pattern(site, tmp_path):
    done = run_program("harvest", site.url(), "--keep", "*.pdf", "--dry-run", cwd=tmp_path)
    assert (done.returncode, "not a regular expression" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["harvest", "watch"])
def test_the_help_names_the_command_s_own_profile(command):
    assert f"[default: {command}]" in " ".join(run_program(command, "--help").stdout.split())


@pytest.mark.parametrize("command", ["crawl", "harvest", "watch"])
def test_a_dry_run_only_prints_the_seeds(cli, site, tmp_path, command):
    assert cli(command, site.url(), "--dry-run", cwd=tmp_path).stdout == site.url() + "\n"
    assert json.loads(cli(command, site.url(), "--dry-run", "--json", cwd=tmp_path).stdout)["seeds"] == [
        site.url()
    ]
    assert not list(tmp_path.iterdir()) and not site.log


def test_a_mistyped_field_and_the_wrong_collection_are_warned_of(site, out, tmp_path):
    def said(*options):
        command = ["harvest", site.url(), "--keep", "pdf$", *QUICK, "-o", out, *options]
        return run_program(*command, cwd=tmp_path).stderr

    site.add("/", "<h1>Aspirin</h1>" + links("/a.pdf"))
    site.add("/a.pdf", pdf("a"), PDF)
    first = said("--field", "name=h1", "--link-field", "date=.dtae")
    assert first.count("Warning") == 1 and 'The column "date" is empty' in first
    assert "Warning" not in said()
    assert "has no record of" in said("-c", "elsewhere")
