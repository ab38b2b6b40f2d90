"""The scope rules that keep a crawl with a login from logging out, and from acting on the account."""

import re
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.login import urls
from heritrix_py.crawl.login.evidence import NOTE, Evidence
from heritrix_py.crawl.login.sites import LoginSites
from heritrix_py.crawl.scope.rules import ABSTAIN, REJECT, Verdict
from heritrix_py.web.urls import split


@dataclass(frozen=True, slots=True)
class _LoginRule:
    """It never rejects a seed, or what matches `scope.allow_actions`."""

    sites: LoginSites
    allowed: tuple[re.Pattern[str], ...]

    def decide(self, candidate: Candidate) -> Verdict:
        url = candidate.url
        if candidate.is_seed or not self.sites.covers(url) or any(each.search(url) for each in self.allowed):
            return ABSTAIN
        # An icon may well lie in a folder named `logout`.
        if candidate.is_requisite and urls.names_file(split(url).path) and not candidate.note(NOTE):
            return ABSTAIN
        return REJECT if self._applies(candidate) else ABSTAIN

    def _applies(self, candidate: Candidate) -> bool:
        raise NotImplementedError


class Logout(_LoginRule):
    """Reject a link that logs out."""

    name = "logout"

    def _applies(self, candidate: Candidate) -> bool:
        return candidate.note(NOTE) == Evidence.LOGOUT or urls.logs_out(candidate.url)


class AccountAction(_LoginRule):
    """Reject a link that changes something. A page's own requests carry tokens merely to read."""

    name = "account-action"

    def _applies(self, candidate: Candidate) -> bool:
        is_embedded = candidate.is_requisite and not candidate.is_guess
        url = candidate.url
        return bool(candidate.note(NOTE)) or urls.acts(url) or (not is_embedded and urls.has_token(url))
