"""Tells a login that is lost from a site that has some pages which this login may not see.

A login page in place of a page is only a doubt. A *witness* decides: a page that we got with the login, and
that a request without it does not get. If the login still gets it, the login works.
"""

from zlib import crc32

from msgspec import Struct, field

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.host_health import LARGEST_PROBE
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.login.evidence import ASKS_FOR_LOGIN, Sign
from heritrix_py.crawl.statuses import is_redirect
from heritrix_py.web.media import is_html

_DOUBT, _HINT = 3, 1
"""A 403, a 302, or a page without its usual logout link, is a hint. Three weigh as one login page."""
_MOST_BEFORE_PROBE = 24
"""Each probe that finds the login working doubles the weight needed for the next, up to this."""
_CONCLUSIVE = 10
"""Without a witness, so many doubts decide alone."""
_PAGES_KEPT = 3
_MOST_TRIALS = 30
_SAMPLE = 8
_LEAST_DIFFERENCE = 0.05
"""Of a page's size. A smaller one may be a token or a date."""

_SYMPTOMS = {
    Sign.LOGIN_FORM: "shows a login form",
    Sign.LOGIN_REDIRECT: "redirects to a login page",
    Sign.UNAUTHORIZED: "answers with status 401",
    Sign.SESSION_CLEARED: "clears the session cookie",
}


class Page(Struct, frozen=True):
    """A URL that answered well to a request with the login."""

    candidate: Candidate
    time: float
    had_logout_link: bool
    size: int = 0

    def is_withheld_in(self, probe: Outcome) -> bool:
        """Whether a probe got less than we got at first."""
        if probe.login in ASKS_FOR_LOGIN or probe.status in (403, 404) or is_redirect(probe.status):
            return True
        return self.had_logout_link and probe.login not in (Sign.LOGOUT_LINK, Sign.SESSION_CLEARED)


class SessionState(Struct):
    """What one site's answers show. Times are in seconds since 1970."""

    sound_until: float = 0.0
    """What was fetched up to this time needs no second request."""
    witness: Page | None = None
    untried: list[Page] = field(default_factory=list)
    """The latest pages, any of which may prove a witness."""
    sample: list[Page] = field(default_factory=list)
    """Pages from all over the run, for `doubt_all`."""
    doubts_all: bool = False
    last_with_logout: Page | None = None
    is_logout_tried: bool = False
    doubts: int = 0
    hints: int = 0
    is_seed_in_doubt: bool = False
    first_doubt: float | None = None
    """Or the first hint."""
    symptom: str = ""
    false_alarms: int = 0
    trials: int = 0

    @property
    def needs_probe(self) -> bool:
        weight = self.doubts * _DOUBT + self.hints * _HINT
        return self.is_seed_in_doubt or weight >= min(_DOUBT << min(self.false_alarms, 8), _MOST_BEFORE_PROBE)

    @property
    def is_conclusive(self) -> bool:
        return self.doubts >= _CONCLUSIVE or (self.is_seed_in_doubt and self.trials >= _PAGES_KEPT)

    def note(self, outcome: Outcome) -> bool:
        """Take in the answer to a request with the login, and say whether it is suspect."""
        candidate, sign = outcome.task.candidate, outcome.login
        if sign == Sign.SHOWN_LOGOUT_LINK:
            self.confirm(outcome.started)
        elif not candidate.is_named:
            return False
        elif sign in _SYMPTOMS and (sign == Sign.SESSION_CLEARED or not candidate.is_requisite):
            self.symptom = self.symptom if self.doubts else f"{candidate.url} {_SYMPTOMS[Sign(sign)]}"
            self.doubts += 1
            self.is_seed_in_doubt |= candidate.stands_for_seed
            return self._suspect(outcome)
        elif self._is_hint(outcome):
            self.hints += 1
            return self._suspect(outcome)
        elif outcome.status == 200 and not candidate.is_requisite:
            self._note_page(outcome)
        return False

    def doubt_all(self) -> None:
        """No page has refused us, and none has known us: the login may have expired before the run."""
        self.untried, self.sample, self.trials = self.sample, [], 0
        self.doubts, self.doubts_all, self.first_doubt = 1, True, self.sound_until + 0.001
        self.symptom = "its pages offer to log in, and are the same without the login"

    def next_page(self) -> Page | None:
        """The page to request without the login, in the search for a witness."""
        if self.last_with_logout and not self.is_logout_tried:
            return self.last_with_logout
        return self.untried[-1] if self.untried and self.trials < _MOST_TRIALS else None

    def note_trial(self, page: Page, probe: Outcome) -> None:
        self.trials += 1
        self.is_logout_tried |= page.had_logout_link
        self.untried = [each for each in self.untried if each.candidate.url != page.candidate.url]
        if page.is_withheld_in(probe):
            self.witness = page
        elif self.doubts_all and abs(probe.body_size - page.size) > _LEAST_DIFFERENCE * page.size:
            self.confirm(probe.started)

    def note_loss(self, witness: Page, probe: Outcome) -> None:
        """The witness was withheld in spite of the login."""
        latest = self.last_with_logout if witness.had_logout_link and probe.status == 200 else None
        self.sound_until = max(self.sound_until, (latest or witness).time)
        if not self.doubts:
            lost_link = (
                "has lost its logout link" if probe.status == 200 else f"answers with status {probe.status}"
            )
            self.symptom = (
                f"{witness.candidate.url} now {_SYMPTOMS.get(Sign(probe.login or 'none'), lost_link)}"
            )
        # It may have been withheld for a reason of its own, and must not stop the next sitting too.
        self.witness, self.last_with_logout, self.is_logout_tried = None, None, False

    def confirm(self, moment: float) -> None:
        """The login worked at a time, and so all doubts before it were unfounded."""
        if moment >= (self.first_doubt or 0.0):
            self.sound_until = max(self.sound_until, moment)
            self.doubts, self.hints, self.first_doubt, self.is_seed_in_doubt = 0, 0, None, False
            self.doubts_all = False

    def drop_hints(self) -> None:
        self.hints = 0
        if not self.doubts:
            self.first_doubt = None

    def _suspect(self, outcome: Outcome) -> bool:
        self.first_doubt = self.first_doubt or outcome.started
        return True

    def _is_hint(self, outcome: Outcome) -> bool:
        if outcome.login in ASKS_FOR_LOGIN or outcome.status == 403:
            return True
        if outcome.task.candidate.is_requisite:
            return False
        if outcome.status in (302, 303, 307, 404):
            return True
        is_page = outcome.status == 200 and is_html(outcome.media_type)
        return is_page and self.last_with_logout is not None and outcome.login != Sign.LOGOUT_LINK

    def _note_page(self, outcome: Outcome) -> None:
        if outcome.size > LARGEST_PROBE or outcome.task.aside:
            return
        page = Page(
            outcome.task.candidate, outcome.started, outcome.login == Sign.LOGOUT_LINK, outcome.body_size
        )
        self.untried = [*self.untried, page][-_PAGES_KEPT:]
        self.sample = sorted([*self.sample, page], key=lambda each: crc32(each.candidate.url.encode()))[
            :_SAMPLE
        ]
        if page.had_logout_link:
            self.last_with_logout = page
            self.drop_hints()
