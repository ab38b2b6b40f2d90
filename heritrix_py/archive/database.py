"""The tables of `index/captures.sqlite`, and opening it."""

from contextlib import closing
from pathlib import Path
from zlib import crc32

from heritrix_py.archive.collection import Collection
from heritrix_py.archive.totals import SCHEMES, count_afresh, origin_digest
from heritrix_py.errors import HeritrixError
from heritrix_py.storage.database import Database, DatabaseDamaged, Format, run_script
from heritrix_py.storage.files import publish
from heritrix_py.web.urls import resolve, without_www

DATABASE_NAME = "captures.sqlite"

HAS_PAYLOAD = "status != 304 AND (kind != 'revisit' OR original_id IS NOT NULL)"
SOURCE_OF_CONVERSION = """SELECT 1 FROM main.captures AS source
    WHERE source.key = captures.key AND source.timestamp = captures.timestamp AND source.date = captures.date
    AND +source.file = captures.file AND source.kind IN ('response', 'revisit')"""
"""A subquery for the response from which a row of `captures` was converted, as by a browser.

The "+" keeps SQLite from going through the whole file's captures for it.
"""

_SCHEMA = """
CREATE TABLE identity (value TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

-- The columns are those of `KnownFile`.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source NOT NULL UNIQUE, path NOT NULL, stamp TEXT,
    read_to INTEGER NOT NULL DEFAULT 0, size INTEGER NOT NULL DEFAULT 0, checksum INTEGER NOT NULL DEFAULT 0
);

-- IDs are never used twice, so that the text index can ask for what came after the last one that it saw.
CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, variant INTEGER NOT NULL, site TEXT NOT NULL,
    url TEXT NOT NULL, timestamp TEXT NOT NULL, kind TEXT NOT NULL, status INTEGER NOT NULL,
    media_type TEXT NOT NULL, digest TEXT NOT NULL,
    file INTEGER NOT NULL, offset INTEGER NOT NULL, length INTEGER NOT NULL,
    record_id TEXT NOT NULL, date TEXT NOT NULL, truncated TEXT, redirect TEXT,
    method TEXT NOT NULL, request_offset INTEGER, original_id INTEGER, etag TEXT, last_modified TEXT
);
CREATE INDEX captures_by_key ON captures (key, timestamp);
CREATE INDEX captures_by_record ON captures (record_id);
CREATE INDEX captures_by_file ON captures (file);
CREATE INDEX originals_by_digest ON captures (digest, key, timestamp) WHERE kind != 'revisit';
CREATE INDEX revisits_by_digest ON captures (digest) WHERE kind = 'revisit';
CREATE INDEX waiting_revisits ON captures (id) WHERE kind = 'revisit' AND original_id IS NULL;

-- What a revisit says about its original.
CREATE TABLE referrals (
    capture INTEGER PRIMARY KEY, not_modified INTEGER NOT NULL, record_id TEXT, key TEXT, timestamp TEXT
);
-- The captures that the text index must forget: they are gone, or must be judged again.
CREATE TABLE removed (serial INTEGER PRIMARY KEY AUTOINCREMENT, capture INTEGER NOT NULL);

-- See totals.py.
CREATE TABLE sites (
    site TEXT PRIMARY KEY, captures INTEGER, pages INTEGER, first TEXT, last TEXT, entry INTEGER
) WITHOUT ROWID;
CREATE INDEX sites_by_size ON sites (pages DESC, captures DESC);
CREATE TABLE months (month TEXT PRIMARY KEY, captures INTEGER, pages INTEGER) WITHOUT ROWID;
"""

# What the files hold beside captures. Every table has a column `file`.
SIDE_TABLES = (
    *("damage", "segments", "attendants", "logins"),
    *("spans", "marks", "interstitials", "guesses", "outdated"),
)
_SIDE_SCHEMA = """
CREATE TABLE IF NOT EXISTS damage (
    file INTEGER, offset INTEGER, length INTEGER, reason TEXT, PRIMARY KEY (file, offset)
) WITHOUT ROWID;
-- Continuation records. `origin` is the record ID of the first segment.
CREATE TABLE IF NOT EXISTS segments (
    origin TEXT, number INTEGER, is_last INTEGER, offset INTEGER, file INTEGER
);
CREATE INDEX IF NOT EXISTS segments_by_origin ON segments (origin, number);
CREATE INDEX IF NOT EXISTS segments_by_file ON segments (file);
-- How many requests, metadata records and the like each file has.
CREATE TABLE IF NOT EXISTS attendants (file INTEGER PRIMARY KEY, records INTEGER);
-- The captures whose requests carried credentials.
CREATE TABLE IF NOT EXISTS logins (capture INTEGER PRIMARY KEY, file INTEGER);
"""

_ADDED_IN_FORMAT_2 = """
CREATE INDEX captures_by_time ON captures (timestamp);
CREATE INDEX removed_by_capture ON removed (capture);
CREATE INDEX sites_by_first ON sites (first);
CREATE INDEX sites_by_last ON sites (last);
CREATE TABLE origins (digest TEXT PRIMARY KEY, scheme TEXT NOT NULL, site TEXT NOT NULL) WITHOUT ROWID;
-- One row. The last search for originals left `waiting` revisits, and saw the changes up to `resolved_at`.
CREATE TABLE overall (sites INTEGER NOT NULL, waiting INTEGER NOT NULL, resolved_at INTEGER);
INSERT INTO overall SELECT count(*), 0, NULL FROM sites;
CREATE TRIGGER site_added AFTER INSERT ON sites BEGIN UPDATE overall SET sites = sites + 1; END;
CREATE TRIGGER site_removed AFTER DELETE ON sites BEGIN UPDATE overall SET sites = sites - 1; END;
"""
# Readers need only these of format 3. For an older index, empty ones in another database stand in.
_READ_IN_FORMAT_3 = """
-- See runs.py. A span goes from the offset `start` to the next span of its file.
CREATE TABLE {0}.spans (
    file INTEGER, start INTEGER, record_id TEXT, series TEXT, begun TEXT, serial INTEGER, run TEXT,
    PRIMARY KEY (file, start)
) WITHOUT ROWID;
CREATE TABLE {0}.interstitials (capture INTEGER PRIMARY KEY, interstitial TEXT NOT NULL, file INTEGER);
"""
_ADDED_IN_FORMAT_3 = f"""{_READ_IN_FORMAT_3.format("main")}
CREATE INDEX spans_by_series ON spans (series, begun, serial);
CREATE INDEX spans_by_record ON spans (file, record_id);
CREATE INDEX spans_without_run ON spans (series) WHERE run IS NULL;
-- What metadata records say of the captures that they name.
CREATE TABLE marks (
    record_id TEXT, interstitial TEXT, file INTEGER, PRIMARY KEY (record_id, file)
) WITHOUT ROWID;
-- The revisits whose originals were guessed.
CREATE TABLE guesses (capture INTEGER PRIMARY KEY, key TEXT, timestamp TEXT, file INTEGER);
CREATE INDEX guesses_by_key ON guesses (key, timestamp);
-- As the revisit states them. Its row of `captures` takes its original's.
ALTER TABLE referrals ADD COLUMN digest TEXT NOT NULL DEFAULT '';
ALTER TABLE referrals ADD COLUMN etag TEXT;
UPDATE referrals SET (digest, etag) = (SELECT digest, etag FROM captures WHERE id = capture);
-- The files that were read for an older format. The next update of all files reads them again.
CREATE TABLE outdated (file INTEGER PRIMARY KEY);
INSERT INTO outdated SELECT id FROM files;
"""
# A reader may not be able to write, so until the next update it gets the same answers the slow way.
_VIEWS_OF_FORMAT_1 = f"""
CREATE TEMP VIEW origins AS
    SELECT origin_digest(scheme || '://' || site) AS digest, scheme, site FROM main.sites, {SCHEMES};
CREATE TEMP VIEW overall AS SELECT count(*) AS sites FROM main.sites;
"""


def _upgrade_format_1(database: Database) -> None:
    database.create_function("origin_digest", 1, origin_digest, deterministic=True)
    run_script(database, _SIDE_SCHEMA + _ADDED_IN_FORMAT_2)
    # Counting needs a table that the next upgrade makes.
    database.execute("CREATE TEMP TABLE interstitials (capture INTEGER)")
    count_afresh(database)
    database.execute("DROP TABLE temp.interstitials")


FORMAT = Format(
    version=3,
    tables=_SCHEMA + _SIDE_SCHEMA + _ADDED_IN_FORMAT_2 + _ADDED_IN_FORMAT_3,
    remedy='Delete it and run "heritrix-py index": it is made from the WARCs.',
    upgrades={1: _upgrade_format_1, 2: lambda database: run_script(database, _ADDED_IN_FORMAT_3)},
)


def database_path(collection: Collection) -> Path:
    """Raises `HeritrixError` if the disk that should hold the index is not there."""
    if not collection.index_dir.parent.exists():
        raise HeritrixError(
            f"The index belongs in {collection.index_dir}, but the folder above it is missing."
            ' Mount its disk, or make a new index with "heritrix-py index --index-dir DIR".'
        )
    return collection.index_dir / DATABASE_NAME


def variant_of(url: str) -> int:
    """Tells apart the pages that share a key, such as `/Page` and `/page/`.

    The scheme and `www.` don't count: a page keeps its history when its site changes either.
    """
    return crc32(without_www((resolve(url) or url).partition("://")[2]).encode())


def open_for_writing(path: Path) -> Database:
    """The caller holds the collection's "captures" lock. An older index is brought up to date."""
    if path.exists():
        with closing(_open_existing(path)) as database:
            # An update goes by this table, and would take a file that it lacks for a new one.
            database.check_integrity("files")
    else:
        _create(path)
    database = FORMAT.open(path)
    database.create_function("origin_digest", 1, origin_digest, deterministic=True)
    database.execute("PRAGMA cache_size = -32000")
    return database


def open_for_reading(path: Path) -> Database:
    database = _open_existing(path)
    if (version := database.version) < FORMAT.version:
        # SQLite looks in an attached database last, so the index's own tables count once it has them.
        database.executescript(f"ATTACH ':memory:' AS absent; {_READ_IN_FORMAT_3.format('absent')}")
    if version == 1:
        database.create_function("origin_digest", 1, origin_digest, deterministic=True)
        database.executescript(_VIEWS_OF_FORMAT_1)
    database.execute("PRAGMA query_only = ON")
    return database


def open_empty() -> Database:
    """Stands in for the database of a collection that has none yet."""
    database = FORMAT.empty()
    database.executescript("UPDATE identity SET value = ''")
    return database


def check_database(collection: Collection) -> None:
    """Read the whole index, if there is one. Raises `DatabaseDamaged`."""
    if (path := collection.index_dir / DATABASE_NAME).exists():
        with closing(_open_existing(path)) as database:
            database.check_integrity()


def stale_index_warning(error: Exception) -> str:
    """For work that goes on after an update failed, as on a read-only disk. It names no local path."""
    cause = getattr(error, "detail", None) or getattr(error, "strerror", None) or error
    return f"The index could not be brought up to date, so it was used as it is ({cause})."


def _open_existing(path: Path) -> Database:
    database = FORMAT.read(path)
    if not database.version:
        database.close()
        raise DatabaseDamaged.at(path, "it has no tables", FORMAT.remedy)
    return database


def _create(path: Path) -> None:
    """Readers never see a database without its tables: it gets its name when it is complete."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".new")
    for stale in (
        draft,
        *(Path(f"{name}-{end}") for name in (path, draft) for end in ("wal", "shm", "journal")),
    ):
        stale.unlink(missing_ok=True)
    with closing(FORMAT.open(draft)) as database:
        # Closing would do this too, but on a full disk it would fail without a word.
        database.execute("PRAGMA wal_checkpoint")
    publish(draft, path)
