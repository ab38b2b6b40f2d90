"""Unguessable, expiring path tokens: whoever holds one may read archived content, and nothing else."""

import secrets
import threading
import time
from collections.abc import Callable

RENEWAL_SECONDS = 3600
LIFETIME_SECONDS = 12 * 3600


class Tokens:
    """Tokens live in memory, so a restart ends them all. Readers share one for an hour, for their caches."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._issued: dict[str, float] = {}
        self._current = ""

    def current(self) -> str:
        """The token to hand to a reader who came in by the front door."""
        with self._lock:
            if self._age(self._current) >= RENEWAL_SECONDS:
                self._current = secrets.token_hex(16)
                living = {token: moment for token, moment in self._issued.items() if self.is_valid(token)}
                self._issued = {**living, self._current: self._clock()}
            return self._current

    def is_valid(self, token: str) -> bool:
        return self._age(token) < LIFETIME_SECONDS

    def _age(self, token: str) -> float:
        return self._clock() - self._issued.get(token, float("-inf"))
