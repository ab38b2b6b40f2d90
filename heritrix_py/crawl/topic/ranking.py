"""Which link is the most promising. This knows nothing of hosts, queues or fetching."""

import dataclasses
import heapq
import math
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from heritrix_py.crawl.profile.settings import TopicSettings
from heritrix_py.crawl.topic.description import Description, Terms
from heritrix_py.crawl.topic.likeness import Likeness
from heritrix_py.crawl.topic.model import LinkModel
from heritrix_py.crawl.topic.pages import LinkWords, PageWords, date_in_url
from heritrix_py.crawl.topic.relevance import Yardstick
from heritrix_py.crawl.topic.store import Link, TopicStore
from heritrix_py.crawl.topic.words import stems_of

UNKNOWN = 0.5
"""The priority of a link about which nothing is known. Priorities lie between 0 and 1, the best lowest."""
_LAST = 1.0

# What each kind of evidence adds to a link's score.
_KINSHIP = 1.0
_LABEL = 1.5
_PARENTS = 1.0
_ANCHOR = 1.0
_CONTEXT = 0.8
_URL = 1.0
_MODEL = 1.0
_MENU_SHARE = 0.3

_MOST_HUBS = 3
_MOST_WORDS = 16
_FIRST_PAGES = 5

# These bound the work of rescoring, however many URLs wait.
_SHORTLIST = 1500
_LEADERS = 10
_ROTATION = 500
_MOST_PAGES_BETWEEN_SWEEPS = 25
_NOTICEABLE = 0.001
_MOST_COUNTED = 300_000

_NO_WORDS = LinkWords()


class Ranker:
    """Scores a link by its parents' mean worth, its words, and what the model has learned.

    A page's worth joins its relevance and its kinship: how many link wordings it shares with the examples.
    A link is scored whenever a page names it. As the model moves, the best links are scored again often,
    and the others in rotation. `take_changes` gives the priorities that have moved.
    """

    def __init__(self, topic: Description, settings: TopicSettings, store: TopicStore) -> None:
        self._topic, self._settings, self._store = topic, settings, store
        self._model = LinkModel(store.weights)
        self._changes: dict[str, float] = {}
        self._reprieved: list[str] = []
        self._shortlist: dict[str, float] = {}
        self._next_sweep = self._next_edition = 0
        self._renew_yardstick()

    def add_example(self, url: str, page: PageWords) -> None:
        self._store.examples.put(url, (page.terms, page.labels()))
        self._renew_yardstick()
        self._next_sweep = 0

    def learn(
        self, url: str, page: PageWords, relevance: float, targets: Iterable[str], is_seed: bool
    ) -> None:
        """Take in a page that was read. `targets` are those of its links that are in scope."""
        link = self._store.get(url) or Link()
        if link.relevance is not None:
            return
        labels = page.labels()
        kinship = self._kinship.of(labels) * self.yardstick.timeliness(page.date)
        worth = (relevance + _KINSHIP * kinship) / (1 + _KINSHIP)
        if link.parents:
            self._train(url, link, worth)
        link.relevance = relevance
        self._close(url, link)
        run = self._store.run
        pages = run.get("pages", 0) + 1
        run.put("pages", pages)
        # Were the best pages counted too, success would make the topic's own words look common.
        if pages <= _FIRST_PAGES or worth < run.get("usual", 1):
            self._count(page.terms, labels)
        if pages >= self._next_edition:
            self._renew_yardstick()
        detour = 0 if is_seed or relevance >= self._settings.threshold else link.detour + 1
        for target in targets:
            self._credit(target, url, worth, detour, page.links.get(target, _NO_WORDS))
        if pages >= self._next_sweep:
            self._next_sweep = pages + min(2 + pages // 20, _MOST_PAGES_BETWEEN_SWEEPS)
            self._sweep()
        else:
            self.rescore(self.leaders(_LEADERS))

    def pass_through(self, url: str, via: str, targets: Iterable[str]) -> None:
        """Take in what has links but no text, such as a frame or a feed: they inherit its promise."""
        link = self._store.get(url) or self._store.get(via) or Link()
        promise = link.inherited / (link.parents or 1) if link.relevance is None else link.relevance
        for target in targets:
            self._credit(target, url, promise, link.detour, _NO_WORDS)
        self.close(url)

    def redirect(self, url: str, target: str) -> None:
        """What was said of a URL holds for the one that it redirects to."""
        link = self._store.get(url)
        if link and link.is_open and self._store.get(target) is None:
            self._store.put(target, dataclasses.replace(link, hubs=list(link.hubs), priority=0.0, edition=-1))
            self.rescore([target])
        self.close(url)

    def close(self, url: str) -> None:
        """Stop scoring a URL that will not be read."""
        if link := self._store.get(url):
            self._close(url, link)

    def priority_of(self, url: str) -> float:
        link = self._store.get(url)
        return link.priority if link and link.priority else UNKNOWN

    def is_too_far(self, url: str) -> bool:
        """Whether every way to a URL leads through more off-topic pages than `tunnel` allows."""
        link = self._store.get(url)
        return link is not None and self._is_too_far(link)

    def leaders(self, count: int) -> list[str]:
        """The best of the open links, in order."""
        return heapq.nsmallest(count, self._shortlist, key=self._shortlist.__getitem__)

    def rescore(self, urls: Iterable[str]) -> None:
        for url in urls:
            link = self._store.get(url)
            if link and link.is_open:
                self._place(url, link)

    def take_changes(self) -> dict[str, float]:
        changes, self._changes = self._changes, {}
        return changes

    def take_reprieved(self) -> list[str]:
        """The URLs that have ceased to be too far since the last call."""
        reprieved, self._reprieved = self._reprieved, []
        return reprieved

    def _close(self, url: str, link: Link) -> None:
        link.is_open = False
        self._store.put(url, link)
        self._shortlist.pop(url, None)
        self._changes.pop(url, None)

    def _is_too_far(self, link: Link) -> bool:
        return self._settings.tunnel is not None and link.detour > self._settings.tunnel

    def _count(self, terms: Terms, labels: Terms) -> None:
        """Add a page to the background against which the topic stands out."""
        store = self._store
        store.run.put("background", store.run.get("background", 0) + 1)
        for frequencies, names in ((store.stems, terms), (store.labels, labels)):
            for name in names:
                if name in frequencies or len(frequencies) < _MOST_COUNTED:
                    frequencies.put(name, frequencies.get(name, 0) + 1)

    def _renew_yardstick(self) -> None:
        store = self._store
        pages = store.run.get("background", 0)
        examples = [store.examples[url] for url in self._settings.example_urls if url in store.examples]
        self.yardstick = Yardstick(self._topic, [terms for terms, _ in examples], store.stems, pages)
        self._kinship = Likeness([*self._topic.labels, *(each for _, each in examples)], store.labels, pages)
        self._of_phrase = lru_cache(maxsize=1 << 14)(self.yardstick.of_phrase)
        self._edition: int = store.run.get("edition", 0) + 1
        store.run.put("edition", self._edition)
        self._next_edition = store.run.get("pages", 0) * 3 // 2 + 1

    def _credit(self, url: str, parent: str, worth: float, detour: int, words: LinkWords) -> None:
        link = self._store.get(url) or Link(detour=detour)
        if not link.is_open:
            return
        share = _MENU_SHARE if words.in_menu else 1.0
        link.parents += share
        link.inherited += share * worth
        if detour < link.detour:
            was_too_far, link.detour = self._is_too_far(link), detour
            if was_too_far and not self._is_too_far(link):
                self._reprieved.append(url)
        if words.anchor != link.anchor and self._is_better(words.anchor, link.anchor):
            link.anchor, link.edition = words.anchor[:_MOST_WORDS], -1
        if not words.in_menu:
            link.in_menu = False
            link.hubs = [*link.hubs[1 - _MOST_HUBS :], parent]
            if self._is_better(words.context, link.context):
                link.context, link.edition = words.context, -1
        self._store.put(url, link)
        self._place(url, link)

    def _is_better(self, words: tuple[str, ...], known: Iterable[str]) -> bool:
        return not known or self._of_phrase(words) > self._of_phrase(tuple(known))

    def _expectation(self, url: str, link: Link) -> float:
        if link.edition != self._edition:
            of_phrase = self._of_phrase
            link.edition = self._edition
            link.wording = _ANCHOR * of_phrase(tuple(link.anchor)) + _CONTEXT * of_phrase(tuple(link.context))
            link.wording += _LABEL * self._kinship.centre.get(" ".join(link.anchor), 0.0)
            if self._settings.url_words:
                link.wording += _URL * of_phrase(_url_stems(url))
        return _PARENTS * link.inherited / link.parents + link.wording

    def _features(self, url: str, link: Link) -> list[str]:
        """Stems and URLs cannot be taken for each other, and a URL's stems are marked by a slash."""
        features = [*link.anchor, *link.hubs]
        return [*features, *_url_features(url)] if self._settings.url_words else features

    def _train(self, url: str, link: Link, worth: float) -> None:
        run = self._store.run
        usual = run.get("usual", worth)
        run.put("usual", usual + (worth - usual) / (run.get("pages", 0) + 1))
        self._model.train(self._features(url, link), worth - usual)

    def _place(self, url: str, link: Link) -> None:
        if self._is_too_far(link):
            priority = _LAST
        else:
            score = self._expectation(url, link) + _MODEL * self._model.predict(self._features(url, link))
            if self._settings.url_words and score > 0 and (self._topic.since or self._topic.until):
                score *= self.yardstick.timeliness(date_in_url(url))
            priority = UNKNOWN - math.atan(score) / math.pi
        if abs(priority - link.priority) > _NOTICEABLE:
            link.priority = self._changes[url] = priority
            self._store.put(url, link)
        self._shortlist[url] = link.priority

    def _sweep(self) -> None:
        self.rescore(dict.fromkeys([*self.leaders(_SHORTLIST), *self._store.next_in_rotation(_ROTATION)]))
        self._shortlist = {url: self._shortlist[url] for url in self.leaders(_SHORTLIST)}


def _url_stems(url: str) -> tuple[str, ...]:
    return stems_of(unquote(url.partition("://")[2].partition("/")[2]))[:_MOST_WORDS]


@lru_cache(maxsize=1 << 14)
def _url_features(url: str) -> tuple[str, ...]:
    """A URL's folder, and the stems of its path."""
    return (url.partition("?")[0].rpartition("/")[0] + "/*", *("/" + stem for stem in _url_stems(url)))
