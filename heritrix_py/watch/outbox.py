"""The notices, and to whom each has yet to be delivered."""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from heritrix_py.crawl.redaction import Redactor
from heritrix_py.watch.notices import Notice

_FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 3600.0
_ONE = "notice = ? AND subscription = ? AND receiver = ?"


@dataclass(frozen=True, slots=True)
class Delivery:
    """A notice on its way to one receiver of one subscription."""

    number: int
    subscription: str
    receiver: str
    attempts: int
    not_before: float
    notice: Notice

    @property
    def key(self) -> tuple[int, str, str]:
        return self.number, self.subscription, self.receiver


class Outbox:
    """One job's deliveries. Each is done only once its receiver took it: a kill can at worst repeat it."""

    def __init__(self, connection: sqlite3.Connection, job: str) -> None:
        self._connection = connection
        self.job = job

    def add(self, notice: Notice, addressees: Iterable[tuple[str, str]]) -> None:
        """Queue a notice for (subscription, receiver) pairs, within the caller's transaction."""
        number = self._connection.execute(
            "INSERT INTO notices (uuid, job, notice) VALUES (?, ?, ?)",
            (str(uuid.uuid4()), self.job, msgspec.json.encode(notice).decode()),
        ).lastrowid
        self._address((number, *addressee) for addressee in addressees)

    def waiting(self) -> list[Delivery]:
        """The oldest first."""
        rows = self._connection.execute(
            "SELECT id, subscription, receiver, attempts, not_before, notices.notice FROM deliveries"
            " JOIN notices ON id = deliveries.notice WHERE NOT is_done AND job = ? ORDER BY id",
            (self.job,),
        )
        return [
            Delivery(number, name, receiver, attempts, due, msgspec.json.decode(notice, type=Notice))
            for number, name, receiver, attempts, due, notice in rows
        ]

    def mark_done(self, deliveries: Sequence[Delivery]) -> None:
        with self._connection:
            keys = [delivery.key for delivery in deliveries]
            self._connection.executemany(f"UPDATE deliveries SET is_done = 1 WHERE {_ONE}", keys)

    def postpone(self, deliveries: Sequence[Delivery], now: float) -> None:
        """Count a failure. The pause doubles with each, and nothing is ever given up."""
        with self._connection:
            self._connection.executemany(
                f"UPDATE deliveries SET attempts = attempts + 1, not_before = ? WHERE {_ONE}",
                [(now + _pause(delivery.attempts), *delivery.key) for delivery in deliveries],
            )

    def readdress(self, delivery: Delivery, receivers: Iterable[str]) -> None:
        """Hand a delivery to those of some receivers that were not to get its notice anyway."""
        with self._connection:
            self._connection.execute(f"DELETE FROM deliveries WHERE {_ONE}", delivery.key)
            self._address((delivery.number, delivery.subscription, receiver) for receiver in receivers)

    def _address(self, keys: Iterable[tuple[object, ...]]) -> None:
        self._connection.executemany(
            "INSERT OR IGNORE INTO deliveries (notice, subscription, receiver) VALUES (?, ?, ?)", keys
        )


def latest_notices(connection: sqlite3.Connection, job: str | None) -> Iterator[tuple[str, Notice]]:
    """The notices of a job or of all, the newest first, each with its lasting UUID."""
    query = f"SELECT uuid, notice FROM notices {'' if job is None else 'WHERE job = :job'} ORDER BY id DESC"
    for name, notice in connection.execute(query, {"job": job}):
        yield name, msgspec.json.decode(notice, type=Notice)


def as_shown(notice: Notice, redactor: Redactor) -> Notice | None:
    """None if it is about a page, or quotes a version, that has been taken down since."""
    if not redactor.policy.in_force:
        return notice
    redacted = replace(notice, title=redactor.text(notice.title), text=redactor.text(notice.text))
    if notice.is_about_job:
        site = notice.url.removesuffix("/")
        return redacted if redactor.text(site) == site else replace(redacted, url="")
    versions = zip((notice.before, notice.after), notice.digests, strict=True)
    if any(redactor.policy.covers(notice.url, moment, digest) for moment, digest in versions if moment):
        return None
    if redactor.hides(notice.url) or (
        redactor.policy.hides_logins and redactor.captures.withholds(notice.url)
    ):
        return None
    return redacted


def _pause(attempts: int) -> float:
    return min(_FIRST_PAUSE * 2.0 ** min(attempts, 20), _LONGEST_PAUSE)
