"""Looking captures up. Everything that reads the capture index goes through here."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from heritrix_py.archive.capture import GONE, Capture, Timeline
from heritrix_py.archive.database import HAS_PAYLOAD, SOURCE_OF_CONVERSION, variant_of
from heritrix_py.archive.interstitials import INTERSTITIAL_OF_CAPTURE
from heritrix_py.archive.nearness import Moment, in_order, is_whole
from heritrix_py.archive.ranges import CaptureRanges, KeyRange
from heritrix_py.archive.rows import SELECT, SELECT_PAST_BLOCKS
from heritrix_py.archive.runs import RUN_OF_CAPTURE
from heritrix_py.archive.summaries import CaptureSummaries
from heritrix_py.archive.totals import IS_PAGE
from heritrix_py.web.surt import LAST_CHARACTER, surt_key
from heritrix_py.web.timestamps import to_timestamp

_NEIGHBOURS = 6
_MOST_SEARCHED_FOR_RUN = 1000
_MOST_QUERIES_SEEN = 20_000
_MOST_QUERIES_GIVEN = 200
_STANDS_ALONE = f"(kind != 'conversion' OR NOT EXISTS ({SOURCE_OF_CONVERSION}))"
# What a reader can be shown in answer to a GET.
_SHOWABLE = f"method = 'GET' AND {HAS_PAYLOAD} AND {_STANDS_ALONE}"
_HAS_FAILED = f"(status >= 400 AND status NOT IN {GONE} OR {INTERSTITIAL_OF_CAPTURE} IS NOT NULL)"
_RUNS_AT = f"""SELECT run, min(page), max(page) FROM (
        SELECT {RUN_OF_CAPTURE} AS run, iif({IS_PAGE}, key, NULL) AS page, date
        FROM main.captures WHERE timestamp = ? AND kind != 'conversion'
    ) GROUP BY run ORDER BY min(page) IS NULL, min(date)"""


class CaptureIndex(CaptureRanges, CaptureSummaries):
    """A collection's captures. Any thread may use it, and it sees what is indexed after it was opened.

    Blocked captures are not there. Only work that shows nothing to anyone may ask for them `with_blocked`.
    """

    def with_record_id(self, record_id: str) -> Capture | None:
        return self._one("record_id = ?", [record_id]) if record_id else None

    def at(self, path: Path, offset: int, url: str, moment: datetime) -> Capture | None:
        """The capture that a record in a file is, if it is one."""
        values = [surt_key(url), to_timestamp(moment), offset]
        found = self._select("key = ? AND timestamp = ? AND offset = ?", values)
        return next((capture for capture in found if capture.path == path), None)

    def original_of(self, capture: Capture) -> Capture | None:
        """The capture whose record holds the payload: itself, unless it is a revisit.

        It may be a blocked one: blocking one date or URL doesn't take the same payload from the others.
        """
        if capture.kind != "revisit":
            return capture
        current = capture if capture.original_id else self.get(capture.id)
        if current is None or current.original_id is None:
            return None
        return next(iter(self._select("captures.id = ?", [current.original_id], SELECT_PAST_BLOCKS)), None)

    def continuations(self, record_id: str) -> tuple[list[tuple[Path, int]], bool]:
        """Where a segmented record goes on, in order and up to any gap, and whether that is all of it."""
        rows = self._rows(
            "SELECT number, is_last, path, offset FROM segments JOIN files ON id = file"
            " WHERE origin = ? AND number > 1 GROUP BY number ORDER BY number",
            [record_id],
        )
        places = []
        for expected, (number, is_last, path, offset) in enumerate(rows, 2):
            if number != expected:
                break
            places.append((self._locate(path), offset))
            if is_last:
                return places, True
        return places, False

    def of_url(self, url: str) -> list[Capture]:
        """Every capture of a page, oldest first. Failing any, those of other spellings of its URL."""
        key, order = surt_key(url), "ORDER BY timestamp, date"
        exact = self._select(f"key = ? AND variant = ? {order}", [key, variant_of(url)])
        return exact or self._select(f"key = ? {order}", [key])

    def tally(self, url: str) -> tuple[int, int, int]:
        """For caches: how many captures have a URL's key, blocked or not, and two checksums of them."""
        query = "SELECT count(*), total(id + (id IN (SELECT capture FROM interstitials))),"
        query += " total(original_id) FROM main.captures WHERE key = ?"
        count, ids, originals = self._connection().remembered(query, surt_key(url))[0]
        return count, int(ids), int(originals)

    def last_of(self, url: str) -> Capture | None:
        """The latest answer to a GET of exactly this URL. An interstitial is none."""
        condition = "key = ? AND url = ? AND method = 'GET' AND kind != 'conversion'"
        condition += f" AND {INTERSTITIAL_OF_CAPTURE} IS NULL"
        return self._one(f"{condition} ORDER BY timestamp DESC, date DESC", [surt_key(url), url])

    def made_with(self, capture: Capture) -> list[Capture]:
        """The other captures in one's file with its very URL and date: a response, and its conversions."""
        found = self._select(
            "key = ? AND timestamp = ? AND captures.id != ? AND url = ? AND date = ?",
            [capture.key, capture.timestamp, capture.id, capture.url, capture.date],
        )
        return [each for each in found if each.path == capture.path]

    def with_payload(self, digest: str, url: str | None = None) -> list[Capture]:
        """A few whole responses that hold a payload: the latest of exactly this URL, or of any."""
        whole = "digest = ? AND kind != 'revisit' AND truncated IS NULL AND method = 'GET'"
        whole += f" AND {INTERSTITIAL_OF_CAPTURE} IS NULL"
        if url is None:
            return self._select(f"{whole} LIMIT ?", [digest, _NEIGHBOURS])
        condition = f"{whole} AND key = ? AND url = ? ORDER BY timestamp DESC LIMIT ?"
        return self._select(condition, [digest, surt_key(url), url, _NEIGHBOURS])

    def nearest(self, url: str, moment: Moment | str | None = None) -> Capture | None:
        """The capture to show for a URL at a moment or a timestamp; without one, the latest.

        `nearness.in_order` says which that is.
        """
        moment, key = Moment.at(moment), surt_key(url)
        for condition, values in _ever_wider(key, url):
            if nearby := self._around(condition, values, moment.timestamp):
                break
        else:
            return None
        if len(nearby) == 1:
            return nearby[0]
        exact = [capture for capture in nearby if capture.timestamp == moment.timestamp]
        if len(exact) == 1 and is_whole(exact[0]) and moment.capture_id is None:
            return exact[0]  # the usual case, which needs no run
        moment = self._with_run(moment, key)
        best = in_order(nearby, url, moment)[0]
        if len(nearby) < _NEIGHBOURS:
            return best
        # In a long history, the better ones may lie beyond the neighbours.
        if moment.run and not (best.run == moment.run and is_whole(best)):
            nearby += self._of_run(condition, values, moment)
        if best.has_failed:
            nearby += self._around(f"{condition} AND NOT {_HAS_FAILED}", values, moment.timestamp)
        return in_order(nearby, url, moment)[0]

    def moment_of(self, capture: Capture) -> Moment:
        """What finds a capture again, and what it embeds: its timestamp alone, unless that misleads."""
        moment = Moment(capture.timestamp, is_link=True)
        is_clear = len(self._runs_at(capture.timestamp)) < 2
        if is_clear and not is_whole(capture):
            is_clear = self.nearest(capture.url, moment) == self.nearest(capture.url, capture.timestamp)
        return moment if is_clear else Moment.of(capture)

    def run_at(self, moment: Moment) -> str | None:
        """The run whose captures come first at a moment."""
        return self._with_run(moment, "").run

    def answers_to(self, method: str, url: str, moment: Moment, limit: int) -> list[Capture]:
        """The answers to requests of one method for a URL, best first: up to `limit` on either side."""
        key, condition = surt_key(url), f"key = ? AND method = ? AND {HAS_PAYLOAD}"
        answers = self._around(condition, [key, method], moment.timestamp, limit)
        return in_order(answers, url, self._with_run(moment, key)) if answers else []

    def without_redirect(self, url: str, timestamp: str) -> list[Capture]:
        """A few answers to a GET of a page that are not redirects, from either side of a moment."""
        condition = "key = ? AND variant = ? AND method = 'GET' AND ifnull(redirect, '') = ''"
        return self._around(condition, [surt_key(url), variant_of(url)], timestamp)

    def with_other_query(self, url: str, method: str, parts: Sequence[str]) -> list[tuple[str, str]]:
        """The URLs and timestamps of captures with the path of `url`, whose keys' queries hold all `parts`.

        Only so many are looked at, since one script may have millions of queries.
        """
        start = surt_key(url.partition("?")[0]) + "?"
        keys = "SELECT id, key FROM main.captures WHERE key > ? AND key < ? LIMIT ?"
        fitting = f"SELECT id FROM ({keys}) WHERE 1{' AND instr(key, ?)' * len(parts)}"
        return self._rows(
            f"SELECT url, timestamp FROM captures WHERE id IN ({fitting}) AND method = ? LIMIT ?",
            [start, start + LAST_CHARACTER, _MOST_QUERIES_SEEN, *parts, method, _MOST_QUERIES_GIVEN],
        )

    def withholds(self, url: str) -> bool:
        """Whether a rule covers a URL now, or hides any capture of it."""
        if not self.policy.in_force:
            return False
        held = "SELECT count(*) FROM main.captures WHERE key = ?"
        counts = f"SELECT ({held}) > count(*) FROM captures WHERE key = ?"
        return self.policy.covers(url) or bool(self._rows(counts, [surt_key(url)] * 2)[0][0])

    def history(self, url: str) -> Iterator[Capture]:
        """The captures of the page that `nearest` finds which can be shown, oldest first."""
        if latest := self.nearest(url):
            page = f"variant = {variant_of(latest.url)} AND {_SHOWABLE}"
            yield from self._walk(KeyRange(latest.key, latest.key), False, None, 0, page)

    def timeline(self, capture: Capture) -> Timeline:
        """The first, previous, next and last captures of the same page."""
        page, values = f"key = ? AND variant = ? AND {_SHOWABLE}", [capture.key, variant_of(capture.url)]
        # A redirect from http to https is a step on the way to the page, not a version of it.
        page += " AND (redirect IS NULL OR variant != variant_of(redirect))"
        earlier, later = f"{page} AND timestamp < ?", f"{page} AND timestamp > ?"
        around = [*values, capture.timestamp]
        return Timeline(
            first=self._one(f"{earlier} ORDER BY timestamp", around) or capture,
            previous=self._one(f"{earlier} ORDER BY timestamp DESC", around),
            next=self._one(f"{later} ORDER BY timestamp", around),
            last=self._one(f"{later} ORDER BY timestamp DESC", around) or capture,
        )

    def _with_run(self, moment: Moment, key: str) -> Moment:
        """An address gives only a timestamp, and perhaps an ID. The captures of that second tell the rest."""
        if moment.run:
            return moment
        asking = self.get(moment.capture_id) if moment.capture_id else None
        if asking and asking.timestamp == moment.timestamp:
            return Moment.of(asking)
        runs = self._runs_at(moment.timestamp)
        has_other_page = any(page not in (None, key) for _, *pages in runs for page in pages)
        return Moment(moment.timestamp, None, moment.is_link and has_other_page, runs[0][0] if runs else None)

    def _runs_at(self, timestamp: str) -> list[tuple[str | None, str | None, str | None]]:
        """The runs that captured in one second, each with the least and greatest key of its pages then."""
        return self._connection().remembered(_RUNS_AT, timestamp)

    def _of_run(self, condition: str, values: list[Any], moment: Moment) -> list[Capture]:
        """Only so much of a history is searched."""
        side = "SELECT id FROM (SELECT id FROM main.captures WHERE key = ? AND timestamp {} LIMIT ?)"
        sides = side.format("<= ? ORDER BY timestamp DESC"), side.format("> ? ORDER BY timestamp")
        near = [values[0], moment.timestamp, _MOST_SEARCHED_FOR_RUN]
        return self._select(
            f"captures.id IN ({' UNION ALL '.join(sides)}) AND {RUN_OF_CAPTURE} = ? AND +{condition}",
            [*near, *near, moment.run, *values],
        )

    def _around(
        self, condition: str, values: list[Any], timestamp: str, limit: int = _NEIGHBOURS
    ) -> list[Capture]:
        values = [*values, timestamp, limit]
        before = f"{SELECT}{condition} AND timestamp <= ? ORDER BY timestamp DESC LIMIT ?"
        after = f"{SELECT}{condition} AND timestamp > ? ORDER BY timestamp LIMIT ?"
        # Nearly every request comes here, and starting a statement costs more than running it.
        return self._select(f"SELECT * FROM ({before}) UNION ALL SELECT * FROM ({after})", values * 2, "")


def _ever_wider(key: str, url: str) -> Iterator[tuple[str, list[Any]]]:
    """Conditions for the page's captures, for other spellings', and for those that can't be shown."""
    yield f"key = ? AND variant = ? AND {_SHOWABLE}", [key, variant_of(url)]
    yield f"key = ? AND {_SHOWABLE}", [key]
    yield "key = ?", [key]
