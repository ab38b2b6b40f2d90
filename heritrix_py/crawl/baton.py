"""Lets a thread finish a stretch of computing before the next thread begins one.

SQLite, the URL parser and file writes each let go of Python's lock for a microsecond, about a hundred
times for each URL. Whenever another thread is waiting for that lock, each of these wakes it, mostly in vain.
A thread that waits for the baton sleeps through them all.

The baton guards no data. A thread that has waited long goes on without it, so a stretch that blocks after
all (in an operator's own code, or on a slow disk) holds nobody up for more than a moment.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE = 0.05
_BATON = threading.Lock()


@contextmanager
def baton() -> Iterator[None]:
    """Put it around work that neither waits nor runs for long outside Python's lock. Don't nest it."""
    is_held = _BATON.acquire(timeout=_PATIENCE)
    try:
        yield
    finally:
        if is_held:
            _BATON.release()
