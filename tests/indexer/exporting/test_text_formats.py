import csv
import gzip
import io
import json
import re
import subprocess
import sys
from importlib.resources import files

import pytest
from lxml import etree

from indexer import build_index
from tests.support.archives import Page, add_pages, build_collection, write_warc

URL = "http://h.test/"
STORY = "".join(
    f"<p>The ferry number {n} sails at noon, when the water is high enough.</p>" for n in range(12)
)
CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
PAGES = [
    Page(URL, "<html lang=en><title>Harbour</title><p>The spring tide is high.", "20260101000000"),
    Page(
        URL, "<html lang=en><title>Harbour</title><p>The spring tide is high.", "20260201000000", revisit=True
    ),
    Page(URL, "<title>Harbour</title><p>The neap tide is low.", "20260301000000"),
    Page(URL + "story", f"<title>Café 東京</title><nav>Menuword</nav><article>{STORY}</article>"),
    Page(URL + "wild", "<title>=1+1</title><p>@SUM(A1) \x1b[31m \x9b2J \uffff ]]&gt; &lt;a&gt; &amp; \u202e"),
    Page(URL + "long", "word 😀 " * 30_000 + "end", content_type="text/plain; charset=utf-8"),
    Page(URL + "empty", "<p>"),
    Page(URL + "a.png", b"\x89PNG\r\n\x1a\n", content_type="image/png"),
]


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    path = tmp_path_factory.mktemp("exported")
    build_collection(path, PAGES)
    build_index(path)
    return path


@pytest.fixture
def export(cli, collection):
    def run(name, path, *options, status=0, source=collection):
        done = cli("export", name, "-o", path, "-c", source, *options)
        assert done.returncode == status, done.stderr
        return done

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_jsonl_has_each_version_and_points_at_its_record(export, collection, tmp_path):
    done = export("jsonl", tmp_path / "all.jsonl", "--json")
    text = (tmp_path / "all.jsonl").read_text("utf-8")
    first = lines(text)[0]
    assert json.loads(done.stdout)["written"] == len(lines(text)) == 5
    assert not CONTROLS.search(text)
    assert (first["title"], first["text"], first["language"]) == ("Harbour", "The spring tide is high.", "en")
    assert (first["captures"], first["first_timestamp"]) == (2, "20260101000000")
    assert (first["record_type"], first["date"]) == ("revisit", "2026-02-01T00:00:00Z")
    record = gzip.decompress((collection / first["warc_file"]).read_bytes()[first["warc_offset"] :])
    assert first["record_id"].encode() in record.partition(b"\r\n\r\n")[0]
    note = json.loads((tmp_path / "all.jsonl.note.json").read_text())
    assert [omission["url"] for omission in note["omissions"]] == [URL + "empty"]
    assert note["written"] + note["left_out"] + sum(note["passed_over"].values()) == len(PAGES)


@pytest.mark.parametrize(
    ("options", "months"),
    [
        (["tide", "--by", "url"], ["03"]),
        (["spring", "--by", "url"], ["02"]),
        (["tide"], ["02", "03"]),
        (["spring", "--by", "capture"], ["01", "02"]),
        (["spring neap"], []),
        (["spring neap", "--any"], ["02", "03"]),
    ],
)
def test_a_query_is_exported_by_url_version_or_capture(export, options, months):
    done = export("jsonl", "-", "--query", *options)
    assert [entry["timestamp"][4:6] for entry in lines(done.stdout)] == months
    assert f"query {options[0]}" in done.stderr


def test_main_text_drops_the_menu_and_other_formats_keep_all(export):
    entries = lines(export("jsonl", "-", "--query", "ferry OR end", "--text", "main").stdout)
    assert [entry["text_kind"] for entry in entries] == ["main", "full"]
    assert "ferry number 11" in entries[0]["text"]
    assert "Menuword" not in entries[0]["text"]


@pytest.mark.parametrize("text", ["full", "none"])
def test_xml_is_valid_whatever_the_pages_hold(export, text):
    output = export("xml", "-", "--text", text).stdout
    root = etree.fromstring(output.encode())
    schema = files("indexer.exporting").joinpath("static/export.xsd").read_bytes()
    etree.XMLSchema(etree.fromstring(schema)).assertValid(root)
    assert not CONTROLS.search(output)
    assert ("]]> <a> &" in "".join(root.itertext())) == (text == "full")
    assert root.findtext("note/omission/url") == URL + "empty"


def test_csv_runs_no_formula_and_fits_a_spreadsheet(export, tmp_path):
    done = export("csv", tmp_path / "all.csv")
    data = (tmp_path / "all.csv").read_bytes()
    rows = {row["url"]: row for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))}
    assert data.startswith(b"\xef\xbb\xbf")
    assert rows[URL + "story"]["title"] == "Café 東京"
    assert rows[URL + "wild"]["title"] == "'=1+1"
    assert rows[URL + "wild"]["text"].startswith("'@SUM")
    assert 32_760 < len(rows[URL + "long"]["text"].encode("utf-16-le")) // 2 <= 32_767
    assert [url for url, row in rows.items() if row["cut"]] == [URL + "long"]
    assert f"{URL}long: cut" in done.stderr


def test_whoosh_index_opens_without_this_package(export, tmp_path):
    export("whoosh", tmp_path / "index")
    script = """
import sys
sys.modules.update(indexer=None, heritrix_py=None)
from whoosh.index import open_dir
with open_dir("index").searcher() as searcher:
    print(searcher.doc_count(), searcher.find("text", '"the neap tide"')[0]["timestamp"])
    print(searcher.find("title", "cafe")[0]["url"])
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["5", "20260301000000", URL + "story"], done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_captures_that_were_not_indexed_yet_are_exported(export, tmp_path):
    source = build_collection(tmp_path, PAGES[:1])
    assert len(lines(export("jsonl", "-", source=tmp_path).stdout)) == 1
    add_pages(source, PAGES[2:3])
    assert "not in the text index yet" in export("jsonl", "-", "--no-index", source=tmp_path).stderr
    assert len(lines(export("jsonl", "-", source=tmp_path).stdout)) == 2


def test_a_file_is_replaced_only_when_forced_and_an_archive_never(export, tmp_path):
    outside = write_warc(tmp_path / "old", PAGES[:1])
    source = build_collection(tmp_path / "c", PAGES[2:3]).changed(archives=[str(outside.parent)])
    mine = tmp_path / "mine"
    mine.write_text("mine")
    for kept, options in [
        (mine, []),
        (outside, ["--force"]),
        (next(source.warcs_dir.iterdir()), ["--force"]),
    ]:
        before = kept.read_bytes()
        export("jsonl", kept, *options, status=2, source=source.root)
        assert kept.read_bytes() == before
    export("jsonl", mine, "--force", source=source.root)
    assert len(lines(mine.read_text())) == 2


def test_a_failure_midway_leaves_no_output(export, tmp_path):
    source = build_collection(tmp_path / "c", PAGES)
    build_index(source.root)
    pack = max(source.index_dir.rglob("*.text"), key=lambda path: path.stat().st_size)
    pack.write_bytes(pack.read_bytes()[:-200] + bytes(200))
    for name in ("jsonl", "whoosh"):
        done = export(name, tmp_path / "out" / name, "--no-index", status=1, source=source.root)
        assert "--rebuild" in done.stderr
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        ["whoosh", "-"],
        ["csv", "-", "--json"],
        ["csv", "-", "--any"],
        ["warc", "x", "--text", "main"],
        ["csv", "."],
        ["csv", "new/"],
        ["csv", f"{__file__}/inside"],
    ],
)
def test_wrong_usage_gets_one_line(export, arguments):
    assert len(export(*arguments, status=2).stderr.splitlines()) == 1


def test_a_revisit_without_its_original_is_listed_and_makes_the_export_incomplete(export, tmp_path):
    build_collection(tmp_path, [PAGES[1], PAGES[3]])
    done = export("jsonl", "-", source=tmp_path, status=1)
    assert len(lines(done.stdout)) == 1
    assert f"20260201000000 {URL}: " in done.stderr
