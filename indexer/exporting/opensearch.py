"""Load documents into an OpenSearch index through the bulk API.

A document's ID derives from what it is, and not from any number in our indexes. Sending it again, even
after a rebuild, therefore replaces it.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.errors import BadInput, HeritrixError
from indexer.exporting.entries import Entry, entries_with_sources
from indexer.exporting.note import Note
from indexer.exporting.opensearch_server import RETRIES, RUN_AGAIN, Answer, Server
from indexer.exporting.selection import SelectedText, Selection

MAPPING_VERSION = 1
BULK_BYTES = 5 << 20

# A query may have 1,024 clauses.
_DELETED_AT_ONCE = 300
_OWNER = "heritrix-py"
# Lucene refuses a term of over 32,766 bytes, and a character may take four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_PROPERTIES = (
    {name: _KEYWORD for name in Entry._fields if name != "number"}
    | {name: {"type": "text"} for name in ("title", "author", "text")}
    | {name: {"type": "long"} for name in ("status", "captures", "warc_offset")}
    | {name: {"type": "date", "ignore_malformed": True} for name in ("date", "published")}
)


class _Document(NamedTuple):
    url: str
    timestamp: str
    lines: bytes
    """The action and the source, as a bulk request has them."""


def prepare_index(server: Server, by: str) -> None:
    """Make the index, or give the mapping to one that exists. Its IDs must be of the same kind, `by`."""
    mapping: dict[str, Any] = {
        "_meta": {_OWNER: {"version": MAPPING_VERSION, "by": by}},
        "properties": _PROPERTIES,
    }
    found = server.ask("GET", "/_mapping")
    if found.status == 404:
        answer = server.ask("PUT", "", json.dumps({"mappings": mapping}).encode())
    else:
        mapping["_meta"] = _checked_meta(server, found, by) | mapping["_meta"]
        answer = server.ask("PUT", "/_mapping", json.dumps(mapping).encode())
    if answer.status != 200 or "acknowledged" not in answer.value:
        raise _refusal(server, "the mapping", answer)


def load(selection: Selection, server: Server, bulk_bytes: int = BULK_BYTES) -> None:
    """Send the selection to a prepared index. Documents that the server refuses are faults in the note."""
    by = selection.request.by
    _delete_withheld(server, selection.index)
    documents = (_document(selected, entry, by) for selected, entry in entries_with_sources(selection))
    for batch in _batches(documents, bulk_bytes):
        _deliver(server, batch, selection.note)
    # This only makes the last documents searchable a moment sooner, so a user may lack the right to it.
    server.ask("POST", "/_refresh")


def _delete_withheld(server: Server, captures: CaptureIndex) -> None:
    """An earlier export may have sent them."""
    withheld = iter(captures.blocked_captures())
    while some := list(islice(withheld, _DELETED_AT_ONCE)):
        each = [
            {"bool": {"filter": [{"term": {"url": url}}, {"term": {"timestamp": timestamp}}]}}
            for url, timestamp in some
        ]
        answer = server.ask(
            "POST", "/_delete_by_query", json.dumps({"query": {"bool": {"should": each}}}).encode()
        )
        if answer.status != 200 or answer.value.get("failures") or "deleted" not in answer.value:
            raise _refusal(server, "to delete the documents of withheld captures", answer)


def _checked_meta(server: Server, found: Answer, by: str) -> dict[str, Any]:
    """The notes in the mapping of an existing index. A new mapping replaces them all, others' too."""
    try:
        (index,) = found.value.values()
        meta = dict(index["mappings"].get("_meta", {}))
        ours = meta.get(_OWNER, {"version": MAPPING_VERSION, "by": by})
        is_newer, was_by = ours["version"] > MAPPING_VERSION, ours["by"]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _refusal(server, "a request for its mapping", found) from None
    if is_newer:
        raise HeritrixError(
            f"{server.address} was made by a newer heritrix-py. Upgrade, or name a new index."
        )
    if was_by != by:
        raise BadInput(f"{server.address} was loaded with --by {was_by}. Use that, or name a new index.")
    return meta


def _refusal(server: Server, what: str, answer: Answer) -> HeritrixError:
    if "error" not in answer.value:
        return HeritrixError(
            f"{server.address} does not answer as an OpenSearch index does (status {answer.status}). "
            "Check the address."
        )
    advice = "Check the user's rights." if answer.status == 403 else "Correct that, or name a new index."
    return HeritrixError(f"{server.address} refused {what} ({server.reason(answer)}). {advice}")


def _document(selected: SelectedText, entry: Entry, by: str) -> _Document:
    identity = [by, entry.url]
    if by == "version":
        identity += [entry.title, selected.stored.read(0, len(selected.stored))]
    elif by == "capture":
        identity += [entry.timestamp, entry.record_id, entry.digest]
    action = {"index": {"_id": hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]}}
    source = {name: getattr(entry, name) for name in _PROPERTIES}
    lines = f"{json.dumps(action)}\n{json.dumps(source, ensure_ascii=False)}\n"
    return _Document(entry.url, entry.timestamp, lines.encode(errors="replace"))


def _batches(documents: Iterable[_Document], most: int) -> Iterator[list[_Document]]:
    """Runs of at most `most` bytes. A larger document goes alone."""
    batch: list[_Document] = []
    size = 0
    for document in documents:
        if batch and size + len(document.lines) > most:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.lines)
    if batch:
        yield batch


def _deliver(server: Server, batch: list[_Document], note: Note) -> None:
    """Send a batch, and then again those of its documents that the server was too busy for."""
    fruitless = 0
    while True:
        busy = []
        for document, outcome in zip(batch, _outcomes(server, batch), strict=True):
            if outcome.status in (429, 503):
                busy.append(document)
                why = server.reason(outcome)
            elif outcome.status not in (200, 201):
                note.written -= 1
                reason = f"the server refused it ({server.reason(outcome)})"
                note.leave_out_at(document.url, document.timestamp, reason)
        if not busy:
            return
        fruitless = fruitless + 1 if len(busy) == len(batch) else 0
        if fruitless > RETRIES:
            raise HeritrixError(f"{server.address.server} stayed busy ({why}). {RUN_AGAIN}")
        server.pause(max(fruitless - 1, 0))
        batch = busy


def _outcomes(server: Server, batch: list[_Document]) -> list[Answer]:
    """The server's answer for each document. A request that is too large for it is sent in halves."""
    body = b"".join(document.lines for document in batch)
    half = len(batch) // 2
    answer = server.ask("POST", "/_bulk", body, "application/x-ndjson", can_shrink=half > 0)
    if answer.wants_less:
        if half:
            return _outcomes(server, batch[:half]) + _outcomes(server, batch[half:])
        return [Answer(413, {"error": f"its {len(body):,} bytes are more than a request may hold"})]
    try:
        outcomes = [Answer(int(item["index"]["status"]), item["index"]) for item in answer.value["items"]]
    except (KeyError, TypeError, ValueError):
        outcomes = []
    if len(outcomes) != len(batch):
        raise _refusal(server, "the documents", answer)
    return outcomes
