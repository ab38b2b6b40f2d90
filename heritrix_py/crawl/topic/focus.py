"""The engine's part in a focused crawl: it keeps the frontier in the order that the ranker gives."""

from functools import partial

from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.hosts import Queue
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.leases import Outcome
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.summary import problem_of
from heritrix_py.crawl.topic.description import Description
from heritrix_py.crawl.topic.pages import PageWords
from heritrix_py.crawl.topic.ranking import Ranker
from heritrix_py.crawl.topic.reviewing import Reviewer
from heritrix_py.crawl.topic.store import TopicStore
from heritrix_py.crawl.topic.turns import Turns

TUNNEL_RULE = "topic.tunnel"
_PAGE_HOPS = (Hop.LINK.value, Hop.MANIFEST.value)
_REQUISITE, _EXAMPLE, _SEED, _GUESS = -1.0, -0.75, -0.5, 1.25
_EXAMPLE_WAIT = 0.1
_RESTORED_FROM_A_QUEUE = 200


class Focus:
    """Steers a crawl by its topic. It reorders and holds back, and never hastens a request."""

    def __init__(self, ledger: Ledger, scope: Scope, topic: Description, run: Run) -> None:
        self._ledger, self._scope, self._run = ledger, scope, run
        settings = ledger.profile.topic
        self._store = TopicStore(ledger.frontier.connection)
        self._store.run.put("threshold", settings.threshold)
        self._ranker = Ranker(topic, settings, self._store)
        self._reviewer_with = partial(
            Reviewer,
            examples=frozenset(settings.example_urls),
            reads_dates=bool(topic.since or topic.until),
            reads_urls=settings.url_words,
        )
        self._awaited = [url for url in settings.example_urls if url not in self._store.examples]
        self._turns = Turns(ledger, self._ranker, run.seeds())
        self._is_best_first = ledger.profile.frontier.order == "best"
        self._plain_priority = ledger.priority
        ledger.priority = self._priority
        self.warnings: list[str] = []
        self.fault: str | None = None

    @property
    def reviewer(self) -> Reviewer:
        return self._reviewer_with(self._ranker.yardstick)

    def begin(self) -> None:
        """Call once the frontier is ready, to recall which links were leading."""
        if self._ranker.yardstick.is_blank:
            self._ask_again_for_examples()
        urls = self._ledger.urls
        for origin in urls.queued_origins():
            self._ranker.rescore(url for _, url in urls.leading(origin, _RESTORED_FROM_A_QUEUE))
        self._reorder()

    def learn(self, outcome: Outcome) -> None:
        """Take in a URL's last outcome, after its links have been judged by the scope."""
        candidate, ranker = outcome.task.candidate, self._ranker
        targets = [] if outcome.nofollow else self._targets(outcome)
        if outcome.redirect and self._is_wanted(outcome.redirect):
            ranker.redirect(candidate.url, outcome.redirect)
        elif outcome.relevance is None:
            ranker.pass_through(candidate.url, candidate.via, targets)
        else:
            words = outcome.words or self._reread(outcome)
            if words.terms and self.reviewer.is_example(candidate):
                ranker.add_example(candidate.seed, words)
            ranker.learn(candidate.url, words, outcome.relevance, targets, not candidate.link_hops)
        self._turns.note_progress()
        self._reorder()

    def wait_before(self, queue: Queue, candidate: Candidate) -> float:
        """How long a host should stand back before it offers this URL again; zero if it may go."""
        if candidate.is_requisite or (self._awaited and self.reviewer.is_example(candidate)):
            return 0.0
        # No page can be judged until the examples are in.
        if self._awaited and (self._awaits_examples() or self.fault):
            return _EXAMPLE_WAIT
        return self._turns.wait_before(queue, candidate) if self._is_best_first else 0.0

    def rule_against(self, candidate: Candidate) -> str | None:
        if candidate.link_hops and not candidate.is_requisite and self._ranker.is_too_far(candidate.url):
            return TUNNEL_RULE
        return None

    def save(self) -> None:
        self._store.save()

    def _priority(self, candidate: Candidate) -> float:
        if candidate.is_requisite:
            return _GUESS if candidate.is_guess else _REQUISITE
        if candidate.stands_for_seed:
            return _EXAMPLE if self.reviewer.is_example(candidate) else _SEED
        if self._is_best_first:
            return self._ranker.priority_of(candidate.url)
        return self._plain_priority(candidate)

    def _targets(self, outcome: Outcome) -> list[str]:
        linked = dict.fromkeys([url for url, hop, _ in outcome.outlinks if hop in _PAGE_HOPS])
        return [url for url in linked if self._store.get(url) or self._is_wanted(url)]

    def _is_wanted(self, url: str) -> bool:
        entry = self._ledger.urls.get(url)
        return entry is not None and entry.state <= State.WAITING

    def _reorder(self) -> None:
        changes = self._ranker.take_changes()
        for url in self._ranker.take_reprieved():
            self._queue_again(url)
        if self._is_best_first:
            self._ledger.urls.set_priorities(zip(changes.values(), changes, strict=True))

    def _queue_again(self, url: str) -> None:
        """A URL that was refused as too far off topic has turned out to be nearer."""
        entry = self._ledger.urls.get(url)
        if not entry or entry.state is not State.REJECTED or entry.rule != TUNNEL_RULE:
            return
        # The scope may have narrowed since it let the URL in.
        if self._scope.decide(entry.candidate).accepted:
            self._ledger.queue_again(entry, "topic")

    def _ask_again_for_examples(self) -> None:
        """A run that stopped for want of a topic can go on only if an example now answers."""
        for url in self._awaited:
            for last in self._ledger.urls.follow_redirects(url)[-1:]:
                if last.state in (State.CAPTURED, State.FAILED, State.DISALLOWED):
                    self._ledger.queue_again(last, "topic-example")

    def _reread(self, outcome: Outcome) -> PageWords:
        words = None
        if stored := outcome.stored:
            path = self._run.warcs_dir / stored.filename
            words = self.reviewer.reread(path, stored.offset, outcome.task.candidate.url, outcome.media_type)
        return words or PageWords({}, {})

    def _awaits_examples(self) -> bool:
        while self._awaited:
            url = self._awaited[-1]
            if url not in self._store.examples:
                chain = self._ledger.urls.follow_redirects(url)
                if chain and chain[-1].state <= State.WAITING:
                    return True
                why = (chain and (problem_of(chain[-1]) or chain[-1].problem)) or "it has no words to go by"
                self.warnings.append(f"The example {url} gave no text: {why.rstrip('.')}.")
            self._awaited.pop()
        if self._ranker.yardstick.is_blank:
            self.fault = "none of the examples could be read, so there is no topic"
        return False
