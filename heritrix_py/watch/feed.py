"""The latest notices as an Atom feed (RFC 4287)."""

import uuid
from contextlib import closing
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, tostring

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.redaction import Redactor
from heritrix_py.watch.database import open_database
from heritrix_py.watch.notices import Notice, one_line
from heritrix_py.watch.outbox import as_shown, latest_notices
from heritrix_py.web.timestamps import parse_timestamp

MOST_ENTRIES = 500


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
    _add(feed, "id", uuid.uuid5(uuid.NAMESPACE_URL, f"{collection.root.as_uri()}#{job or ''}").urn)
    _add(feed, "title", one_line(f"Notices from {title}"))
    _add(feed, "updated", _date(entries[0][1].noticed if entries else "19700101000000"))
    _add(SubElement(feed, "author"), "name", "heritrix-py")
    SubElement(feed, "link", href=base_url)
    for name, notice in entries:
        _add_entry(feed, name, notice, base_url)
    document: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return document


def _add_entry(feed: Element, name: str, notice: Notice, base_url: str) -> None:
    entry = SubElement(feed, "entry")
    _add(entry, "id", f"urn:uuid:{name}")
    _add(entry, "title", notice.heading, type="text")
    _add(entry, "updated", _date(notice.noticed))
    _add(entry, "content", notice.body(base_url), type="text")
    SubElement(entry, "category", term=notice.kind)
    SubElement(entry, "link", href=notice.replay_link(base_url) or notice.url)


def _add(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(parent, tag, attributes).text = text


def _date(timestamp: str) -> str:
    return f"{parse_timestamp(timestamp):%Y-%m-%dT%H:%M:%SZ}"
