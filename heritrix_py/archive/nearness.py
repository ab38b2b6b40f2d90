"""Which of a URL's captures best answers a request for a moment."""

from datetime import datetime

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.database import variant_of
from heritrix_py.web.timestamps import parse_timestamp

# A flawed capture loses to a sound one that is at most this much farther away.
_FLAW_SECONDS = 600


def rank(capture: Capture, url: str, moment: datetime) -> tuple[bool, float, bool, bool, int]:
    """Lower is better. A capture from the very second asked for is shown as it is, flawed or not."""
    leads_back = capture.redirect is not None and variant_of(capture.redirect) == variant_of(capture.url)
    failed = capture.status >= 500 or capture.status in (206, 401, 407, 429)
    flawed = bool(failed or capture.truncated or capture.redirect or capture.kind == "conversion")
    distance = abs((parse_timestamp(capture.timestamp) - moment).total_seconds())
    if flawed and distance:
        distance += _FLAW_SECONDS
    return leads_back, distance, flawed, capture.url != url, -capture.id
