import json

from heritrix_py.web.urls import resolve
from indexer import Searcher
from tests.support.archives import Page, write_warc


def test_an_outside_folder_is_remembered_and_its_index_may_lie_elsewhere(cli, tmp_path):
    old, collection = tmp_path / "old", tmp_path / "c"
    write_warc(old, [Page("http://h.test/1", "<p>puffin")])
    assert cli("index", old, "--index-dir", tmp_path / "fast", "-c", collection).returncode == 0
    damaged = write_warc(old, [Page("http://h.test/2", "<p>puffin two"), Page("http://h.test/3", "<p>lost")])
    damaged.write_bytes(damaged.read_bytes()[:-20])
    done = cli("index", "-c", collection)
    assert (done.returncode, f"{damaged}: damaged record at offset" in done.stderr) == (0, True)
    assert Searcher(collection).search("puffin").total == 2
    assert not (collection / "index").exists()

    old.rename(tmp_path / "unplugged")
    assert "unmounted" in cli("index", "-c", collection).stderr
    assert Searcher(collection).search("puffin").total == 2
    cli("index", "--forget", old, "-c", collection)
    assert cli("get", "http://h.test/1", "-c", collection).returncode == 1


def test_a_wrong_path_makes_no_collection(cli, tmp_path):
    done = cli("index", tmp_path / "typo", "-c", tmp_path / "c")
    assert (done.returncode, (tmp_path / "c").exists()) == (2, False)


def test_every_phrase_of_other_tools_archives_finds_its_url(cli, shared_data, tmp_path):
    assert cli("index", shared_data / "archives", "-c", tmp_path).returncode == 0
    searcher = Searcher(tmp_path)
    for file in json.loads((shared_data / "archives" / "manifest.json").read_text()):
        for wanted in file["search"]:
            # Two phrases leave out the text of a link in their middle, so only their words are on the page.
            has_gap = wanted["phrase"].endswith(("should obtain in", "fa parti o de"))
            query = wanted["phrase"] if has_gap else f'"{wanted["phrase"]}"'
            hits = searcher.search(query, limit=100).as_json()["hits"]
            urls = [each["url"] for hit in hits for each in (hit, *hit["copies"])]
            assert resolve(wanted["url"]) in urls, (file["file"], wanted)
    assert all(hit.url.startswith("http") for hit in searcher.search("wget", limit=100).hits)
