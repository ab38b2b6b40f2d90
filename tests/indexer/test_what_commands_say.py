"""The reading commands tell of what would otherwise go unnoticed, and briefly."""

import io
import json
import os
import shutil
import subprocess
import sys

import pytest
from warcio import WARCWriter

from heritrix_py.archive.updating import update_captures
from indexer import build_index
from tests.replay.serving import Server
from tests.support.archives import Page, add_pages, build_collection, write_warc

pytestmark = pytest.mark.in_process

SITE = "http://town.test"
FERRY = Page(f"{SITE}/", "<title>Town</title><p>The ferry <a href=/quay>leaves</a>")


def warnings_of_serve(collection):
    with Server(collection) as server:
        assert server.get("/health").status == 200
        return "".join(iter(server.process.stderr.readline, "Press Ctrl-C to stop.\n"))


def test_captures_made_since_indexing_are_never_left_out_in_silence(cli, tmp_path):
    collection = build_collection(tmp_path, [FERRY])
    assert "not searchable yet" in warnings_of_serve(collection)
    build_index(tmp_path)
    add_pages(collection, [Page(f"{SITE}/quay", "<p>Another ferry")])
    commands = [("search", "ferry"), ("trend", "ferry"), ("links", "--top", "pages")]
    for command in commands:
        done = cli(*command, "-c", tmp_path, "--json")
        assert json.loads(done.stdout)
        assert 'latest captures are not searchable yet. Run "heritrix-py index -c' in done.stderr
    build_index(tmp_path)
    assert cli(*commands[0], "-c", tmp_path).stderr == ""


def test_a_build_that_was_stopped_before_it_ranked_the_links_is_told_of(cli, tmp_path):
    def stop_at_the_links(progress):
        if progress.stage == "links":
            raise KeyboardInterrupt

    collection = build_collection(tmp_path, [FERRY])
    build_index(tmp_path)
    add_pages(collection, [Page(f"{SITE}/quay", "<a href=/>Town</a>")])
    with pytest.raises(KeyboardInterrupt):
        build_index(tmp_path, progress=stop_at_the_links)
    assert "not ranked yet" in cli("links", f"{SITE}/", "-c", tmp_path).stderr
    build_index(tmp_path)
    assert cli("links", f"{SITE}/", "-c", tmp_path).stderr == ""


def test_an_index_that_is_left_behind_or_lost_is_told_of(cli, tmp_path):
    warc, root, disk = write_warc(tmp_path, [FERRY]), tmp_path / "collection", tmp_path / "disk"
    cli("index", warc, "-c", root)
    assert f"{root / 'index'} can be deleted" in cli("index", "--index-dir", disk, "-c", root).stderr
    assert "deleted" not in cli("index", "--index-dir", disk, "-c", root).stderr
    shutil.rmtree(disk)
    assert "Not everything is indexed" in cli("stats", "-c", root).stderr


def test_stats_counts_the_sites_that_it_does_not_read(cli, tmp_path):
    images = [Page(f"http://h{number}.test/", b"GIF89a", content_type="image/gif") for number in range(1010)]
    update_captures(build_collection(tmp_path, images))
    assert "and 1,002 more" in cli("stats", "-c", tmp_path).stdout
    assert len(json.loads(cli("stats", "--json", "-c", tmp_path).stdout)["sites"]) == 1010


def test_an_export_blames_a_missing_file_for_nothing_but_its_captures(cli, tmp_path):
    from_elsewhere = tmp_path / "disk" / "old.warc"
    from_elsewhere.parent.mkdir()
    with from_elsewhere.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        response, request = (
            writer.create_warc_record(FERRY.url, kind, io.BytesIO(block), len(block))
            for kind, block in [
                ("response", b"HTTP/1.1 200 OK\r\n\r\n"),
                ("request", b"GET / HTTP/1.1\r\n\r\n"),
            ]
        )
        writer.write_request_response_pair(request, response)
    cli("index", from_elsewhere.parent, "-c", tmp_path / "collection")
    from_elsewhere.unlink()
    done = cli("export", "warc", "-o", tmp_path / "out.warc.gz", "-c", tmp_path / "collection")
    assert (done.returncode, "belong to no capture" in done.stderr) == (1, False)
    assert "old.warc can't be read (No such file or directory)" in done.stderr


def test_a_moved_folder_is_named_until_its_new_place_is_given(cli, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    warc = write_warc(old, [FERRY])
    collection = build_collection(tmp_path / "collection")
    said = cli("index", old, "-c", collection.root).stderr
    assert f"now reads from {old}." in said
    assert "heritrix-py serve -c" in said
    old.rename(new)
    for said in (cli("stats", "-c", collection.root).stderr, warnings_of_serve(collection)):
        assert f"1 missing file cannot be opened: {warc}." in said
    assert f"now reads from {new}." in cli("index", new, "-c", collection.root).stderr
    assert warnings_of_serve(collection) == ""


def test_an_export_sums_up_its_omissions_unless_the_note_has_no_other_place(cli, tmp_path):
    empty = [Page(f"{SITE}/{number}?{'x' * 300}", "<p>") for number in range(12)]
    collection = build_collection(tmp_path / "collection", [FERRY, *empty]).root
    to_file = cli("export", "jsonl", "-o", tmp_path / "out.jsonl", "-c", collection).stderr
    assert "…: it has no visible text (and 11 more like it)" in to_file
    assert "x" * 100 not in to_file
    to_pipe = cli("export", "jsonl", "-o", "-", "-c", collection).stderr
    assert all(page.url in to_pipe for page in empty)


def test_a_gzipped_warc_under_a_plain_name_is_remarked_on(cli, tmp_path):
    collection = build_collection(tmp_path / "collection", [FERRY]).root
    done = cli("export", "warc", "-o", tmp_path / "out.warc", "-c", collection)
    assert (done.returncode, "is gzipped" in done.stderr) == (0, True)


def test_a_hit_without_a_title_goes_by_its_name_and_a_trend_without_hits_says_so(cli, tmp_path):
    build_collection(
        tmp_path, [Page(f"{SITE}/tide%20table.txt?v=1", "High water", content_type="text/plain")]
    )
    build_index(tmp_path)
    assert cli("search", "water", "-c", tmp_path).stdout.startswith("1. tide table.txt\n")
    assert "No pages match." in cli("trend", "fire", "-c", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["export"], "Choose from warc, wacz"), (["index", f"{SITE}/"], f"heritrix-py archive {SITE}/")],
)
def test_a_newcomer_s_slip_gets_one_line_of_advice(cli, arguments, advice):
    done = cli(*arguments)
    assert (done.returncode, done.stderr.count("\n"), advice in done.stderr) == (2, 1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="takes away root's right to write anywhere with setpriv")
def test_a_read_only_collection_is_read_and_a_refusal_names_the_folder(tmp_path):
    root = build_collection(tmp_path / "kept", [FERRY]).root
    build_index(root)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        command = [*as_a_user, sys.executable, "-m", "heritrix_py", *arguments, "-c", root]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240)

    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    try:
        assert "1 page matches" in run("search", "ferry").stdout
        assert run("export", "csv", "-o", tmp_path / "out.csv").returncode == 0
        assert f"cannot write in {root}." in run("export", "csv", "-o", root / "out.csv").stderr
        assert f"heritrix-py index {root / 'warcs'} -c NEW-FOLDER" in run("index").stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)


def test_index_names_the_largest_files_that_it_passes_over(cli, tmp_path):
    write_warc(old := tmp_path / "old", [FERRY])
    for name, size in {"a.txt": 1, "b.cdx": 20, "c.log": 30, "crawls.tar": 9000}.items():
        (old / name).write_bytes(b"x" * size)
    said = cli("index", "old", cwd=tmp_path).stderr
    assert "4 files in no archive format. The largest: old/crawls.tar, old/c.log, old/b.cdx\n" in said


def test_a_command_run_inside_a_collection_is_pointed_to_it(cli, tmp_path):
    build_collection(tmp_path, [FERRY])
    assert f"but {tmp_path} is one. Name that with -c." in cli("stats", cwd=tmp_path).stderr
