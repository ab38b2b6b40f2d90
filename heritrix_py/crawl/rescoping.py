"""Brings the queue of a resumed run into line with scope settings that have changed.

The frontier keeps only the best path to a URL. So one that is refused by that path is offered again by every
other path that is known, before it is given up.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import Status
from heritrix_py.warc.records import BrokenRecord

_BY_ANY_PATH = ("exclude:", "no-offsite")
"""Rules that look at nothing but the URL."""


def rescope(ledger: Ledger, admission: Admission, scope: Scope, seeds: Iterable[str]) -> None:
    """Call this in a resumed run, once the scope has followed the seeds' redirects again."""
    earlier = ledger.frontier.fact("scope")
    if earlier == _settings(ledger):
        return
    # A frontier from an earlier release doesn't say which of the operator's rules it has been through.
    consulted = (earlier or _settings(ledger))["rules"]
    dropped: dict[str, str] = {}
    for entry in ledger.urls.unfinished():
        if rule := scope.rule_against_queued(entry.candidate, entry.rule, consulted):
            admission.withdraw(entry.candidate, rule)
            dropped[entry.candidate.url] = rule
    _offer_what_was_displaced(ledger, admission, dropped)
    if doubtful := {url for url, rule in dropped.items() if not rule.startswith(_BY_ANY_PATH)}:
        for seed in filter(doubtful.__contains__, seeds):
            admission.offer(Candidate.from_seed(seed))
        for entry in ledger.urls.captured():
            # A WARC that was moved away or damaged must not stop the resume.
            with suppress(FileNotFoundError, BrokenRecord):
                admission.offer_again(entry, only=doubtful)


def note_scope(ledger: Ledger) -> None:
    """Record the settings under which the queue was judged. They are committed together with it."""
    ledger.frontier.set_fact("scope", _settings(ledger))


def _settings(ledger: Ledger) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(ledger.profile.scope), type=dict[str, Any])


def _offer_what_was_displaced(ledger: Ledger, admission: Admission, dropped: dict[str, str]) -> None:
    """Offer the variants of the URLs just dropped, and the URLs that an earlier change dropped."""
    for entry in ledger.urls.without_success():
        if entry.state is not State.REJECTED or entry.candidate.url in dropped:
            continue
        # Only a URL that was once queued has a status. What a topic has refused, it takes back itself.
        was_dropped = entry.status == Status.OUT_OF_SCOPE and not entry.rule.startswith("topic.")
        if was_dropped or entry.rule.removeprefix("same-as:") in dropped:
            admission.offer(entry.candidate)
