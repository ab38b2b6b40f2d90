"""The latest notices as an Atom feed (RFC 4287)."""

import uuid
from contextlib import closing
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.storage.files import new_file
from heritrix_py.watch.database import open_database
from heritrix_py.watch.memory import recall, watched_jobs
from heritrix_py.watch.notices import Notice, one_line
from heritrix_py.watch.outbox import as_shown, latest_notices
from heritrix_py.web.timestamps import parse_timestamp

MOST_ENTRIES = 500


def write_feeds(collection: Collection, base_url: str, job: str, path: Path | None) -> None:
    """The collection's feed goes into its state. The job's own goes to `path`, if there is one."""
    places: dict[Path, str | None] = {collection.state_dir / "notices.atom": None}
    if path:
        places[path] = job
    for place, name in places.items():
        with new_file(place, replace=True) as file:
            file.write(atom_feed(collection, base_url, name))


def rewrite_feeds(collection: Collection) -> None:
    """Bring the files that watches have written into line with the blocks."""
    with open_database(collection, read_only=True) as connection:
        for job in watched_jobs(connection):
            memory = recall(connection, job)
            path = Path(memory.feed)
            # A copy of a collection remembers the original's file.
            is_ours = path.is_file() and _feed_id(collection, job).encode() in path.read_bytes()
            if memory.base_url:
                write_feeds(collection, memory.base_url, job, path if is_ours else None)


def atom_feed(collection: Collection, base_url: str, job: str | None = None) -> bytes:
    """The feed of one job or of all. Its links lead to the replay server at `base_url`."""
    with (
        closing(CaptureIndex(collection)) as captures,
        open_database(collection, read_only=True) as connection,
    ):
        redactor = Redactor(captures)
        job = job and redactor.real_job(job)
        title = redactor.job(job) if job else collection.root.name
        notices = latest_notices(connection, job)
        shown = ((name, each) for name, notice in notices if (each := as_shown(notice, redactor)))
        entries = list(islice(shown, MOST_ENTRIES))
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", _feed_id(collection, job))
    _add(feed, "title", one_line(f"Notices from {title}"))
    _add(feed, "updated", _date(entries[0][1].noticed if entries else "19700101000000"))
    _add(SubElement(feed, "author"), "name", "heritrix-py")
    SubElement(feed, "link", href=base_url)
    for name, notice in entries:
        _add_entry(feed, name, notice, base_url)
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _feed_id(collection: Collection, job: str | None) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"{collection.root.as_uri()}#{job or ''}").urn


def _add_entry(feed: Element, name: str, notice: Notice, base_url: str) -> None:
    entry = SubElement(feed, "entry")
    _add(entry, "id", f"urn:uuid:{name}")
    _add(entry, "title", notice.heading, type="text")
    _add(entry, "updated", _date(notice.noticed))
    _add(entry, "content", notice.body(base_url), type="text")
    SubElement(entry, "category", term=notice.kind)
    SubElement(entry, "link", href=notice.replay_link(base_url) or notice.url or base_url)


def _add(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(parent, tag, attributes).text = text


def _date(timestamp: str) -> str:
    return f"{parse_timestamp(timestamp):%Y-%m-%dT%H:%M:%SZ}"
