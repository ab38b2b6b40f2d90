"""Random collections and queries, and a search that scans them without any index."""

import math
from array import array
from collections import Counter
from dataclasses import dataclass

from indexer.attributes.lists import lists_by_value
from indexer.attributes.selections import Listed, Marked, WithValue
from indexer.matching.values import Weights
from indexer.query.tree import Among, And, Field, Forms, Near, Not, Or, Phrase, Prefer, Term
from indexer.segments.builder import SegmentBuilder
from indexer.segments.reader import Segment

WORDS = [f"w{number}" for number in range(60)]
ODDS = [1 / (rank + 1) ** 1.4 for rank in range(len(WORDS))]
ZONE_OF_FIELD = {Field.TITLE: "title", Field.URL: "url"}


@dataclass
class Version:
    id: int
    text: list  # of (word, zone)
    title: list
    url: list

    def fields(self):
        return [self.text, [(word, "title") for word in self.title], [(word, "url") for word in self.url]]

    def main_length(self):
        return sum(zone != "peripheral" for _, zone in self.text)


def random_words(rng, count):
    return rng.choices(WORDS, ODDS, k=count)


def random_versions(rng, count):
    versions = []
    for number in sorted(rng.sample(range(count * 2), count)):
        text = []
        for _ in range(rng.randrange(4)):
            zone = rng.choice(["body", "body", "heading", "peripheral"])
            length = 400 if rng.random() < 0.01 else rng.randint(1, 12)
            text += [(word, zone) for word in random_words(rng, length)]
        versions.append(Version(number, text, random_words(rng, rng.randrange(4)), random_words(rng, 2)))
    return versions


def write_segment(path, versions):
    builder = SegmentBuilder()
    for version in versions:
        spans, offset = {"body": [], "heading": [], "peripheral": []}, 0
        for word, zone in version.text:
            spans[zone].append((offset, offset + len(word)))
            offset += len(word) + 1
        text = " ".join(word for word, _ in version.text)
        title, url = " ".join(version.title), "/".join(version.url)
        builder.add(version.id, text, title, url, spans["heading"], spans["peripheral"])
    builder.write(path)
    return Segment(path)


def write_split(folder, rng, versions, parts):
    """Deal the versions into segments of unequal size whose IDs interleave."""
    dealt = [[] for _ in range(parts)]
    for version in rng.sample(versions, len(versions)):
        rng.choices(dealt, [4**part for part in range(parts)])[0].append(version)
    return [write_segment(folder / f"{part}-of-{parts}", dealt[part]) for part in range(parts)]


def random_selection(rng, size):
    """Of any kind, from nearly all versions to a few."""
    kinds = rng.choice([2, 3, 200])
    column = array("I", rng.choices(range(kinds), k=size))
    lists = lists_by_value(column, kinds, b"\1" * size)
    return rng.choice(
        [
            Marked(bytes(value == 0 for value in column)),
            Listed(array("I", lists.between(0, 0))),
            WithValue(column, array("I", range(rng.randrange(3))), lists),
        ]
    )


def random_query(rng, depth=3):
    def words(most):
        return tuple(
            rng.choices([*WORDS, "absent"], [odds**0.6 for odds in [*ODDS, 0.01]], k=rng.randint(1, most))
        )

    def children():
        return tuple(random_query(rng, depth - 1) for _ in range(rng.choice([0, 1, *[2, 2, 3, 4] * 3])))

    field = rng.choice([Field.ANY] * 6 + [Field.TITLE, Field.URL])
    leaves = [
        *[lambda: Term(words(1)[0], field)] * 4,
        lambda: Forms(words(4), field),
        *[lambda: Phrase(tuple(random_words(rng, rng.randint(1, 4))), field)] * 2,
        lambda: Near(tuple(random_words(rng, rng.randint(1, 4))), rng.randrange(6), field),
        lambda: Among(random_selection(rng, rng.choice([0, 300, 3000]))),
    ]
    branches = [
        *[lambda: And(children()), lambda: Or(children())] * 2,
        lambda: Not(random_query(rng, depth - 1)),
        lambda: Prefer(random_query(rng, depth - 1), random_query(rng, depth - 1), rng.random()),
    ]
    return rng.choice(branches if rng.random() < depth * 0.27 else leaves)()


def occurrences(query, tokens):
    """The zone of each occurrence of a term, forms, a phrase or a proximity query in one field."""
    words = [word for word, _ in tokens]
    terms = [query.text] if isinstance(query, Term) else list(query.terms)
    if isinstance(query, Term | Forms):
        return [zone for word, zone in tokens if word in terms]
    if not set(terms) <= set(words):
        return []
    if isinstance(query, Phrase):
        return [zone for start, (_, zone) in enumerate(tokens) if words[start : start + len(terms)] == terms]
    zones, start = [], 0
    while start < len(words):
        window = words[start : start + len(terms) + query.slop]
        if Counter(terms) <= Counter(window):
            zones.append(tokens[start + window.index(terms[0])][1])
            start += next(size for size in range(len(window) + 1) if Counter(terms) <= Counter(window[:size]))
        else:
            start += 1
    return zones


class NaiveSearch:
    def __init__(self, versions, weights=None, anchors=()):
        self.versions, self.weights = versions, weights or Weights()
        self.anchors = {version.id: version.text for version in anchors}
        self.mean_main = sum(version.main_length() for version in versions) / len(versions)
        self.mean_title = sum(len(version.title) for version in versions) / len(versions)
        self.holders = Counter(
            word for version in versions for word in {word for field in version.fields() for word, _ in field}
        )

    def scores(self, query):
        """The score of each version that matches."""
        scored = {version.id: self.score(query, version) for version in self.versions}
        return {number: score for number, score in scored.items() if score is not None}

    def score(self, query, version, excluding=False):
        match query:
            case And(children):
                scores = [self.score(child, version, excluding) for child in children]
                return None if None in scores else sum(scores)
            case Or(children):
                scores = [self.score(child, version, excluding) for child in children]
                scores = [score for score in scores if score is not None]
                return sum(scores) if scores else None
            case Not(child):
                return 0 if self.score(child, version, excluding=True) is None else None
            case Among(selection):
                return 0 if version.id in selection else None
            case Prefer(child, bonus, weight):
                score = self.score(child, version, excluding)
                return None if score is None else score + weight * (self.score(bonus, version) or 0)
        return self.bm25(query, version, excluding)

    def bm25(self, query, version, excluding):
        zones = [zone for field in version.fields() for zone in occurrences(query, field)]
        counts = Counter(zone for zone in zones if zone == ZONE_OF_FIELD.get(query.field, zone))
        anchors = self.anchors.get(version.id, []) if query.field == Field.ANY and not excluding else []
        linked = len(occurrences(query, anchors))
        if not counts and not (linked and isinstance(query, Term | Forms)):
            return None
        weights = self.weights
        main_norm = 0.25 + 0.75 * version.main_length() / self.mean_main
        frequency = (counts["body"] + weights.heading * counts["heading"]) / main_norm
        frequency += weights.title * counts["title"] / (0.5 + 0.5 * len(version.title) / self.mean_title)
        frequency += weights.url * counts["url"] + weights.peripheral * counts["peripheral"]
        frequency += weights.anchors * linked / (linked + 2)
        return self.idf(query) * frequency * (weights.k1 + 1) / (frequency + weights.k1)

    def idf(self, query):
        terms = [query.text] if isinstance(query, Term) else query.terms
        counts = [self.holders[term] for term in (terms if isinstance(query, Phrase) else set(terms))]
        each = [math.log(1 + (len(self.versions) - count + 0.5) / (count + 0.5)) for count in counts]
        return min(each) if isinstance(query, Forms) else sum(each)
