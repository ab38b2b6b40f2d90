"""A pywb collection's access rules hold when it is indexed."""

import json
import shutil
import subprocess
import time
from datetime import timedelta
from pathlib import Path

import pytest

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.sources import remember_archives
from heritrix_py.archive.updating import update_captures
from heritrix_py.web.timestamps import now, to_timestamp
from indexer import Searcher, build_index
from tests.support.archives import Page, add_pages, write_warc
from tests.support.in_process import run_program

RECENT = to_timestamp(now() - timedelta(days=40))
PATHS = ("", "a", "ab", "a/b", "a/b/c", "a/b/c/d", "p?x=1", "p?x=12", "staff", "caf%C3%A9")
PAGES = [
    Page(f"http://{host}/{path}", f"<p>harbour {host} {path} {moment}", moment)
    for host in ("h.test", "sub.h.test", "o.test")
    for path in PATHS
    for moment in ("20190601000000", "20210601000000", RECENT)
]
RULES = [
    ("test,h)/a", "exclude", {}),
    ("test,h)/a/b", "allow", {}),
    ("test,h)/a/b/c###", "block", {}),
    ("test,h)/p?x=1###", "exclude", {}),
    ("test,h)/caf%c3%a9", "block", {}),
    ("test,h)/staff", "allow", {"user": "staff"}),
    ("test,h)/staff", "block", {}),
    ("test,h,", "block", {"before": "2020"}),
    ("test,h,sub)/a", "allow_ignore_embargo", {}),
    ("test,h,sub)/p", "allow", {"older": {"years": 1}}),
    ("test,o)/a", "exclude", {"user": "guest"}),
    ("test,o)/p", "exclude", {"newer": {"months": 2}}),
    ("test,o)/staff", "block", {"after": "20200101"}),
]
NAMED = """collections:
  web:
    index_paths: ./collections/web/indexes/
    archive_paths: ./collections/web/archive/
    acl_paths: ./collections/web/acl/
"""
SHOWN_BY_PYWB = """
import json, sys
from werkzeug.test import Client
from pywb.apps.frontendapp import FrontEndApp
client = Client(FrontEndApp("config.yaml"))
answers = [client.get(f"/web/cdx?url={url}&output=json").get_data(as_text=True) for url in sys.argv[1:]]
lines = [json.loads(line) for answer in answers for line in answer.splitlines()]
print(json.dumps([[each["url"], each["timestamp"]] for each in lines if each["access"] == "allow"]))
"""


def write_rules(path, rules):
    lines = (f"{key} - {json.dumps({'access': access, **more})}\n" for key, access, more in rules)
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(sorted(lines, reverse=True)))


@pytest.fixture
def web(tmp_path):
    folder = tmp_path / "pywb/collections/web"
    for part in ("archive", "indexes", "acl"):
        (folder / part).mkdir(parents=True)
    write_warc(folder / "archive", PAGES)
    return folder


def indexed(tmp_path, place):
    collection = remember_archives(Collection.create(tmp_path / "ours"), [str(place)])
    return collection, update_captures(collection).warnings


def shown(collection):
    captures = CaptureIndex(collection)
    found = {(capture.url, capture.timestamp) for capture in captures.after(0)}
    assert captures.count() == len(list(captures.after(0)))
    return found


def is_shown(collection, url):
    return CaptureIndex(collection).nearest(url) is not None


def soon(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("config", "more_rules"),
    [
        ("", []),
        ("", [("*,", "block", {})]),
        ("default_access: exclude", []),
        (f"{NAMED}    default_access: block", []),
        (f"{NAMED}    embargo: {{before: '2020'}}", []),
        (f"{NAMED}    embargo: {{after: 20200101}}", []),
        (f"{NAMED}    embargo: {{newer: {{months: 3}}}}", []),
        (f"{NAMED}    embargo: {{older: {{years: 1, weeks: 2}}, access: block}}", []),
    ],
)
def test_the_same_captures_are_shown_as_by_pywb(tmp_path, web, program, config, more_rules):
    root, indexer = web.parent.parent, Path(program("cdx-indexer"))
    write_rules(web / "acl/access-rules.aclj", RULES[:4] + more_rules)
    write_rules(web / "acl/more.aclj", RULES[4:])
    (root / "config.yaml").write_text(config or "debug: false")
    subprocess.run([indexer, "-j", "-s", "-o", web / "indexes/index.cdxj", web / "archive"], check=True)
    command = [indexer.with_name("python"), "-c", SHOWN_BY_PYWB, "*.h.test", "*.o.test"]
    theirs = json.loads(subprocess.check_output(command, cwd=root, timeout=120).splitlines()[-1])
    collection, warnings = indexed(tmp_path, root)
    assert 0 < len(theirs) < len(PAGES)
    assert (shown(collection), warnings) == (set(map(tuple, theirs)), [])


@pytest.mark.parametrize("place", ["..", ".", "archive", "archive/*.warc.gz"])
def test_the_rules_are_found_whichever_part_is_indexed(tmp_path, web, place):
    write_rules(web / "acl/access-rules.aclj", RULES)
    collection, _ = indexed(tmp_path, web / place)
    assert [is_shown(collection, f"http://h.test/{path}") for path in ("a", "a/b")] == [False, True]


@pytest.mark.parametrize("name", ["rules.aclj", "acl/rules.aclj", "warcs/rules.aclj"])
def test_rules_that_lie_loose_among_the_archives_hold_too(tmp_path, name):
    write_warc(tmp_path / "delivery/warcs", PAGES)
    write_rules(tmp_path / "delivery" / name, RULES)
    collection, _ = indexed(tmp_path, tmp_path / "delivery")
    assert [is_shown(collection, f"http://h.test/{path}") for path in ("a", "a/b")] == [False, True]


def test_rules_that_change_after_indexing_act_on_an_open_index(tmp_path, web):
    collection, _ = indexed(tmp_path, web)
    build_index(collection.root)
    with Searcher(collection.root) as searcher:
        assert searcher.search("site:o.test").total
        write_rules(web / "acl/access-rules.aclj", [("test,o)/", "exclude", {})])
        soon(lambda: not is_shown(collection, "http://o.test/"))
        assert not searcher.search("site:o.test").total
        (web / "acl/access-rules.aclj").unlink()
        soon(lambda: searcher.search("site:o.test").total)


def test_the_rules_are_only_for_the_files_of_their_collection(tmp_path, web):
    (web.parent.parent / "config.yaml").write_text("default_access: exclude")
    collection, _ = indexed(tmp_path, web)
    add_pages(collection, [Page("http://h.test/a", "ours")])
    assert shown(collection) == {("http://h.test/a", "20260101000000")}


def test_an_index_from_before_the_rules_were_known_obeys_them(tmp_path, web):
    write_rules(web / "acl/access-rules.aclj", RULES)
    collection, _ = indexed(tmp_path, web)
    (collection.index_dir / "pywb.json").unlink()
    assert not is_shown(collection, "http://h.test/a")


def test_a_file_as_windows_saves_it_and_lines_that_are_not_understood(tmp_path, web):
    lines = ['test,h)/a - {"access": "exclude"}', "", "test,h)/p - {oops", 'test,o)/ - {"access": "ask"}']
    (web / "acl/a.aclj").write_text("\r\n".join(lines), "utf-8-sig")
    collection, warnings = indexed(tmp_path, web)
    urls = ["http://h.test/a", "http://h.test/p?x=1", "http://o.test/", "http://h.test/"]
    assert [is_shown(collection, url) for url in urls] == [False, False, False, True]
    assert [each.partition("a.aclj, ")[2][:6] for each in warnings] == ["line 3"]


@pytest.mark.parametrize(
    "config",
    [
        f"{NAMED}    embargo: {{until: tomorrow}}",
        f"{NAMED}    embargo: [",
        NAMED.replace("web/acl/", "elsewhere/"),
    ],
)
def test_settings_that_cannot_be_followed_hide_the_collection_and_say_so(tmp_path, web, config):
    (web.parent.parent / "config.yaml").write_text(config)
    collection, (warning,) = indexed(tmp_path, web)
    assert ("config.yaml" in warning, shown(collection)) == (True, set())
    assert run_program("export", "cdxj", "-o", "-", "-c", collection.root).returncode == 1


def test_an_unmounted_collection_is_not_searched_without_its_rules(tmp_path, web):
    write_rules(web / "acl/access-rules.aclj", RULES)
    collection, _ = indexed(tmp_path, web)
    build_index(collection.root)
    shutil.move(tmp_path / "pywb", tmp_path / "away")
    build_index(collection.root)
    with Searcher(collection.root) as searcher:
        soon(lambda: not searcher.search("harbour").total)
        shutil.move(tmp_path / "away", tmp_path / "pywb")
        soon(lambda: searcher.search("harbour").total)
