"""The export against a real OpenSearch, which listens on loopback only."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest
import requests

from tests.support.archives import Page, add_pages, build_collection

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name == "nt", reason="OpenSearch is started by its shell script"),
    pytest.mark.timeout(600),
]

PEER = Path(__file__).parents[3] / ".peers/opensearch/bin/opensearch"
NOBODY = 65534
SETTINGS = {
    "node.name": "test",
    "network.host": "127.0.0.1",
    "http.port": 0,
    "transport.port": 0,
    "node.portsfile": True,
    "discovery.type": "single-node",
    "cluster.routing.allocation.disk.threshold_enabled": False,
}
JVM_OPTIONS = ["-Xms256m", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def reachable_by_all(path):
    return all(folder.stat().st_mode & 0o001 for folder in path.parents)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def installation(script, folder):
    """OpenSearch's home and Java's, in places that an ordinary user can reach."""
    home = script.resolve().parents[1]
    java = home.parents[1] / "lib/jvm"
    copy = partial(shutil.copytree, symlinks=True, copy_function=link_or_copy)
    # In a conda environment, Java and the libraries that it needs lie beside OpenSearch.
    if java.is_dir() and os.geteuid() == 0 and not reachable_by_all(java):
        java = copy(java.parent, folder / "lib") / "jvm"
    home = copy(home, folder / "home")
    # The package lacks these, and the server may not make them.
    for name in ("plugins", "extensions"):
        (home / name).mkdir(exist_ok=True)
    return home, java


def configure(home, work):
    config = work / "config"
    config.mkdir(parents=True)
    shutil.copyfile(home / "config/log4j2.properties", config / "log4j2.properties")
    # The options that are left out write into the installation.
    shipped = (home / "config/jvm.options").read_text().splitlines()
    kept = [line for line in shipped if not any(word in line for word in ("logs/", "HeapDump", "G1", "-Xm"))]
    (config / "jvm.options").write_text("\n".join([*kept, *JVM_OPTIONS, ""]))
    places = {"path.data": str(work / "data"), "path.logs": str(work / "logs")}
    (config / "opensearch.yml").write_text(json.dumps(SETTINGS | places))
    return {"PATH": os.defpath, "OPENSEARCH_PATH_CONF": str(config), "OPENSEARCH_TMPDIR": str(work)}


@pytest.fixture(scope="module")
def opensearch(program):
    """The server's address. It refuses to run as root, and pytest's folders are closed to other users."""
    script = PEER if PEER.exists() else Path(program("opensearch"))
    with tempfile.TemporaryDirectory(prefix="opensearch-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        home, java = installation(script, folder)
        work, output = folder / "work", folder / "output"
        environment = configure(home, work)
        if java_home := java if java.is_dir() else os.environ.get("JAVA_HOME"):
            environment["OPENSEARCH_JAVA_HOME"] = str(java_home)
        user = {}
        if os.geteuid() == 0:
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in [work, *work.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)
        with output.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                [home / "bin/opensearch"], cwd=work, env=environment, **streams, **user
            )
        try:
            ports, deadline = work / "logs/http.ports", time.monotonic() + 480
            while not ports.exists():
                assert process.poll() is None, output.read_text()[-4000:]
                assert time.monotonic() < deadline, output.read_text()[-4000:]
                time.sleep(0.2)
            address = f"http://{ports.read_text().split()[0]}"
            assert address.startswith("http://127.0.0.1:")
            ask("GET", f"{address}/_cluster/health?wait_for_status=yellow&timeout=60s")
            yield address
        finally:
            process.kill()
            process.wait()


def ask(method, url, body=None):
    with requests.Session() as session:
        session.trust_env = False
        response = session.request(method, url, json=body, timeout=120)
    assert response.ok, response.text
    return response.json()


def found(index, query):
    hits = ask("POST", f"{index}/_search", {"query": query})["hits"]["hits"]
    return sorted((hit["_source"]["url"], hit["_source"]["timestamp"][:4]) for hit in hits)


def page(name, text, year="2020"):
    return Page(f"http://a.test/{name}", f"<title>{name}</title><p>{text}</p>", timestamp=f"{year}0101000000")


@pytest.fixture
def collection(tmp_path):
    return build_collection(tmp_path / "c", [page("tides", "spring tide"), page("boats", "Fähre 渡船")])


def test_the_next_export_deletes_what_has_been_blocked(opensearch, collection, cli):
    index = f"{opensearch}/takedown"
    add_pages(collection, [page("tides", "neap tide", "2021")])
    assert cli("export", "opensearch", "-o", index, "-c", collection.root).returncode == 0
    assert cli("block", "http://a.test/tides", "--to", "2020", "-c", collection.root).returncode == 0
    assert cli("export", "opensearch", "-o", index, "-c", collection.root).returncode == 0
    assert sorted(found(index, {"match_all": {}})) == [
        ("http://a.test/boats", "2020"),
        ("http://a.test/tides", "2021"),
    ]


def test_documents_are_searchable_and_later_runs_add_only_new_versions(opensearch, collection, cli):
    index = f"{opensearch}/harbour"
    done = cli("export", "opensearch", "-o", index, "-c", collection.root)
    assert done.returncode == 0, done.stderr
    assert found(index, {"match": {"text": "fähre"}}) == [("http://a.test/boats", "2020")]

    add_pages(collection, [page("tides", "neap tide", "2021"), page("boats", "Fähre 渡船", "2022")])
    assert cli("index", "--rebuild", "-c", collection.root).returncode == 0
    assert cli("export", "opensearch", "-o", index, "-c", collection.root).returncode == 0
    assert ask("GET", f"{index}/_count")["count"] == 3
    assert len(found(index, {"term": {"url": "http://a.test/tides"}})) == 2
    assert found(index, {"range": {"date": {"gte": "2022-01-01"}}}) == [("http://a.test/boats", "2022")]

    other = cli("export", "opensearch", "-o", index, "--by", "url", "-c", collection.root)
    assert (other.returncode, "--by version" in other.stderr) == (2, True)


def test_a_refused_document_is_named_and_the_rest_arrive(opensearch, collection, cli):
    index = f"{opensearch}/picky"
    fail = {"convert": {"field": "title", "type": "integer"}}
    ask("PUT", f"{opensearch}/_ingest/pipeline/numbers", {"processors": [fail]})
    ask("PUT", index, {"settings": {"default_pipeline": "numbers"}})
    add_pages(collection, [page("1066", "spring landing")])
    done = cli("export", "opensearch", "-o", index, "--query", "spring", "-c", collection.root)
    assert done.returncode == 1
    assert "http://a.test/tides: the server refused it (status 400" in done.stderr
    assert found(index, {"match_all": {}}) == [("http://a.test/1066", "2020")]


def test_an_index_with_other_field_types_is_left_alone(opensearch, collection, cli):
    index = f"{opensearch}/other"
    ask("PUT", index, {"mappings": {"properties": {"title": {"type": "long"}}}})
    done = cli("export", "opensearch", "-o", index, "-c", collection.root)
    assert (done.returncode, "refused the mapping" in done.stderr) == (1, True)
    assert found(index, {"match_all": {}}) == []


def test_requests_shrink_to_fit_a_server_with_little_memory(opensearch, collection, cli):
    index, limit = f"{opensearch}/small", "network.breaker.inflight_requests.limit"
    add_pages(collection, [page(f"long{number}", "ebb and flow " * 1000) for number in range(20)])
    ask("PUT", f"{opensearch}/_cluster/settings", {"transient": {limit: "100kb"}})
    try:
        done = cli("export", "opensearch", "-o", index, "-c", collection.root)
    finally:
        ask("PUT", f"{opensearch}/_cluster/settings", {"transient": {limit: None}})
    assert done.returncode == 0, done.stderr
    assert ask("GET", f"{index}/_count")["count"] == 22
    (node,) = ask("GET", f"{opensearch}/_nodes/stats/breaker")["nodes"].values()
    assert node["breakers"]["in_flight_requests"]["tripped"] > 0
