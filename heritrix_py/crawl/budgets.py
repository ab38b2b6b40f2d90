"""Limits on pages and bytes, for the run and for each host."""

import sys
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.profile import Profile


@dataclass(slots=True)
class Account:
    """What the run, or one host, may spend and has spent."""

    setting: str
    """How the names of its settings begin."""
    max_pages: int | None
    max_bytes: int | None
    pages: int = 0
    bytes: int = 0
    reserved: int = 0
    """URLs in flight that may turn out to be pages. Counting them keeps the page limit exact."""

    @property
    def has_no_pages_left(self) -> bool:
        return self.max_pages is not None and self.pages >= self.max_pages

    @property
    def has_no_bytes_left(self) -> bool:
        return self.max_bytes is not None and self.bytes >= self.max_bytes


class Budgets:
    """A page budget that is spent still lets requisites through, so that the last pages display whole."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.run = Account("limits.max", profile.limits.max_pages, profile.limits.max_bytes)
        self._accounts: dict[str, tuple[Account, Account]] = {}

    def refusal(self, host: str, candidate: Candidate) -> str | None:
        """The setting that forbids fetching a URL, if any does."""
        for account in self._of(host):
            if account.has_no_bytes_left:
                return f"{account.setting}_bytes"
            if account.has_no_pages_left and not candidate.is_requisite:
                return f"{account.setting}_pages"
        return None

    def page_room(self, host: str) -> int:
        """How many more URLs that may be pages can be leased now."""
        rooms = [a.max_pages - a.pages - a.reserved for a in self._of(host) if a.max_pages is not None]
        return min(rooms, default=sys.maxsize)

    def limits_bytes(self, host: str) -> bool:
        return any(account.max_bytes is not None for account in self._of(host))

    def reserve(self, host: str, pages: int) -> None:
        """Set pages aside for a lease, or with a negative number give them back."""
        for account in self._of(host):
            account.reserved += pages

    def spend(self, host: str, pages: int, size: int) -> None:
        for account in self._of(host):
            account.pages += pages
            account.bytes += size

    def _of(self, host: str) -> tuple[Account, Account]:
        if host not in self._accounts:
            limits = self._profile.for_host(host).limits
            own = Account("limits.host_max", limits.host_max_pages, limits.host_max_bytes)
            self._accounts[host] = (self.run, own)
        return self._accounts[host]
