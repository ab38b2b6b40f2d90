"""How long to leave a host alone: after a request, after a failure, and when it names a time itself."""

from typing import Self

from msgspec import Struct, structs

from heritrix_py.crawl.profile.settings import PolitenessSettings
from heritrix_py.web.headers import Headers
from heritrix_py.web.timestamps import now, parse_http_date


class Pace(Struct, frozen=True):
    """The pause between requests to a host, in seconds, and how many requests may be open at once."""

    floor: float
    ceiling: float
    factor: float
    connections: int

    @classmethod
    def of(cls, settings: PolitenessSettings) -> Self:
        return cls(settings.min_delay, settings.max_delay, settings.delay_factor, settings.connections)

    def with_crawl_delay(self, seconds: float) -> Self:
        """The pace for a site that asks for a Crawl-delay. That means one request at a time."""
        return structs.replace(self, floor=max(self.floor, seconds), connections=1) if seconds > 0 else self

    def delay_after(self, duration: float) -> float:
        """The pause after a request that took this long: a server that is slow gets more rest."""
        return max(self.floor, min(self.factor * duration, self.ceiling))


def back_off(settings: PolitenessSettings, failures: int) -> float:
    """The wait after so many failures in a row. It doubles up to that before the last retry."""
    doublings = max(0, min(failures, settings.retries) - 1)
    return min(settings.retry_delay * 2.0**doublings, settings.max_wait)


def retry_after(headers: Headers) -> float:
    """The seconds that a Retry-After header asks for, or 0."""
    value = (headers.get("retry-after") or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 1e9)
    until = parse_http_date(value)
    if until is None:
        return 0.0
    # Measured on the server's own clock, which may differ from ours.
    sent = parse_http_date(headers.get("date") or "") or now()
    return max(0.0, (until - sent).total_seconds())
