"""Brings the queue of a resumed run into line with scope settings that have changed.

The frontier keeps only the best path to a URL. So one that is refused by that path is offered again by every
other path that is known, before it is given up.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import Status
from heritrix_py.warc.records import BrokenRecord

_BY_ANY_PATH = ("exclude:", "no-offsite")
"""Rules that look at nothing but the URL."""


def rescope(ledger: Ledger, admission: Admission, scope: Scope, seeds: Iterable[str]) -> list[str]:
    """Returns warnings. Call this once the scope has followed the seeds' redirects again."""
    earlier = ledger.frontier.fact("scope")
    if earlier == _settings(ledger):
        return []
    # A frontier from an earlier release doesn't say which of the operator's rules it has been through.
    consulted = (earlier or _settings(ledger))["rules"]
    dropped: dict[str, str] = {}
    for entry in ledger.urls.unfinished():
        if rule := scope.rule_against_queued(entry.candidate, entry.rule, consulted):
            admission.withdraw(entry.candidate, rule)
            dropped[entry.candidate.url] = rule
    _offer_what_was_displaced(ledger, admission, dropped)
    unread: set[str | None] = set()
    if doubtful := {url for url, rule in dropped.items() if not rule.startswith(_BY_ANY_PATH)}:
        for seed in filter(doubtful.__contains__, seeds):
            admission.offer(Candidate.from_seed(seed))
        for entry in ledger.urls.captured():
            # A WARC that was moved away or damaged must not stop the resume.
            try:
                admission.offer_again(entry, only=doubtful)
            except (FileNotFoundError, BrokenRecord):
                unread.add(entry.filename)
    return list(_warnings(ledger, dropped, unread))


def was_dropped(entry: Entry) -> bool:
    """Whether a URL was queued until the scope changed. What a topic has refused, it takes back itself."""
    # Of the rejected URLs, only one that was once queued has a status.
    is_withdrawn = entry.state is State.REJECTED and entry.status == Status.OUT_OF_SCOPE
    return is_withdrawn and not entry.rule.startswith("topic.")


def note_scope(ledger: Ledger) -> None:
    """Record the settings under which the queue was judged. They are committed together with it."""
    ledger.frontier.set_fact("scope", _settings(ledger))


def _warnings(ledger: Ledger, dropped: Iterable[str], unread: set[str | None]) -> Iterator[str]:
    if count := sum(map(was_dropped, filter(None, map(ledger.urls.get, dropped)))):
        yield (
            f"Queued URLs that the changed scope left out: {count:,}. To fetch them, give the earlier scope"
            " settings again, with --patch if the run has finished."
        )
        if unread:
            names = ", ".join(sorted(map(str, unread)))
            yield f"Some may still be in scope by links that could not be read, in {names}."


def _settings(ledger: Ledger) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(ledger.profile.scope), type=dict[str, Any])


def _offer_what_was_displaced(ledger: Ledger, admission: Admission, dropped: dict[str, str]) -> None:
    """Offer the variants of the URLs just dropped, and the URLs that an earlier change dropped."""
    for entry in ledger.urls.without_success():
        if entry.state is not State.REJECTED or entry.candidate.url in dropped:
            continue
        if was_dropped(entry) or entry.rule.removeprefix("same-as:") in dropped:
            admission.offer(entry.candidate)
