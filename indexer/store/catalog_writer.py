"""Change the catalog. Nothing shows to a reader, or survives a crash, until `commit`."""

import contextlib
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.storage.files import sync_folder
from heritrix_py.web.urls import resolve
from indexer.attributes.columns import no_columns
from indexer.attributes.extending import Described, extended
from indexer.attributes.table import Attributes
from indexer.attributes.values import Totals, from_moment
from indexer.errors import IndexDamaged
from indexer.store import relinking, textless
from indexer.store.attribute_files import open_attributes, write_attributes
from indexer.store.catalog import FILE, SCHEMA, connect, read_manifest, version_checksum
from indexer.store.manifest import Manifest
from indexer.store.packs import TextLocation

# Rewriting the attributes costs a pass over all of them. In a build it is put off until the captures to add
# are this share of those there, so all the passes together cost a few times the last one.
_GROWTH = 1 / 8
_ORIGINAL_GONE = "its original went away"
_MISSPELT = "it is to be indexed under the standard form of its URL"
# Format 1 kept URLs as they were recorded. This marks a catalog in which no version has such a URL.
_MARK_URLS_STANDARD = "PRAGMA user_version = 1"


class KnownPayload(NamedTuple):
    """A payload that was read before. It has either a version or a reason."""

    id: int
    version: int | None
    reason: str | None
    holder: int
    fingerprint: bytes | None
    has_other_links: bool


class KnownText(NamedTuple):
    version: int
    location: TextLocation


def create_catalog(folder: Path, capture_index: str) -> None:
    """Start an empty catalog that follows the capture index with this identity."""
    with contextlib.closing(connect(folder, "mode=rwc")) as database:
        database.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN; {SCHEMA}")
        database.execute("INSERT INTO manifest VALUES (?)", (Manifest(capture_index).to_json(),))
        database.execute(_MARK_URLS_STANDARD)
        database.commit()
    sync_folder(folder)


class CatalogWriter:
    """The only writer. Callers replace `manifest` as they go; `commit` stores it with the rows."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = connect(folder, "mode=rw")
        try:
            # Replaced files are deleted straight after a commit, so it must be on disk by then.
            self._database.executescript("PRAGMA synchronous = FULL; PRAGMA cache_size = -32000")
            textless.keep_count(self._database)
            # A catalog of format 1 lacks these tables.
            self._database.executescript(f"BEGIN; {relinking.SCHEMA} COMMIT; BEGIN")
            self.manifest = self._committed = Manifest.from_json(read_manifest(self._database))
            self._attributes = open_attributes(folder, self.manifest)
            (self._staged,) = self._database.execute(
                "SELECT count(*) FROM captures WHERE version IS NOT NULL"
            ).fetchone()
        except (sqlite3.DatabaseError, IndexDamaged):
            self._database.close()
            raise
        if self.manifest.totals is None:
            self.manifest = replace(self.manifest, totals=self._attributes.totals())
        self._relinking = relinking.Relinking(self._database)

    @property
    def totals(self) -> Totals:
        """As of the last `publish`."""
        assert self.manifest.totals, "opening counts them if need be"
        return self.manifest.totals

    def payload(self, url: str, digest: str) -> KnownPayload | None:
        row = self._database.execute(
            "SELECT payloads.id, version, reason, holder, fingerprint,"
            " payloads.id IN (SELECT payload FROM other_links)"
            " FROM payloads JOIN urls ON urls.id = payloads.url"
            " WHERE urls.url = ? AND digest = ?",
            (url, digest),
        ).fetchone()
        return KnownPayload(*row) if row else None

    def texts_of(self, url: str) -> dict[bytes, KnownText]:
        """A URL's versions, by the digest of their text."""
        rows = self._database.execute(
            "SELECT text_digest, versions.id, pack, offset FROM versions JOIN urls ON urls.id = versions.url"
            " WHERE urls.url = ?",
            (url,),
        )
        return {digest: KnownText(version, TextLocation(*text)) for digest, version, *text in rows}

    def add_version(
        self, version: int, url: str, text_digest: bytes, text: TextLocation, media_type: str, language: str
    ) -> None:
        checksum, number = version_checksum(version, url, text), self._url_number(url)
        firsts = (number, version, text_digest, version)
        self._database.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?,"
            " coalesce((SELECT same_url FROM versions WHERE url = ?), ?),"
            " coalesce((SELECT same_text FROM versions WHERE text_digest = ?), ?), ?, ?, ?)",
            (version, number, text_digest, *text, *firsts, media_type, language, checksum),
        )

    def add_packs(self, names: Iterable[str]) -> None:
        sizes = [(name, (self.folder / name).stat().st_size) for name in names]
        self._database.executemany("INSERT OR IGNORE INTO packs VALUES (?, ?)", sizes)

    def add_payload(
        self,
        key: tuple[str, str],
        holder: int,
        fingerprint: bytes | None,
        version: int | None,
        reason: str | None,
        other_links: TextLocation | None = None,
    ) -> KnownPayload:
        """Note what came of reading a payload, whose `key` is its URL and its digest.

        `other_links` holds its anchors, if the version's text is stored with others.
        """
        url, digest = key
        added = self._database.execute(
            "INSERT INTO payloads VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (self._url_number(url), digest, holder, fingerprint, version, reason),
        )
        payload = KnownPayload(added.lastrowid or 0, version, reason, holder, fingerprint, False)
        if not other_links or version is None:
            return payload
        self._relinking.add_payload(payload.id, version, other_links)
        self.add_packs([other_links.pack])
        return payload._replace(has_other_links=True)

    def add_capture(self, capture: int, original: int | None, payload: KnownPayload, timestamp: str) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?)",
            (capture, original, payload.id, payload.version, timestamp),
        )
        self._staged += payload.version is not None
        if payload.has_other_links and payload.version is not None:
            self._relinking.add_capture(capture, payload.id, payload.version)

    def remove_captures(self, captures: list[int]) -> int:
        """Forget captures, and count those that were searchable. Their revisits wait for another original."""
        gone = set(captures)
        self.publish()
        affected = self._attributes.log.depending_on(array("Q", sorted(gone)))
        for capture in captures:
            self._database.execute("DELETE FROM captures WHERE id = ?", (capture,))
        self._stop_waiting(captures)
        for capture in captures:
            self._database.execute(
                "INSERT OR REPLACE INTO waiting SELECT captures.id, urls.url, timestamp, ?"
                " FROM captures JOIN payloads ON payloads.id = payload JOIN urls ON urls.id = payloads.url"
                " WHERE original = ? AND captures.version IS NULL",
                (_ORIGINAL_GONE, capture),
            )
            self._database.execute("DELETE FROM captures WHERE original = ? AND version IS NULL", (capture,))
        for version, moment, capture in affected:
            self._database.execute("REPLACE INTO orphans VALUES (?)", (version,))
            if capture not in gone:
                self._database.execute(
                    "INSERT OR REPLACE INTO waiting SELECT ?, urls.url, ?, ?"
                    " FROM versions JOIN urls ON urls.id = versions.url WHERE versions.id = ?",
                    (capture, from_moment(moment), _ORIGINAL_GONE, version),
                )
        self.publish([capture for _, _, capture in affected])
        return sum(capture in gone for _, _, capture in affected)

    def misspelt_captures(self) -> dict[int, int] | None:
        """The captures whose versions' URLs are not in standard form, each with its version.

        None once that has been mended.
        """
        if self._database.execute("PRAGMA user_version").fetchone()[0]:
            return None
        self.publish()
        rows = self._database.execute(
            "SELECT versions.id, urls.url FROM versions JOIN urls ON urls.id = versions.url"
        )
        versions = (version for version, url in rows if resolve(url) not in (url, None))
        return {capture: version for version in versions for capture in self._attributes.captures_of(version)}

    def respell(self, misspelt: Sequence[tuple[Capture, int]]) -> None:
        """Take all of `misspelt_captures` from their versions, to wait to be indexed again."""
        for capture, version in misspelt:
            self._database.execute("REPLACE INTO orphans VALUES (?)", (version,))
            self.wait(capture.id, capture.url, capture.timestamp, _MISSPELT)
        if misspelt:
            self.publish([capture.id for capture, _ in misspelt])
            self.manifest = replace(self.manifest, linked_at="")
        self._database.execute(_MARK_URLS_STANDARD)

    def wait(self, capture: int, url: str, timestamp: str, reason: str) -> None:
        """Remember to try a capture again in the next build."""
        self._database.execute(
            "INSERT OR REPLACE INTO waiting VALUES (?, ?, ?, ?)", (capture, url, timestamp, reason)
        )

    def waiting(self) -> Sequence[int]:
        rows = self._database.execute("SELECT id FROM waiting ORDER BY id")
        return array("Q", (capture for (capture,) in rows))

    def take_waiting(self, capture: int) -> str:
        """Stop a capture's waiting, and say why it waited."""
        (reason,) = self._database.execute("SELECT reason FROM waiting WHERE id = ?", (capture,)).fetchone()
        self._stop_waiting([capture])
        return str(reason)

    def orphans(self) -> list[int]:
        """The versions that had no capture at the last `publish`, ascending."""
        return [version for (version,) in self._database.execute("SELECT version FROM orphans ORDER BY 1")]

    def remove_orphans(self) -> None:
        """Forget the orphans. The same commit must take them out of the segments."""
        self._relinking.remove_orphans()
        for statement in (
            "DELETE FROM payloads WHERE version IN orphans AND url IN"
            " (SELECT url FROM versions WHERE id IN orphans)",
            "DELETE FROM versions WHERE id IN orphans",
            "DELETE FROM packs WHERE name NOT IN"
            " (SELECT pack FROM versions UNION SELECT pack FROM other_links)",
            "DELETE FROM orphans",
        ):
            self._database.execute(statement)

    def pack_sizes(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, size FROM packs"))

    @property
    def attributes(self) -> Attributes:
        """As of the last `publish`."""
        return self._attributes

    def choose_links(self) -> None:
        """Have `located_versions` follow the published captures."""
        self._relinking.choose(self._attributes)

    def located_versions(self) -> Iterator[tuple[int, str, TextLocation]]:
        """Each version's ID, URL, and where its anchors are stored."""
        rows = self._database.execute(
            "SELECT versions.id, urls.url, coalesce(other.pack, versions.pack),"
            " coalesce(other.offset, versions.offset) FROM versions JOIN urls ON urls.id = versions.url"
            " LEFT JOIN chosen_links ON chosen_links.version = versions.id"
            " LEFT JOIN other_links AS other USING (payload) ORDER BY versions.id"
        )
        return ((version, url, TextLocation(*text)) for version, url, *text in rows)

    def publish(self, dropped: Sequence[int] = ()) -> None:
        """Move the added captures into new attributes, for the next commit, and leave the `dropped` out."""
        if not (self._staged or dropped):
            return
        versions = self._database.execute(
            "SELECT versions.id, same_url, same_text, urls.url, media_type, language"
            " FROM versions JOIN urls ON urls.id = versions.url WHERE versions.id >= ?",
            (len(self._attributes),),
        )
        captures = self._database.execute(
            "SELECT version, timestamp, id, coalesce(original, id) FROM captures"
            " WHERE version IS NOT NULL ORDER BY 1, 2, 3"
        )
        columns = extended(
            self._attributes, self.manifest.next_version, starmap(Described, versions), captures, dropped
        )
        self._attributes, self._staged = Attributes(columns), 0
        self.manifest = write_attributes(self.folder, self.manifest, self._attributes)
        self._database.execute("DELETE FROM captures WHERE version IS NOT NULL")
        adopted = [(version,) for version in self.orphans() if self._attributes.captured[version]]
        self._database.executemany("DELETE FROM orphans WHERE version = ?", adopted)

    def commit(self) -> None:
        """Make everything since the last commit visible and durable, at one stroke."""
        if self._staged >= self.totals.captures * _GROWTH:
            self.publish()
        if self.manifest != self._committed:
            self.manifest = replace(self.manifest, generation=self._committed.generation + 1)
            self._database.execute("UPDATE manifest SET json = ?", (self.manifest.to_json(),))
            sync_folder(self.folder)
        self._database.commit()
        self._database.execute("BEGIN")
        self._delete(self._committed.file_names() - self.manifest.file_names())
        self._committed = self.manifest

    def sweep(self) -> None:
        """Delete the files that the last commit does not name. Call it only while no task is running."""
        needed = self._committed.file_names() | self.pack_sizes().keys()
        self._delete(
            path.name
            for path in self.folder.iterdir()
            if path.name not in needed and not path.name.startswith(FILE)
        )

    def close(self) -> None:
        self._attributes = Attributes(no_columns())
        self._database.close()

    def _stop_waiting(self, captures: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM waiting WHERE id = ?", ((capture,) for capture in captures))

    def _url_number(self, url: str) -> int:
        row = self._database.execute("SELECT id FROM urls WHERE url = ?", (url,)).fetchone()
        if row:
            return int(row[0])
        return self._database.execute("INSERT INTO urls VALUES (NULL, ?)", (url,)).lastrowid or 0

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            # Windows keeps a file that a reader has mapped. A later sweep takes it.
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
