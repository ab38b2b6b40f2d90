"""Notices that a login is lost, stops asking its site, and queues again what came while logged out."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import msgspec

from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.leases import Interstitial, Outcome, Stored, Task
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.login.evidence import ASKS_FOR_LOGIN, Sign
from heritrix_py.crawl.login.session_state import Page, SessionState
from heritrix_py.crawl.outages import Outages
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.scope.sites import site_of
from heritrix_py.web.urls import host_of, split

_MOST_FAILED_PROBES = 3


class LoginMonitor:
    """Keeps a `SessionState` for each site that has a login, and sends the probes that it calls for."""

    def __init__(
        self,
        ledger: Ledger,
        scope: Scope,
        outages: Outages,
        mark: Callable[[str, Stored, Interstitial], None],
    ) -> None:
        self._ledger = ledger
        self._scope = scope
        self._outages = outages
        self._mark = mark
        self._began = time.time()
        self._sites = msgspec.convert(ledger.frontier.fact("logins", {}), dict[str, SessionState])
        self._probing: dict[str, Page] = {}
        self._failed_probes = Counter[str]()
        self._login_pages: defaultdict[str, list[tuple[str, Stored]]] = defaultdict(list)
        self._offering_login: dict[str, bool] = {}
        """Whether a site's pages have offered to log in, and none to log out."""
        self._sent_plainly = Counter[str]()
        self.lost: set[str] = set()

    def note_recovered(self, outcome: Outcome) -> None:
        """Take note, before `restore`, of an outcome that was read back from a WARC."""
        if site := self._site_of(outcome):
            self._sites[site].note(outcome)

    def restore(self) -> None:
        """Doubts that the last sitting left open can't be settled now: the cookies may be new."""
        for site, state in self._sites.items():
            if state.first_doubt is not None:
                self._queue_again(site, state.first_doubt - 0.001)
            state.confirm(self._began)
            state.false_alarms = state.trials = 0

    def save(self) -> None:
        self._ledger.frontier.set_fact("logins", msgspec.to_builtins(self._sites))

    def note(self, outcome: Outcome) -> None:
        """Act on an outcome that the frontier has recorded."""
        url = outcome.task.candidate.url
        if outcome.task.checks_login:
            self._note_probe(site_of(host_of(url)), outcome)
        elif outcome.login == Sign.NOT_SENT:
            self._sent_plainly[split(url).authority] += outcome.task.candidate.is_named
        elif site := self._site_of(outcome):
            if outcome.login in (Sign.LOGIN_LINK, Sign.LOGOUT_LINK, Sign.SHOWN_LOGOUT_LINK):
                self._offering_login[site] = (
                    self._offering_login.get(site, True) and outcome.login == Sign.LOGIN_LINK
                )
            if outcome.login in ASKS_FOR_LOGIN and outcome.stored:
                self._login_pages[site].append((url, outcome.stored))
            if site in self.lost:
                self._stop(site, outcome.started - 0.001)
                return
            state = self._sites[site]
            state.note(outcome)
            if state.first_doubt is None:
                self._login_pages.pop(site, None)
            elif state.needs_probe and site not in self._probing:
                self._probe(site, is_last_chance=False)

    def keep_run_going(self) -> bool:
        """With nothing else to do: settle the doubts that are left. True if that made work."""
        for site, page in list(self._probing.items()):
            # The dispatcher has dropped the probe, unless its host is parked.
            if self._ledger.hosts.queue_of(page.candidate.url).login_probe is None:
                self._failed_probes[site] += 1
                del self._probing[site]
        for site in filter(self._may_never_have_worked, list(self._offering_login)):
            del self._offering_login[site]
            self._sites[site].doubt_all()
        open_sites = [site for site, state in self._sites.items() if state.first_doubt is not None]
        waiting = self.lost | self._probing.keys()
        return any([self._probe(site, is_last_chance=True) for site in open_sites if site not in waiting])  # noqa: C419

    def warnings(self) -> Iterator[str]:
        for site in sorted(self.lost):
            yield (
                f"The login for {site} is lost, or was never good. Log in again and export the cookies to "
                "the same file, or correct the password. What came while logged out is then fetched again. "
                "If the login is good and may not see those pages, set fetch.check_login=false."
            )
        for host, count in (+self._sent_plainly).items():
            yield (
                f"URLs on http://{host} that were requested without the login, since they are not https: "
                f'{count:,}. To send it there, set hosts."{host}".fetch.login_over_http=true.'
            )
        for site, is_offering in self._offering_login.items():
            if is_offering and site not in self.lost and self._sites[site].witness is None:
                yield f"Pages of {site} offer to log in, and none to log out. Is the login still good?"

    def _may_never_have_worked(self, site: str) -> bool:
        """Whether a seed's site got a session cookie, and treated it throughout as it would a stranger."""
        state, logins = self._sites[site], self._scope.logins
        hosts = (self._ledger.hosts.queue_of(page.candidate.url).host for page in state.sample)
        is_untested = state.first_doubt is None and not (state.witness or state.last_with_logout)
        has_session = logins is not None and logins.has_session(site)
        return self._offering_login[site] and is_untested and has_session and any(h.is_seed for h in hosts)

    def _site_of(self, outcome: Outcome) -> str | None:
        """None if the outcome says nothing of a login that is to be checked."""
        task = outcome.task
        if outcome.login in ("", Sign.NOT_SENT) or task.robots_for or task.is_probe or outcome.interstitial:
            return None
        parts = split(task.candidate.url)
        if not self._ledger.profile.for_host(parts.authority).fetch.check_login:
            return None
        if self._scope.logins and self._scope.logins.is_surely_no_login(parts.host):
            return None
        site = site_of(parts.host)
        if site not in self._sites:
            self._sites[site] = SessionState(sound_until=min(self._began, outcome.started - 0.001))
        return site

    def _probe(self, site: str, is_last_chance: bool) -> bool:
        """Take the next step towards a verdict, and say whether that made work."""
        state = self._sites[site]
        page = state.witness or state.next_page()
        if (
            page
            and self._failed_probes[site] < _MOST_FAILED_PROBES
            and self._scope.decide(page.candidate).accepted
        ):
            self._probing[site] = page
            queue = self._ledger.hosts.queue_of(page.candidate.url)
            queue.login_probe = Task(
                page.candidate, is_probe=True, checks_login=True, is_anonymous=state.witness is None
            )
            self._ledger.hosts.wake(queue.host)
            return True
        state.drop_hints()
        if state.is_conclusive or (state.doubts and is_last_chance):
            self._lose(site)
        return site in self.lost

    def _note_probe(self, site: str, probe: Outcome) -> None:
        state, page = self._sites[site], self._probing.pop(site, None)
        if page is None or site in self.lost:
            return
        if probe.send_again:
            pass
        elif probe.status < 0 or probe.retryable or probe.interstitial:
            self._failed_probes[site] += 1
            return
        elif probe.task.is_anonymous:
            state.note_trial(page, probe)
        elif page.is_withheld_in(probe):
            state.note_loss(page, probe)
            self._lose(site)
        else:
            state.confirm(probe.started)
            state.false_alarms += 1
            self._failed_probes[site] = 0
            self._login_pages.pop(site, None)
        if state.first_doubt is not None and site not in self.lost:
            self._probe(site, is_last_chance=False)

    def _lose(self, site: str) -> None:
        self.lost.add(site)
        state = self._sites[site]
        self._stop(site, state.sound_until)
        state.untried = [page for page in state.untried if page.time <= state.sound_until]

    def _stop(self, site: str, since: float) -> None:
        for url, stored in self._login_pages.pop(site, ()):
            self._mark(url, stored, Interstitial.LOGIN)
        state = self._sites[site]
        reason = f"does not accept the login: {state.symptom}"
        for url in self._queue_again(site, since):
            self._outages.shut_out(
                self._ledger.hosts.queue_of(url).host, reason, state.sound_until > self._began
            )

    def _queue_again(self, site: str, since: float) -> list[str]:
        """Give a new turn to the site's URLs that were requested after a time. Returns one of each origin."""
        origins = {}
        for entry in self._ledger.urls.fetched_since(since):
            candidate = entry.candidate
            is_answered = entry.state in (State.CAPTURED, State.WAITING, State.FAILED)
            if is_answered and candidate.last_hop != "P" and site_of(host_of(candidate.url)) == site:
                self._ledger.queue_again(entry, entry.rule)
                origins[split(candidate.url).origin] = candidate.url
        return list(origins.values())
