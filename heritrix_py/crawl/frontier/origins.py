"""The `origins` table: each queue's name, its robots.txt, and the pause that its server asked for."""

import json
import sqlite3
from typing import NamedTuple

from msgspec import structs

from heritrix_py.crawl.leases import RobotsPointer


class StoredRobots(NamedTuple):
    """The robots.txt that governs an origin."""

    pointer: RobotsPointer
    body: bytes
    checked_at: float


class Origins:
    """The origins (scheme, host and port) that have had a URL queued."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._names: dict[int, str] = dict(self._execute("SELECT id, origin FROM origins").fetchall())
        self._ids = {name: number for number, name in self._names.items()}

    def id_of(self, origin: str) -> int:
        """The number of an origin, which is entered if it is new."""
        number = self._ids.get(origin)
        if number is None:
            number = self._execute("INSERT INTO origins (origin) VALUES (?)", (origin,)).lastrowid or 0
            self._ids[origin] = number
            self._names[number] = origin
        return number

    def find(self, origin: str) -> int | None:
        """The number of an origin, if it has one."""
        return self._ids.get(origin)

    def name_of(self, origin: int) -> str:
        return self._names[origin]

    def hold(self, origin: int, until: float) -> None:
        """Remember that no request may go out before a time."""
        self._execute("UPDATE origins SET not_before = max(not_before, ?) WHERE id = ?", (until, origin))

    def holds(self) -> list[tuple[int, float]]:
        """Every origin, with the time until which it is held."""
        return self._execute("SELECT id, not_before FROM origins").fetchall()

    def robots(self, origin: int) -> StoredRobots | None:
        pointer, body, checked_at = self._execute(
            "SELECT robots, robots_body, robots_checked_at FROM origins WHERE id = ?", (origin,)
        ).fetchone()
        return StoredRobots(RobotsPointer(**json.loads(pointer)), body, checked_at) if pointer else None

    def forget_robots(self, origin: int) -> None:
        self._execute("UPDATE origins SET robots = NULL, robots_body = NULL WHERE id = ?", (origin,))

    def store_robots(self, origin: int, robots: StoredRobots) -> None:
        self._execute(
            "UPDATE origins SET robots = ?, robots_body = ?, robots_checked_at = ? WHERE id = ?",
            (json.dumps(structs.asdict(robots.pointer)), robots.body, robots.checked_at, origin),
        )
