"""The export against a stand-in for OpenSearch that can be busy, refuse and misbehave."""

import json
import os
import ssl
from base64 import b64encode
from contextlib import closing

import pytest
import trustme

from heritrix_py.archive.blocks import BlockKind, add_block
from heritrix_py.errors import BadInput, HeritrixError
from indexer import build_index
from indexer.exporting.note import Request
from indexer.exporting.opensearch import load, prepare_index
from indexer.exporting.opensearch_server import PASSWORD_VARIABLE, RETRIES, Server, parse_address
from indexer.exporting.selection import Selection
from tests.support.archives import Page, build_collection
from tests.support.sites import Reply

PAGES = 12


def reply(value, status=200):
    return Reply(json.dumps(value), status, "application/json")


class StandIn:
    """`whole(visit)` may answer a bulk request in its place, and `status_of(source)` judges a document."""

    def __init__(self, site):
        self.url = site.url("/harbour")
        self.stored, self.accepted, self.bodies = {}, 0, []
        self.whole = lambda visit: False
        self.status_of = lambda source: 201
        site.handle("/harbour", lambda visit: reply({"acknowledged": True}))
        site.handle("/harbour/_bulk", self.bulk)

    def bulk(self, visit):
        self.bodies.append(visit.body)
        if (answer := self.whole(visit)) is not False:
            return answer
        lines, items = [json.loads(line) for line in visit.body.splitlines()], []
        for action, source in zip(lines[::2], lines[1::2], strict=True):
            item = {"status": self.status_of(source)}
            if item["status"] == 201:
                self.stored[action["index"]["_id"]] = source
                self.accepted += 1
            else:
                item["error"] = {"type": "trouble", "reason": "not\n\x1b[2Jnow"}
            items.append({"index": item})
        return reply({"items": items})


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    pages = [Page(f"http://a.test/{n}", f"<p>tide {'ebb ' * (900 if n == 3 else n)}") for n in range(PAGES)]
    made = build_collection(tmp_path_factory.mktemp("opensearch") / "c", pages)
    build_index(made.root)
    return made


@pytest.fixture
def stand_in(site):
    return StandIn(site)


def export(collection, url, by="version", **options):
    with (
        closing(Server(parse_address(url), first_pause=0.001)) as server,
        Selection(collection, Request(by=by), "text") as selection,
    ):
        prepare_index(server, by)
        load(selection, server, **options)
        return selection.note.written, [omission.url for omission in selection.note.omissions()]


@pytest.mark.parametrize("by", ["url", "version", "capture"])
def test_a_second_run_adds_nothing(collection, stand_in, by):
    assert export(collection, stand_in.url, by) == export(collection, stand_in.url, by) == (PAGES, [])
    assert len(stand_in.stored) == PAGES


def test_a_server_that_will_not_delete_what_is_blocked_fails_the_export(stand_in, site, tmp_path):
    collection = build_collection(
        tmp_path, [Page("http://a.test/", "<p>tide"), Page("http://b.test/", "<p>ebb")]
    )
    build_index(tmp_path)
    add_block(collection, BlockKind.SITE, "b.test", "")
    site.handle("/harbour/_delete_by_query", lambda visit: reply({"error": "forbidden"}, 403))
    with pytest.raises(HeritrixError, match="refused to delete"):
        export(collection, stand_in.url)
    assert b"http://b.test/" in site.log[-1].body


def test_only_a_single_document_may_pass_the_bound_on_a_request(collection, stand_in):
    export(collection, stand_in.url, bulk_bytes=2000)
    assert [body.count(b"\n") for body in stand_in.bodies if len(body) > 2000] == [2]
    assert len(stand_in.bodies) < len(stand_in.stored) == PAGES


def test_a_busy_server_and_a_dropped_connection_are_tried_again(collection, stand_in, site):
    answers = [Reply(status=429, headers={"Retry-After": "1"}), None, Reply(status=503)]
    stand_in.whole = lambda visit: answers.pop(0) if answers else False
    assert export(collection, stand_in.url) == (PAGES, [])
    first, second, *_ = (visit.time for visit in site.log if visit.path.endswith("_bulk"))
    assert second - first >= 0.99
    assert stand_in.accepted == PAGES


def test_only_the_documents_that_met_429_are_sent_again(collection, stand_in):
    stand_in.status_of = lambda source: 201 if stand_in.accepted < len(stand_in.bodies) else 429
    assert export(collection, stand_in.url) == (PAGES, [])
    assert [body.count(b"\n") // 2 for body in stand_in.bodies] == list(range(PAGES, 0, -1))


@pytest.mark.parametrize(
    "fault", [{"whole": lambda visit: Reply(status=429)}, {"status_of": lambda source: 429}]
)
def test_a_server_that_stays_busy_ends_the_export(collection, stand_in, fault):
    vars(stand_in).update(fault)
    with pytest.raises(HeritrixError, match=r"stayed busy \(status 429"):
        export(collection, stand_in.url)
    assert len(stand_in.bodies) == RETRIES + 1


def test_a_request_too_large_for_the_server_costs_only_the_document_that_is(collection, stand_in):
    stand_in.whole = lambda visit: len(visit.body) > 3000 and Reply(status=413)
    assert export(collection, stand_in.url) == (PAGES - 1, ["http://a.test/3"])
    assert len(stand_in.stored) == PAGES - 1


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("/_bulk", reply({"items": []}), "does not answer as an OpenSearch"),
        ("/_bulk", reply({"error": "no"}, 403), "rights"),
        ("/_mapping", Reply("<h1>Welcome</h1>"), "does not answer as an OpenSearch"),
        ("/_mapping", Reply(status=302, headers={"Location": "/login"}), "redirect"),
        ("/_mapping", Reply(status=401), "asks for a password"),
        (
            "/_mapping",
            reply({"harbour": {"mappings": {"_meta": {"heritrix-py": {"version": 2, "by": "url"}}}}}),
            "newer",
        ),
    ],
)
def test_other_answers_are_explained(collection, stand_in, site, path, answer, message):
    site.handle(f"/harbour{path}", lambda visit: answer)
    with pytest.raises(HeritrixError, match=message):
        export(collection, stand_in.url)


@pytest.mark.parametrize(
    "address",
    [
        "out.json",
        "-",
        "http://me:secret@h",
        "http://me:secret/x@h/i",
        "http://me:1#secret@h/i",
        "http://h/A*",
    ],
)
def test_a_bad_address_is_refused_without_its_password(address):
    with pytest.raises(BadInput) as refusal:
        parse_address(address)
    assert "secret" not in str(refusal.value)


def test_the_command_lists_refused_documents_and_keeps_secrets(collection, stand_in, site, cli):
    stand_in.status_of = lambda source: 400 if source["url"].endswith("/5") else 201
    address = stand_in.url.replace("//", "//ann:s%C3%A9cret@")
    proxied = os.environ | {"http_proxy": site.origin, "no_proxy": "", "NO_PROXY": ""}
    done = cli("export", "opensearch", "-o", address, "--json", "-c", collection.root, env=proxied)
    assert done.returncode == 1
    assert "http://a.test/5: the server refused it (status 400 trouble: not" in done.stderr
    report = json.loads(done.stdout)
    assert (report["written"], report["faults"], report["path"]) == (PAGES - 1, 1, stand_in.url)
    assert "cret" not in done.stdout + done.stderr
    assert "\x1b" not in done.stderr
    token = b64encode("ann:sécret".encode()).decode()
    assert {visit.headers["Authorization"] for visit in site.log} == {f"Basic {token}"}


def test_a_password_that_the_server_repeats_is_masked(collection, stand_in, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "open/sesame")
    stand_in.whole = lambda visit: reply({"error": "open/sesame is too short"}, 400)
    with pytest.raises(HeritrixError, match=r"400 \*\*\* is too short"):
        export(collection, stand_in.url.replace("//", "//ann@"))


def test_a_private_authority_is_trusted_only_when_it_is_named(collection, make_site, cli, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    stand_in = StandIn(make_site(tls=context))
    with pytest.raises(HeritrixError, match="--ca-file"):
        export(collection, stand_in.url)
    with pytest.raises(BadInput, match="No certificate"):
        Server(parse_address(stand_in.url), tmp_path / "absent.pem")
    options = ["--ca-file", tmp_path / "ca.pem", "-c", collection.root]
    assert cli("export", "opensearch", "-o", stand_in.url, *options).returncode == 0
    assert len(stand_in.stored) == PAGES
