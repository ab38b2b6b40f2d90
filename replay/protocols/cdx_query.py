"""The parameters of a CDX query, read and checked."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.ranges import KeyRange, Place
from heritrix_py.errors import BadInput
from heritrix_py.web.surt import LAST_CHARACTER, surt_key, surt_prefix
from heritrix_py.web.timestamps import END_OF_TIME, pad_timestamp
from heritrix_py.web.urls import from_user
from replay.protocols.cdx_fields import Filter, field_named
from replay.views.context import Context

MOST_EXAMINED = 100_000
"""One request looks at no more captures than this, however few of them pass its filters."""
MOST_PAGED = 1_000_000

_EARLIEST = pad_timestamp("0001")
_MOST_FILTERS = 8
_DEFAULT_PAGE_SIZE = 10_000


@dataclass(frozen=True, slots=True)
class Query:
    """`collapse` holds fields, each with the number of its characters that count, or None for all."""

    keys: KeyRange
    period: tuple[str, str]
    closest: str | None
    reverse: bool
    filters: tuple[Filter, ...]
    collapse: tuple[tuple[str, int | None], ...]
    fields: tuple[str, ...]
    limit: int | None
    output: str
    page: int | None
    page_size: int
    counts_pages: bool
    after: Place | None
    last_passed: int
    """The ID of the last capture before `after` that passed the filters, or 0."""
    shows_resume_key: bool


def read_query(context: Context) -> Query:
    """Raises BadInput."""
    # Most parameters are absent, which a plain dict tells far sooner.
    given = dict(context.parameters.multi_items())
    closest, first, last = given.get("closest"), given.get("from"), given.get("to")
    sort = _choice(given, "sort", ("", "regular", "reverse", "closest"))
    if sort == "closest" and not closest:
        raise BadInput('"sort=closest" needs a timestamp in "closest".')
    filters, collapse = context.parameters.getlist("filter"), context.parameters.getlist("collapse")
    if max(len(filters), len(collapse)) > _MOST_FILTERS:
        raise BadInput(f'Give "filter" and "collapse" at most {_MOST_FILTERS} times each.')
    if digits := given.get("collapseTime"):
        collapse.append(f"timestamp:{digits}")
    names = (given.get("fl") or given.get("fields") or "").split(",")
    after, last_passed = _resumed(given["resumeKey"]) if given.get("resumeKey") else (None, 0)
    query = Query(
        keys=_keys(given),
        period=(
            pad_timestamp(first) if first else _EARLIEST,
            pad_timestamp(last, True) if last else END_OF_TIME,
        ),
        closest=pad_timestamp(closest) if closest else None,
        reverse=sort == "reverse" or context.flag("reverse"),
        filters=tuple(Filter(written) for written in filters if written),
        collapse=tuple(_collapse(written) for written in collapse if written),
        fields=tuple(dict.fromkeys(field_named(name.strip()) for name in names if name.strip())),
        limit=context.number("limit", 0, 0, 10**12) if given.get("limit") else None,
        output=_choice(given, "output", ("cdxj", "json", "text")),
        page=context.number("page", 0, 0, MOST_PAGED) if given.get("page") else None,
        page_size=context.number("pageSize", _DEFAULT_PAGE_SIZE, 1, MOST_EXAMINED),
        counts_pages=context.flag("showNumPages"),
        after=after,
        last_passed=last_passed,
        shows_resume_key=context.flag("showResumeKey"),
    )
    if (query.after or query.shows_resume_key) and (query.closest or query.page is not None):
        raise BadInput('A resume key goes with neither "closest" nor "page".')
    return query


def resume_key(capture: Capture, last_passed: int) -> str:
    """Names the place just after a capture."""
    place = json.dumps([capture.key, capture.timestamp, capture.id, last_passed])
    return urlsafe_b64encode(place.encode()).decode().rstrip("=")


def _resumed(written: str) -> tuple[Place, int]:
    try:
        match json.loads(urlsafe_b64decode(written + "==")):
            case [str(key), str(timestamp), int(number), int(passed)] if 0 <= (number | passed) < 2**63:
                (key + timestamp).encode()
                return (key, timestamp, number), passed
    except (ValueError, RecursionError):
        pass
    raise BadInput('"resumeKey" is not one that this server gave.')


def _keys(given: dict[str, str]) -> KeyRange:
    written = given.get("url", "").strip()
    implied = "domain" if written.startswith("*.") else "prefix" if written.endswith("*") else "exact"
    match_type = _choice(given, "matchType", ("", "exact", "prefix", "host", "domain")) or implied
    if match_type != "exact":
        written = written.removeprefix("*.").removesuffix("*")
    if not written:
        raise BadInput('Say what to look up, as in "/cdx?url=example.org/*".')
    url = written if written.startswith(("dns:", "urn:")) else from_user(written)
    key = surt_key(url)
    if match_type == "exact":
        return KeyRange(key, key)
    host = key.partition(")")[0]
    if match_type == "prefix":
        start = key + "?" if written.endswith("?") and "?" not in key else surt_prefix(url)
    else:
        start = f"{host})"
    return KeyRange(start, (f"{host}," if match_type == "domain" else start) + LAST_CHARACTER)


def _collapse(written: str) -> tuple[str, int | None]:
    name, colon, digits = written.partition(":")
    if colon and not (digits.isascii() and digits.isdigit() and len(digits) < 6):
        raise BadInput('"collapse" takes a field and perhaps a length, as in "timestamp:8".')
    return field_named(name), int(digits) if colon else None


def _choice(given: dict[str, str], name: str, choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    value = given.get(name) or choices[0]
    if value not in choices:
        raise BadInput(f'"{name}" must be one of {", ".join(filter(None, choices))}.')
    return value
