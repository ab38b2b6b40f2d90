"""Heritrix's status codes for URLs that got no HTTP response, apart from those of failed fetches."""

from enum import IntEnum

UNAVAILABLE = (408, 429, 502, 503, 504, 507, 508, 509, *range(520, 531))


class Status(IntEnum):
    """Why a URL was not fetched. A failed fetch carries the code of its `FailureKind` instead."""

    HOST_GIVEN_UP = -8
    ROBOTS_UNREACHABLE = -61
    OUT_OF_SCOPE = -5000
    BLOCKED = -5001
    OVER_BUDGET = -5003
    ROBOTS_DISALLOWED = -9998


def is_redirect(status: int) -> bool:
    """Whether a browser would follow this response's Location."""
    return status in (301, 302, 303, 307, 308)


def is_gone(status: int | None) -> bool:
    """Whether the server says that there is no such page."""
    return status in (404, 410)


def is_server_trouble(status: int) -> bool:
    """Whether the server could not answer just now, so that asking again later may succeed."""
    return status == 500 or status in UNAVAILABLE


def is_unavailable(status: int) -> bool:
    """Whether the server says that the URL cannot be had just now. A 500 may be the URL's own fault."""
    return status in UNAVAILABLE


def is_unreachable(status: int) -> bool:
    """Whether the host's name could not be looked up, or no connection could be made."""
    return status in (-1, -2)
