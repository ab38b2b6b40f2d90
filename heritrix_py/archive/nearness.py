"""Which of a URL's captures best answers a request for a moment."""

from collections.abc import Sequence
from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.database import variant_of
from heritrix_py.archive.runs import may_last
from heritrix_py.web.timestamps import END_OF_TIME, pad_timestamp, parse_timestamp

# A flawed capture loses to a sound one that is at most this much farther away.
_FLAW_SECONDS = 600


class Moment(NamedTuple):
    """When a URL is wanted, and from where. The capture index fills in the run."""

    timestamp: str
    capture_id: int | None = None
    """The very capture that the timestamp is taken from. Its own URL is answered by itself."""
    is_link: bool = False
    """Whether the timestamp may be that of another page, and so name no capture of this URL."""
    run: str | None = None

    @classmethod
    def at(cls, when: "Moment | str | None") -> "Moment":
        """A timestamp may be short. None is for the latest. Raises BadInput."""
        return when if isinstance(when, Moment) else cls(pad_timestamp(when) if when else END_OF_TIME)

    @classmethod
    def of(cls, capture: Capture) -> "Moment":
        """For what a capture embeds, links to or redirects to."""
        return cls(capture.timestamp, capture.id, True, capture.run)


def in_order(captures: Sequence[Capture], url: str, moment: Moment) -> list[Capture]:
    """The best first: the capture named, an answer before a failure, the same run, and then the nearest."""
    time = parse_timestamp(moment.timestamp)

    def rank(capture: Capture) -> tuple[object, ...]:
        leads_back = capture.redirect is not None and variant_of(capture.redirect) == variant_of(capture.url)
        failed = capture.has_failed or _was_mended(capture, captures)
        flawed = not is_whole(capture) and not capture.is_gone
        distance = abs((parse_timestamp(capture.timestamp) - time).total_seconds())
        if moment.capture_id is None:
            is_named = not distance and not (failed and moment.is_link)
        else:
            is_named = capture.id == moment.capture_id
        is_foreign = not (is_named or _is_of(moment.run, capture, distance))
        distance += _FLAW_SECONDS if flawed and distance else 0
        return leads_back, not is_named, failed, is_foreign, distance, flawed, capture.url != url, -capture.id

    return sorted(captures, key=rank)


def is_whole(capture: Capture) -> bool:
    """Whether a capture is all of what its URL serves."""
    is_part = capture.status in (0, 206) or capture.truncated or capture.kind == "conversion"
    return not (is_part or capture.has_failed or capture.is_gone or capture.redirect)


def _was_mended(capture: Capture, others: Sequence[Capture]) -> bool:
    """Whether it is a 404 or cut short, and a retry or a patch then got the whole."""
    if not (capture.is_gone or capture.truncated):
        return False
    time = parse_timestamp(capture.timestamp)
    return any(
        _is_of(capture.run, other, (parse_timestamp(other.timestamp) - time).total_seconds())
        for other in others
        if (other.date, other.id) > (capture.date, capture.id) and is_whole(other)
    )


def _is_of(run: str | None, capture: Capture, seconds_away: float) -> bool:
    return run is not None and capture.run == run and may_last(run, seconds_away)
