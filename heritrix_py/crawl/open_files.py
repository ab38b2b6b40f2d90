"""Fits a crawl's connections to the number of files that a process may have open."""

import sys
from contextlib import suppress

_RESERVE = 48
"""For the WARC, the databases, the log and the interpreter's own."""
_PER_CONNECTION = 4
"""A busy socket, an idle one, a spooled body, and an earlier record or a name look-up."""


def connections_allowed(wanted: int) -> int:
    """Raise the soft limit as far as is needed and permitted, and say how many connections it allows."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _RESERVE + _PER_CONNECTION * wanted
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (needed if hard == resource.RLIM_INFINITY else min(needed, hard), hard)
        )
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(1, min(wanted, (soft - _RESERVE) // _PER_CONNECTION))
