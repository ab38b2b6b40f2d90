"""Lets discovered URLs into the frontier: each is judged by the scope, then queued or rejected."""

from collections import deque
from collections.abc import Container, Iterable
from functools import lru_cache
from pathlib import Path

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.crawl.leases import Outlink
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.login.evidence import NOTE, Evidence
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.statuses import Status
from heritrix_py.crawl.work.metadata import metadata_at

_REMEMBERED = 200_000
_NEVER = float("inf")
_GUESSED = 1e9
_GUESS, _EMBED = Hop.GUESS.value, Hop.EMBED.value
_LINKS = (Hop.LINK.value, Hop.MANIFEST.value)
_LET_IN = frozenset({State.QUEUED, State.LEASED, State.WAITING, State.CAPTURED, State.FAILED})


@lru_cache(maxsize=4096)
def distance(hops: str) -> float:
    """How good a path is: the fewer links the better, and a requisite is nearer than a link.

    Any real path is better than a guess, so that a page which a script also names still counts as a page.
    """
    path = Candidate("", hops=hops)
    return _GUESSED if path.is_guess else path.link_hops - 0.5 * path.is_requisite


class Admission:
    """A URL is fetched once, under the best acceptable path to it, in whatever order its paths turn up."""

    def __init__(self, ledger: Ledger, scope: Scope, warcs_dir: Path) -> None:
        self._ledger = ledger
        self._scope = scope
        self._warcs_dir = warcs_dir
        self.seed_warnings: dict[str, str | None] = {}
        """For each seed that redirects, why the scope could not follow it."""
        # Most links are repeats. These spare them the scope and the database, and may forget at any time.
        self._accepted: dict[str, float] = {}
        self._rejected: set[str] = set()
        self._remembers_all = not ledger.counts.total()
        """While this holds, a URL that is not remembered is no variant of another, and is probably new."""
        self._shortened: deque[tuple[Candidate, Entry]] = deque()

    def offer(self, candidate: Candidate) -> None:
        """Admit a seed, or the target of a redirect."""
        if candidate.is_seed_redirect:
            self.seed_warnings[candidate.seed] = self._scope.follow_redirect(candidate.seed, candidate.url)
        self._judge(candidate)
        self._pass_on_shorter_paths()

    def offer_leads(self) -> bool:
        """Admit the sitemaps that robots.txt files have named since the last call, and say if any had."""
        leads = self._ledger.urls.take_leads()
        for candidate in leads:
            self.offer(candidate)
        return bool(leads)

    def offer_links(self, page: Candidate, outlinks: Iterable[Outlink], nofollow: bool) -> None:
        self._judge_links(page, outlinks, nofollow)
        self._pass_on_shorter_paths()

    def offer_again(self, page: Entry, only: Container[str]) -> None:
        """Admit some of the URLs to which a captured page leads, as its metadata record lists them."""
        self._judge_again(page.candidate, page, only)
        self._pass_on_shorter_paths()

    def withdraw(self, candidate: Candidate, rule: str) -> None:
        """Refuse a URL that is queued or waiting. Another path to it, or a variant, may yet be let in."""
        self._ledger.refuse(candidate, State.REJECTED, Status.OUT_OF_SCOPE, rule)
        self._ledger.urls.set_plain_url(candidate.url, None)
        self._accepted.pop(candidate.url, None)
        self._remembers_all = False

    def is_in_scope(self, candidate: Candidate) -> bool:
        return self._scope.decide(candidate).accepted

    def best_path(self, candidate: Candidate) -> Candidate:
        """The path to a leased URL, which may have become shorter while it was out."""
        if self._accepted.get(candidate.url) == distance(candidate.hops):
            return candidate
        return self._ledger.urls.path_to(candidate.url) or candidate

    def _judge_links(self, page: Candidate, outlinks: Iterable[Outlink], nofollow: bool) -> None:
        if self._scope.logins:
            outlinks = [link for link in outlinks if not self._refuse_action(page.child(*link))]
        known, link_hops = self._accepted.get, page.link_hops
        as_link, as_requisite = link_hops + 1.0, link_hops - 0.5
        # On a server that answers every URL, guesses made from guesses would never end.
        is_guessed = _GUESS in page.hops_since_page
        for url, hop, context in outlinks:
            offered = as_link if hop in _LINKS else _GUESSED if hop == _GUESS else as_requisite
            best = known(url, _NEVER)
            # A whole distance is a page's, and a page may have been refused where a requisite would not be.
            if best <= offered and (hop != _EMBED or best % 1):
                continue
            if nofollow and hop == Hop.LINK:
                self._reject(page.child(url, hop, context), "robots.obey_nofollow")
            elif is_guessed and hop == _GUESS:
                self._reject(page.child(url, hop, context), "guess-from-a-guess")
            elif url in self._rejected:
                self._judge(page.child(url, hop, context))
            elif (self._remembers_all and best == _NEVER) or (
                standing := self._ledger.urls.standing(url)
            ) is None:
                self._judge(page.child(url, hop, context), is_new=True)
            elif standing[0] in _LET_IN and (best := distance(standing[1])) <= offered:
                # Whatever the scope would say of this path, it could change nothing.
                self._remember(url, best)
            else:
                self._judge(page.child(url, hop, context))

    def _refuse_action(self, link: Candidate) -> bool:
        """Reject a URL that its page shows to act, even if another page's link to it has been queued."""
        rule = self._scope.rule_against_action(link) if link.note(NOTE) else None
        if rule is None:
            return False
        urls = self._ledger.urls
        self._reject(link, rule)
        entry = urls.get(link.url)
        if entry and not entry.candidate.is_seed and self._outranks(link, entry.candidate):
            is_queued = entry.state in (State.QUEUED, State.WAITING)
            if is_queued or (entry.state is State.REJECTED and not entry.attempts):
                urls.reroute(link, self._ledger.hosts.queue_of(link.url).id, entry.state, 0, rule)
            if is_queued:
                self.withdraw(link, rule)
        return True

    def _outranks(self, action: Candidate, other: Candidate) -> bool:
        """Whether one link's evidence that a URL acts also rules out another path to it."""
        if not action.note(NOTE) or other.is_seed or other.note(NOTE) not in ("", Evidence.METHOD):
            return False
        is_plain_link = other.hops.endswith(_LINKS) and not other.note(NOTE)
        if action.note(NOTE) == Evidence.METHOD and (is_plain_link or other.redirects):
            return False
        return self._scope.rule_against_action(action) is not None

    def _judge(self, candidate: Candidate, is_new: bool = False) -> None:
        decision = self._scope.decide(candidate)
        if not decision.accepted:
            self._reject(candidate, decision.rule)
            return
        plain_url = self._scope.normalise(candidate.url)
        # A redirect may add nothing but a session ID, and the page is lost unless it is followed.
        is_exact = (is_new and plain_url == candidate.url) or candidate.is_seed or candidate.redirects
        variant = None if is_exact else self._ledger.urls.variant_of(plain_url)
        if variant and variant != candidate.url:
            self._reject(candidate, f"same-as:{variant}")
            return
        self._accept(candidate, decision.rule)
        if plain_url != candidate.url:
            self._ledger.urls.set_plain_url(candidate.url, plain_url)
            self._remembers_all = False

    def _accept(self, candidate: Candidate, rule: str) -> None:
        ledger = self._ledger
        queue = ledger.hosts.queue_of(candidate.url)
        queue.host.is_seed |= candidate.stands_for_seed
        best = distance(candidate.hops)
        if ledger.urls.add(candidate, queue.id, State.QUEUED, ledger.priority(candidate), rule):
            ledger.count(None, State.QUEUED)
            ledger.hosts.fill(queue)
        elif entry := ledger.urls.get(candidate.url):
            if entry.state is State.REJECTED and self._outranks(entry.candidate, candidate):
                return
            is_nearer = best < distance(entry.candidate.hops)
            # As a requisite, a URL may pass a budget or a robots.txt that stopped it as a page.
            is_refused = entry.state in (State.DISALLOWED, State.OVER_BUDGET)
            became_requisite = (
                candidate.is_requisite and not candidate.is_guess and not entry.candidate.is_requisite
            )
            if entry.state is State.REJECTED and entry.attempts and entry.status != Status.OUT_OF_SCOPE:
                best = -_NEVER  # its response is the same by every path
            elif entry.state is State.REJECTED or (is_refused and became_requisite):
                ledger.urls.reroute(candidate, queue.id, State.QUEUED, ledger.priority(candidate), rule)
                ledger.count(entry.state, State.QUEUED)
                ledger.hosts.fill(queue)
            elif not is_nearer:
                best = distance(entry.candidate.hops)
            elif not is_refused and not (became_requisite and entry.state is not State.QUEUED):
                ledger.urls.reroute(candidate, queue.id, entry.state, ledger.priority(candidate), rule)
                self._shortened.append((candidate, entry))
        self._remember(candidate.url, best)

    def _remember(self, url: str, best: float) -> None:
        if len(self._accepted) >= _REMEMBERED:
            self._accepted.clear()
            self._remembers_all = False
        self._accepted[url] = best

    def _reject(self, candidate: Candidate, rule: str) -> None:
        if candidate.url in self._rejected:
            return
        if len(self._rejected) >= _REMEMBERED:
            self._rejected.clear()
        self._rejected.add(candidate.url)
        if self._ledger.urls.add(candidate, None, State.REJECTED, 0, rule):
            self._ledger.count(None, State.REJECTED)
            self._ledger.log.refusal(candidate, Status.OUT_OF_SCOPE, rule)

    def _pass_on_shorter_paths(self) -> None:
        """Offer again the links of a page that turned out to be nearer: a hop limit may now let them in."""
        while self._shortened:
            self._judge_again(*self._shortened.popleft())

    def _judge_again(self, page: Candidate, entry: Entry, only: Container[str] | None = None) -> None:
        if entry.redirect:
            if only is None or entry.redirect in only:
                self._judge(page.child(entry.redirect, Hop.REDIRECT, "location"))
        elif entry.filename and entry.metadata_offset:
            content = metadata_at(page.url, self._warcs_dir / entry.filename, entry.metadata_offset).content
            outlinks = (link for link in content.outlinks if only is None or link[0] in only)
            self._judge_links(page, outlinks, content.nofollow)
