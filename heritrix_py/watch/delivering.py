"""Emptying the outbox, as far as quiet hours, digests and the receivers allow."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from heritrix_py.crawl.redaction import Redactor
from heritrix_py.text.differences import Piece
from heritrix_py.watch.notices import Notice, message_for
from heritrix_py.watch.outbox import Delivery, Outbox, as_shown
from heritrix_py.watch.receivers import Receiver
from heritrix_py.watch.subscriptions import Subscription
from heritrix_py.web.timestamps import parse_timestamp

_MOST_SINGLE_MESSAGES = 20
"""More notices than this at once are sent together, even without a digest."""
_MOST_IN_A_MESSAGE = 50
_SHORT_TEXT = 200
_LEFT_OUT = "The text was too long for this receiver. It is in the feed of notices."
_FAILURES_IN_A_ROW = 3
"""More than one, so that a message which a service always refuses doesn't hold up the others."""


@dataclass(slots=True)
class Dispatch:
    """How an attempt went. It counts deliveries: a notice for two receivers is two."""

    sent: int = 0
    waiting: int = 0
    problems: list[str] = field(default_factory=list)


class Courier:
    """Knows the subscriptions' receivers. Making one checks their URLs and contacts nobody."""

    def __init__(self, subscriptions: Sequence[Subscription], base_url: str) -> None:
        self._subscriptions = {each.name: each for each in subscriptions}
        self._receivers = {each.name: _receivers_of(each) for each in subscriptions}
        self._base_url = base_url

    def addressees(self, notice: Notice, pieces: Sequence[Piece]) -> list[tuple[str, str]]:
        """The (subscription, receiver) pairs that should get a notice."""
        names = [name for name, each in self._subscriptions.items() if each.wants(notice, pieces)]
        return [(name, key) for name in names for key in self._receivers[name]]

    def deliver(self, outbox: Outbox, redactor: Redactor, now: datetime, patient: bool = False) -> Dispatch:
        """Send what is due. If `patient`, leave alone the receivers whose pause after a failure lasts."""
        dispatch = Dispatch()
        for (name, key), queue in self._queues(outbox, redactor).items():
            subscription = self._subscriptions.get(name)
            if subscription is None:
                if not patient:
                    dispatch.problems.append(
                        f'Notices wait for the subscription "{name}". Give it again to have them sent.'
                    )
            elif not (patient and queue[0].not_before > now.timestamp()):
                messages = _due_messages(subscription, queue, now)
                self._send(
                    outbox, redactor.job(outbox.job), self._receivers[name][key], messages, now, dispatch
                )
        dispatch.waiting = len(outbox.waiting())
        return dispatch

    def _queues(self, outbox: Outbox, redactor: Redactor) -> dict[tuple[str, str], list[Delivery]]:
        """What waited for a URL that has been corrected since goes to the corrected one."""
        for delivery in outbox.waiting():
            receivers = self._receivers.get(delivery.subscription)
            if as_shown(delivery.notice, redactor) is None:
                outbox.mark_done([delivery])
            elif receivers and delivery.receiver not in receivers:
                outbox.readdress(delivery, receivers)
        queues = defaultdict(list)
        for delivery in outbox.waiting():
            if shown := as_shown(delivery.notice, redactor):
                queues[delivery.subscription, delivery.receiver].append(replace(delivery, notice=shown))
        return queues

    def _send(
        self,
        outbox: Outbox,
        job: str,
        to: Receiver,
        messages: list[list[Delivery]],
        now: datetime,
        dispatch: Dispatch,
    ) -> None:
        """A message that is too long is halved, down to one notice. That may still go without its text."""
        failures, has_failed = 0, False
        unsent = deque(messages)
        while unsent:
            message = unsent.popleft()
            notices = [each.notice for each in message]
            subject, body = message_for(notices, job, self._base_url)
            is_too_long = len(message) > 1 and len(subject) + len(body) > to.longest
            is_sent = not is_too_long and to.send(subject, body)
            if not is_sent and (is_too_long or to.may_want_less):
                if half := len(message) // 2:
                    unsent.extendleft([message[half:], message[:half]])
                    continue
                is_sent = len(notices[0].text) > _SHORT_TEXT and to.send(
                    *message_for([replace(notices[0], text=_LEFT_OUT)], job, self._base_url)
                )
            if is_sent:
                outbox.mark_done(message)
                dispatch.sent += len(message)
                failures = 0
                continue
            outbox.postpone(message, now.timestamp())
            failures, has_failed = failures + 1, True
            if failures == _FAILURES_IN_A_ROW:
                break
        if has_failed:
            dispatch.problems.append(
                f"Could not deliver to {to.label}: {to.problem}. "
                "Its notices are kept, and will be tried again."
            )


def _receivers_of(subscription: Subscription) -> dict[str, Receiver]:
    numbered = enumerate(subscription.receivers, start=1)
    return {each.key: each for each in (Receiver(url, subscription.name, n) for n, url in numbered)}


def _due_messages(subscription: Subscription, queue: list[Delivery], now: datetime) -> list[list[Delivery]]:
    """Alerts don't wait for a digest, though they do for the end of quiet hours."""
    if subscription.is_quiet(now):
        return []
    if subscription.digest is None:
        return _together(queue) if len(queue) > _MOST_SINGLE_MESSAGES else [[each] for each in queue]
    alerts = [[each] for each in queue if each.notice.kind == "alert"]
    rest = [each for each in queue if each.notice.kind != "alert"]
    is_due = rest and subscription.release_time(parse_timestamp(rest[0].notice.noticed)) <= now
    return alerts + _together(rest) if is_due else alerts


def _together(queue: list[Delivery]) -> list[list[Delivery]]:
    return [queue[start : start + _MOST_IN_A_MESSAGE] for start in range(0, len(queue), _MOST_IN_A_MESSAGE)]
