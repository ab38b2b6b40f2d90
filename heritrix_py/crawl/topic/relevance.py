"""How relevant some words are to a topic, from 0 to 1."""

from collections.abc import Iterable, Mapping

from heritrix_py.crawl.topic.description import Description, Terms
from heritrix_py.crawl.topic.likeness import Likeness
from heritrix_py.crawl.topic.pages import PageWords
from heritrix_py.crawl.topic.words import count_stems

_ENOUGH_KEYWORDS = 3
_OUT_OF_DATE = 0.1


def relevance(text: str, topic: Description) -> float:
    """A text's relevance to a topic's keywords and example files."""
    return Yardstick(topic).of_terms(count_stems(text))


class Yardstick:
    """A topic, weighed against the words that are common elsewhere. It never changes, and can be pickled.

    `frequencies` says in how many of `pages` other pages each stem occurs.
    """

    def __init__(
        self,
        topic: Description,
        fetched_examples: Iterable[Terms] = (),
        frequencies: Mapping[str, int] | None = None,
        pages: int = 0,
    ) -> None:
        self._keywords = topic.keywords
        self._enough = min(sum(weight for _, weight in topic.keywords), _ENOUGH_KEYWORDS)
        self._since, self._until = topic.since, topic.until
        self._likeness = Likeness([*topic.examples, *fetched_examples], frequencies or {}, pages)

    @property
    def is_blank(self) -> bool:
        return not (self._likeness.centre or self._keywords)

    def of_page(self, page: PageWords) -> float:
        return self.of_terms(page.terms) * self.timeliness(page.date)

    def of_terms(self, terms: Mapping[str, int]) -> float:
        likeness = self._likeness.of(terms)
        return 1 - (1 - likeness) * (1 - self._mentions(terms)) if self._keywords else likeness

    def of_phrase(self, stems: tuple[str, ...]) -> float:
        return self.of_terms(dict.fromkeys(stems, 1))

    def timeliness(self, date: str) -> float:
        """What is left of a relevance, given the first digits of a timestamp. No date costs nothing."""
        is_outside = date < self._since[: len(date)] or (self._until and date > self._until[: len(date)])
        return _OUT_OF_DATE if is_outside else 1.0

    def _mentions(self, terms: Mapping[str, int]) -> float:
        """Each further mention of a keyword adds less, and a long text needs more of them."""
        half = 2 + sum(terms.values()) / 200
        total = 0.0
        for stems, weight in self._keywords:
            if stems[0] in terms:
                count = min(terms.get(stem, 0) for stem in stems)
                total += weight * count / (count + half)
        return min(total / self._enough, 1.0)
