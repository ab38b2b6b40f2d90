"""The CDX server API: the capture index, a line for each capture."""

import heapq
import json
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice

from starlette.requests import Request
from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.ranges import KeyRange
from heritrix_py.crawl.redaction import redactor
from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import parse_timestamp
from replay.protocols.cdx_fields import FIELDS, MEDIA_TYPES, Line, as_cdxj, as_text, line_of
from replay.protocols.cdx_query import MOST_EXAMINED, MOST_PAGED, Query, read_query, resume_key
from replay.protocols.responses import json_document, listing
from replay.server.tasks import check_client
from replay.views.context import Context

_FEW = 30
_MOST_CLOSEST = 1000
_TOO_WIDE = "That covers over {:,} captures. Narrow the URL, or go through them with showResumeKey=true."


async def endpoint(request: Request) -> Response:
    """A look-up of one URL with few captures is as cheap as content. Any other counts as a search."""
    context, pools = Context(request), request.scope["pools"]
    try:
        is_plain = "filter" not in context.parameters
        quick = await pools["content"].run(_quick_answer, context) if is_plain else None
        response: Response = quick or await pools["search"].run(_answer, context)
    except BadInput as error:
        return json_document({"error": str(error)}, 400)
    return response


def _quick_answer(context: Context) -> Response | None:
    captures, query = context.library.captures, read_query(context)
    few = _few_of_one_url(captures, query)
    return None if few is None else listing(_Scan(captures, query).output(few), MEDIA_TYPES[query.output])


def _answer(context: Context) -> Response:
    captures, query = context.library.captures, read_query(context)
    if query.counts_pages:
        return json_document(_page_count(captures, query))
    return listing(_Scan(captures, query).output(), MEDIA_TYPES[query.output])


def _few_of_one_url(captures: CaptureIndex, query: Query) -> list[Capture] | None:
    """All the captures that a plain look-up examines. None if they are many, or it is no such look-up."""
    is_paged = query.counts_pages or query.page is not None or query.shows_resume_key
    if is_paged or query.keys.first != query.keys.last:
        return None
    found = list(islice(captures.within(query.keys.during(*query.period), query.reverse, query.after), _FEW))
    return found if len(found) < _FEW else None


def _page_count(captures: CaptureIndex, query: Query) -> dict[str, int]:
    total = captures.count_in(query.keys, MOST_PAGED + 1)
    if total > MOST_PAGED:
        raise BadInput(_TOO_WIDE.format(MOST_PAGED))
    return {"pages": -(-total // query.page_size), "pageSize": query.page_size, "captures": total}


class _Scan:
    """One query's way through the index. It remembers where it stopped, for the resume key."""

    def __init__(self, captures: CaptureIndex, query: Query) -> None:
        self._captures, self._query = captures, query
        self._line_of = partial(line_of, redactor(captures))
        self._last: Capture | None = None
        self._last_passed = query.last_passed
        self._reached_end = False

    def output(self, found: list[Capture] | None = None) -> Iterator[str]:
        """The answer's lines. `found` are the captures to examine, if they have been read already."""
        query = self._query
        lines = self._passing(self._examined() if found is None else found)
        if query.collapse:
            lines = self._first_of_each_run(lines)
        ordered = self._by_distance(lines, query.closest) if query.closest else lines
        yield from map(self._written, islice(ordered, query.limit))
        if query.shows_resume_key and self._last and not self._reached_end:
            key = resume_key(self._last, self._last_passed)
            yield json.dumps({"resumeKey": key}) if query.output == "json" else f"\n{key}"

    def _examined(self) -> Iterator[Capture]:
        query, captures = self._query, self._captures
        if query.page is not None:
            yield from self._page(query.page)
            return
        exact = query.keys.first == query.keys.last
        ends_early = query.limit is not None or query.shows_resume_key
        # Refusing now is kinder than breaking off after 100,000 lines.
        if not (exact or ends_early) and captures.count_in(query.keys, MOST_EXAMINED + 1) > MOST_EXAMINED:
            raise BadInput(_TOO_WIDE.format(MOST_EXAMINED))
        keys = self._worth_examining() if exact else query.keys
        for number, capture in enumerate(captures.within(keys, query.reverse, query.after)):
            if number == MOST_EXAMINED:
                if query.shows_resume_key:
                    return
                raise BadInput(_TOO_WIDE.format(MOST_EXAMINED))
            check_client()
            self._last = capture
            yield capture
        self._reached_end = True

    def _worth_examining(self) -> KeyRange:
        """Of one URL's history, the closest few lines are among as many from either side of the moment."""
        query, (first, last) = self._query, self._query.period
        if query.closest and query.limit and query.limit <= _MOST_CLOSEST and not query.collapse:
            earlier = self._reach(query.keys.during(first, min(last, query.closest)), True, query.limit)
            later = self._reach(query.keys.during(max(first, query.closest), last), False, query.limit)
            first, last = earlier or first, later or last
        return query.keys.during(first, last)

    def _reach(self, keys: KeyRange, reverse: bool, count: int) -> str | None:
        """How far one must go for so many lines that pass the filters. None if there are fewer."""
        lines = map(self._line_of, islice(self._captures.within(keys, reverse), MOST_EXAMINED))
        return next(
            (line["timestamp"] for line in islice(filter(self._passes, lines), count - 1, None)), None
        )

    def _page(self, number: int) -> Iterator[Capture]:
        """Pages are cut before dates and filters apply, so that a page's cost is bounded."""
        query = self._query
        if (skipped := number * query.page_size) > MOST_PAGED:
            raise BadInput(_TOO_WIDE.format(MOST_PAGED))
        return islice(self._captures.within(query.keys, query.reverse, skip=skipped), query.page_size)

    def _passing(self, captures: Iterable[Capture]) -> Iterator[Line]:
        for capture in captures:
            if self._passes(line := self._line_of(capture)):
                self._last_passed = capture.id
                yield line

    def _passes(self, line: Line) -> bool:
        first, last = self._query.period
        return first <= line["timestamp"] <= last and all(each.passes(line) for each in self._query.filters)

    def _first_of_each_run(self, lines: Iterator[Line]) -> Iterator[Line]:
        """The run of the last line before a resume key or a page has had its line, in an earlier answer."""
        query, last = self._query, self._captures.get(self._query.last_passed)
        given = [self._line_of(last)] if last else []
        if query.page:
            given = list(deque(filter(self._passes, map(self._line_of, self._page(query.page - 1))), 1))
        runs = groupby(chain(given, lines), self._collapsed)
        return islice((next(same) for _, same in runs), len(given), None)

    def _collapsed(self, line: Line) -> list[str]:
        return [line.get(field, "")[:length] for field, length in self._query.collapse]

    def _by_distance(self, lines: Iterator[Line], closest: str) -> list[Line]:
        moment = parse_timestamp(closest)
        most = min(self._query.limit or MOST_EXAMINED, MOST_EXAMINED)
        return heapq.nsmallest(most, lines, lambda line: abs(parse_timestamp(line["timestamp"]) - moment))

    def _written(self, line: Line) -> str:
        fields, output = self._query.fields, self._query.output
        if output == "json":
            return json.dumps({field: line[field] for field in fields if field in line} if fields else line)
        return as_text(line, fields or FIELDS) if fields or output == "text" else as_cdxj(line)
