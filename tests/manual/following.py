"""Follows a page as a reader would, and looks for the effect of each command."""

import gzip
import json
import re
import shutil
import zipfile
from contextlib import contextmanager, nullcontext
from uuid import uuid4

from indexer import Searcher
from tests.manual.parsing import Call, calls_in, without_brackets, words_of
from tests.manual.terminal import SERVING, get
from tests.support.archives import Page, write_warc

# What a command's result must hold. Any other command must print something, or write a file.
RESULTS = {
    "audit": r"example\.org",
    "changes": r"\[-\d+-\] \{\+\d+\+\}|\"changed\"",
    "explain": r"example\.org",
    "links": r"example\.org",
    "search": r"https://\S*example\.org/",
    "stats": r"example\.org",
    "status": r"finished",
    "trend": r"[1-9][\d.]* ?%|\"share\"",
    "verify": r"[1-9][\d,]* records|\"records\": [1-9]",
}
BLOCK_ORDERS = {"--prefix", "--site", "--digest", "--undo"}


def follow(page, terminal, collection, skip=lambda line: False):
    """`collection` is copied in for a command that needs one, unless the page has made its own."""
    for block in page.blocks:
        for line in block.commands:
            if line.startswith("export "):
                settings = words_of(terminal.localised(line))[1:]
                terminal.environment.update(setting.split("=", 1) for setting in settings)
            elif not skip(line):
                try:
                    _follow_line(page, block, line, terminal, collection)
                except Exception as error:
                    error.add_note(f"{page.name}: {line}")
                    raise


def _follow_line(page, block, line, terminal, collection):
    line = without_brackets(line)
    calls = calls_in(line) or [Call("shell", set(), {"arguments": []})]
    call, folder = calls[-1], terminal.folder
    root = folder / call.given.get("--collection", ["collection"])[0].removeprefix("~").lstrip("/")
    has_sources = call.given["arguments"] or "--seeds" in call.given
    makes_its_own = call.name == "demo" or (has_sources and (call.name == "index" or _crawls(call)))
    if not root.exists() and not makes_its_own:
        shutil.copytree(collection, root)
    written = re.findall(r"(?:>|-o|--output) +(?!-\s|/dev/|https?:)([\w~][^\s'\"]*)", line)
    for name in set(words_of(line)) - set(written):
        for shown, text in page.files_for(block, name).items():
            (folder / shown).write_text(terminal.with_our_receiver(text), encoding="utf-8")

    line = terminal.localised(line)
    for each in calls:
        line = terminal.with_options(line, each)
    terminal.web.edition += 1
    with _effect(call, root, terminal.web):
        result = _run(line, call, terminal)
    for name in written:
        sought = rb"\w" if call.name in ("get", "profiles", "shell") else rb"example\.org"
        assert re.search(sought, _contents(folder / name.removeprefix("~/"))), f"{name} has nothing in it"
    if result is not None and not written and call.given["arguments"] != ["opensearch"]:
        assert re.search(RESULTS.get(call.name, r"\w"), result), f"no result in {result!r}"
        if "--json" in call.given and "|" not in words_of(line):
            assert json.loads(result)


def _contents(path):
    if path.is_dir():
        return b"".join(map(_contents, path.iterdir()))
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as members:
            return b"".join(map(members.read, members.namelist()))
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def _crawls(call):
    return "--delay" in call.accepts


def _run(line, call, terminal):
    """The result, or None from a command that runs until it is stopped."""
    if "_COMPLETE=" in line:
        return terminal.run(f"{line}; complete -p heritrix-py")
    if "--help" in call.given:
        return terminal.run(line)
    if "--port" in call.accepts and "--no-serve" not in call.given:
        with terminal.running(line, r"Serving .*" + SERVING) as ready:
            word = "the" if call.name == "demo" else "lighthouse OR harbour OR tide OR flood"
            answer = get(ready[1], f"/api/search?q={word}")
            assert answer.ok and answer.json()["hits"], answer.text
        return None
    if call.name == "watch" and "--once" not in call.given:
        with terminal.running(line, "next visit"):
            return None
    return terminal.run(line)


def _effect(call, root, web):
    if call.given.keys() & {"--help", "--dry-run", "--forget"}:
        return nullcontext()
    if _crawls(call):
        return _captures_pages(call, root, web)
    if call.name == "export" and call.given["arguments"] == ["opensearch"]:
        return _sends_documents(web)
    if call.name == "index":
        return _indexes(call, root)
    if call.name == "block" and (call.given["arguments"] or call.given.keys() & BLOCK_ORDERS):
        return _changes_file(root / "state" / "blocks.json")
    return nullcontext()


@contextmanager
def _captures_pages(call, root, web):
    before = set(root.glob("warcs/*.warc.gz"))
    is_repeat = call.name == "watch" and root.exists() and not call.given["arguments"]
    web.site.log.clear()
    yield
    records = b"".join(gzip.decompress(path.read_bytes()) for path in set(root.glob("warcs/*.gz")) - before)
    responses = [each for each in records.split(b"\r\n\r\nWARC/1.") if b"\r\n\r\nHTTP/1.1 200 " in each]
    assert any(b"text/html" in response for response in responses), "no page was captured"
    if is_repeat and call.given.keys() & {"--notify", "--subscriptions"}:
        assert "insulin" in (root / "state" / "notices.atom").read_text(encoding="utf-8")
    if call.name == "harvest":
        assert any(b"application/pdf" in response for response in responses), "no document was captured"


@contextmanager
def _indexes(call, root):
    word = "lighthouse"
    if not call.given["arguments"]:
        word = uuid4().hex[:12]
        write_warc(root / "warcs", [Page(f"https://example.org/{word}", f"<p>{word}</p>")])
    yield
    with Searcher(root) as searcher:
        assert searcher.search(word).hits, "the new page is not found"


@contextmanager
def _sends_documents(web):
    web.site.log.clear()
    yield
    assert any(b"https://example.org/" in visit.body for visit in web.site.log), "no document was sent"


@contextmanager
def _changes_file(path):
    before = path.read_bytes() if path.exists() else None
    yield
    assert path.read_bytes() != before, f"{path.name} is as it was"
