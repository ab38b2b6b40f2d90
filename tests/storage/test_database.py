"""Making, upgrading and reading SQLite files, and what is said of a damaged one."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from heritrix_py.storage.database import DatabaseDamaged, Format
from indexer import build_index
from replay import create_app
from tests.support.archives import Page, build_collection
from tests.support.work import ask

pytestmark = pytest.mark.in_process

FIRST = Format(
    1, "CREATE TABLE notes (text TEXT); -- a; comment\nINSERT INTO notes VALUES ('a;b')", "Mend it."
)


def test_many_may_make_one_file_at_once(tmp_path):
    def notes(number):
        with closing(FIRST.open(tmp_path / f"{number // 8}.sqlite")) as database:
            return database.execute("SELECT text FROM notes").fetchall()

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(notes, range(160))) == [[("a;b",)]] * 160


def test_an_upgrade_that_fails_leaves_the_older_version_whole(tmp_path):
    def double(database):
        database.execute("UPDATE notes SET text = text || text")

    FIRST.open(path := tmp_path / "file").close()
    with pytest.raises(ZeroDivisionError):
        replace(FIRST, version=3, upgrades={1: double, 2: lambda database: 1 / 0}).open(path)
    with closing(replace(FIRST, version=3, upgrades={1: double, 2: double}).open(path)) as database:
        assert (database.version, *database.execute("SELECT text FROM notes")) == (3, ("a;b" * 4,))


@pytest.mark.parametrize("read", [list, lambda rows: rows.fetchall(), lambda rows: rows.fetchmany(9999)])
def test_damage_that_shows_only_in_a_later_row_names_the_file(tmp_path, read):
    with closing(FIRST.open(path := tmp_path / "file")) as database, database:
        database.executemany("INSERT INTO notes VALUES (?)", [("x" * 100,)] * 1000)
    path.write_bytes(path.read_bytes()[:-8192] + bytes(8192))
    with closing(FIRST.read(path)) as database:
        rows = database.execute("SELECT text FROM notes")
        with pytest.raises(DatabaseDamaged, match=f"{path} is damaged .* Mend it."):
            read(rows)


@pytest.fixture
def collection(tmp_path):
    pages = [Page(f"http://h{n % 5}.test/{n}", f"tide page {n}") for n in range(60)]
    collection = build_collection(tmp_path / "c", pages)
    build_index(collection.root, workers=1)
    return collection


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("get http://h2.test/27", 0),
        ("stats", 0),
        ("export cdxj -o -", 0),
        ("export cdxj -o -", 3000),
        ("index", 0),
    ],
)
def test_8_kb_of_damage_anywhere_in_the_capture_index_is_harmless_or_named(cli, collection, command, start):
    path, noise, named = collection.index_dir / "captures.sqlite", random.Random(1), 0
    arguments = [*command.split(), "-c", collection.root]
    right, sound = cli(*arguments).stdout, path.read_bytes()
    for offset in range(start, len(sound) - 8192, 8192):
        path.write_bytes(
            sound[:offset] + noise.choice([bytes(8192), noise.randbytes(8192)]) + sound[offset + 8192 :]
        )
        done = cli(*arguments)
        named += f"{path} is damaged" in done.stderr
        assert done.stdout == right if done.returncode == 0 else f"{path} is damaged" in done.stderr
    assert named > 1


def test_verify_finds_a_damaged_capture_index_and_its_advice_works(cli, collection):
    path = collection.index_dir / "captures.sqlite"
    path.write_bytes(path.read_bytes()[:-8192] + bytes(8192))
    done = cli("verify", "-c", collection.root)
    assert done.returncode == 1
    assert f"{path} is damaged" in done.stdout
    assert 'Delete it and run "heritrix-py index"' in done.stdout
    path.unlink()
    assert [cli(name, "-c", collection.root).returncode for name in ("index", "verify")] == [0, 0]
    assert "h2.test/27" in cli("search", "27", "-c", collection.root).stdout


@pytest.mark.parametrize("target", ["/", "/health", "/cdx?url=h2.test/27", "/web/2026/http://h2.test/27"])
def test_the_server_names_a_damaged_capture_index_only_in_its_terminal(collection, capsys, target):
    app, path = create_app(collection.root), collection.index_dir / "captures.sqlite"
    sound = path.read_bytes()
    path.write_bytes(sound[:8192] + bytes(len(sound) - 8192))
    status, body = asyncio.run(ask(app, target, "127.0.0.1"))
    assert (status in (502, 503), str(path).encode() in body) == (True, False)
    assert f"{path} is damaged" in capsys.readouterr().err
