"""`control.sqlite`: where operators leave orders for a run, and its engine leaves answers and figures."""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from heritrix_py.storage.database import Format

_TABLES = """
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY,
    given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    action TEXT NOT NULL,
    arguments TEXT NOT NULL,     -- a JSON list
    answer TEXT                  -- none until the engine has carried the order out
);
CREATE TABLE IF NOT EXISTS figures (id INTEGER PRIMARY KEY CHECK (id = 1), value TEXT NOT NULL);
"""
FORMAT = Format(version=1, tables=_TABLES, remedy="Delete it, and give any pause or exclusion again.")


class Action(StrEnum):
    """What an operator can ask of a run."""

    PAUSE = "pause"
    RESUME = "resume"
    ADD = "add"
    EXCLUDE = "exclude"
    STOP = "stop"


class Order(NamedTuple):
    """An action with its seeds or patterns."""

    id: int
    action: Action
    arguments: list[str]


class Desk:
    """Any process may use it. Each call is one short transaction, so none holds up another."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self._connection = FORMAT.read_or_empty(path) if read_only else FORMAT.open(path, autocommit=True)
        self._execute = self._connection.execute

    def place(self, action: Action, arguments: Iterable[str] = ()) -> int:
        """Leave an order that outlasts a power cut, and return its number."""
        self._execute("PRAGMA synchronous = FULL")
        values = (action.value, json.dumps(list(arguments)))
        return self._execute("INSERT INTO orders (action, arguments) VALUES (?, ?)", values).lastrowid or 0

    def pending(self) -> list[Order]:
        rows = self._execute("SELECT id, action, arguments FROM orders WHERE answer IS NULL ORDER BY id")
        return [Order(number, Action(action), json.loads(arguments)) for number, action, arguments in rows]

    def answer(self, order: int, text: str) -> None:
        self._execute("UPDATE orders SET answer = ? WHERE id = ?", (text, order))

    def answer_to(self, order: int) -> str | None:
        text: str | None = self._execute("SELECT answer FROM orders WHERE id = ?", (order,)).fetchone()[0]
        return text

    def exclusions(self) -> list[str]:
        """Every pattern that was ordered, whether or not the engine has seen it yet."""
        rows = self._execute("SELECT arguments FROM orders WHERE action = 'exclude' ORDER BY id")
        return list(dict.fromkeys(pattern for row in rows for pattern in json.loads(row[0])))

    def is_paused(self) -> bool:
        """Whether the last word on the matter was "pause"."""
        query = "SELECT action FROM orders WHERE action IN ('pause', 'resume') ORDER BY id DESC LIMIT 1"
        return self._execute(query).fetchall() == [("pause",)]

    def publish(self, figures: Mapping[str, object]) -> None:
        self._execute("INSERT OR REPLACE INTO figures VALUES (1, ?)", (json.dumps(figures),))

    def figures(self) -> dict[str, Any]:
        """What the engine last published."""
        row = self._execute("SELECT value FROM figures").fetchone()
        return json.loads(row[0]) if row else {}

    def close(self) -> None:
        self._connection.close()


def exclusions_at(path: Path) -> list[str]:
    """The patterns that were ordered at a run's desk, if it has one."""
    with closing(Desk(path, read_only=True)) as desk:
        return desk.exclusions()
