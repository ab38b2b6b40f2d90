import random
from collections import Counter

import pytest
from whoosh import fields
from whoosh import query as whoosh_query
from whoosh.analysis import SimpleAnalyzer
from whoosh.filedb.filestore import RamStorage

from indexer import QueryError
from indexer.attributes.selections import Marked
from indexer.matching.matcher import Matcher
from indexer.query.expansion import MAX_COMPLETIONS, expand
from indexer.query.parser import parse_query
from indexer.query.spelling import suggest
from indexer.segments.builder import SegmentBuilder
from indexer.segments.reader import Segment


class Shelf:
    """Texts in two real segments, with a language for each."""

    def __init__(self, folder, texts, languages=None, titles=None):
        self.languages = languages or ["en"] * len(texts)
        self.segments = []
        for half in range(min(2, len(texts))):
            builder = SegmentBuilder()
            for version in range(half, len(texts), 2):
                builder.add(version, texts[version], titles[version] if titles else "")
            builder.write(folder / str(half))
            self.segments.append(Segment(folder / str(half)))

    def mask(self, node):
        return Marked(bytes(language in node.value.split() for language in self.languages))

    def ranked(self, query, any_word=False):
        tree = expand(parse_query(query, any_word), self.segments, Counter(self.languages), self.mask)
        return Matcher(self.segments).search(tree, 10_000).hits

    def found(self, query, any_word=False):
        return {version for version, _ in self.ranked(query, any_word)}


@pytest.mark.parametrize(
    ("language", "forms", "stranger"),
    [
        ("en", "study studies studying", "student"),
        ("en", "make making makes", "makeshift"),
        ("en", "die dying died", "diet"),
        ("de", "Haus Häuser Häusern", "Haustür"),
        ("fr", "installé installées installer", "instant"),
        ("fr", "cheval chevaux", "cheveu"),
        ("es", "configuración configuraciones", "confiar"),
        ("pt", "configuração configurações", "confiar"),
        ("nl", "huis huizen", "huid"),
        ("ru", "новый новая новой", "новелла"),
        ("ru", "файл файлы файлов", "факт"),
        ("ar", "كتاب الكتاب والكتاب", "كتان"),
        ("el", "άνθρωπος ανθρώπου", "άνθρακας"),
        ("tr", "kitap kitabı kitaplarımız", "kitle"),
        ("fi", "kylä kylässä", "kylmä"),
        ("hi", "लड़का लड़कों", "लकड़ी"),
    ],
)
def test_a_bare_word_finds_its_inflections_and_a_quoted_one_only_itself(tmp_path, language, forms, stranger):
    words = forms.split()
    shelf = Shelf(tmp_path, [*words, stranger], [language] * (len(words) + 1))
    for version, word in enumerate(words):
        assert shelf.found(word) == set(range(len(words)))
        assert shelf.ranked(word)[0][0] == version
        assert shelf.found(f'"{word}"') == {version}


def test_a_stemmer_speaks_only_for_its_own_language(tmp_path):
    shelf = Shelf(tmp_path, ["caro", "car", "cars", "care", "car"], ["es", "es", "en", "en", "zh"])
    assert shelf.found("car") == {0, 1, 2, 4}
    assert shelf.found("-car") == {3}


def test_english_serves_a_collection_without_stemmers_but_not_a_very_long_query(tmp_path):
    shelf = Shelf(tmp_path, ["tides"], ["zh"])
    assert shelf.found(" OR ".join(["tide", *map(str, range(99))])) == {0}
    assert shelf.found(" OR ".join(["tide", *map(str, range(100))])) == set()


def test_signs_and_unspaced_scripts_are_matched_as_typed(tmp_path):
    shelf = Shelf(tmp_path, ["C", "C++", "C#", "東京都に行く", "京東", "ภาษาไทยง่าย", "패키지를"])
    queries = ["C", "C++", "c#", "東京", "京", "ไทย", "패키지"]
    assert [shelf.found(query) for query in queries] == [{0}, {1}, {2}, {3}, {3, 4}, {5}, {6}]


def test_stop_words_match_but_weigh_nothing_beside_other_words(tmp_path):
    shelf = Shelf(tmp_path, ["what the", "tide", "tide", "to be or not to be"])
    scores = dict(shelf.ranked("what the tide", any_word=True))
    assert scores[0] == 0 < scores[1]
    assert shelf.found('"not to be"') == shelf.found("to be", any_word=True) == {3}


@pytest.mark.parametrize("any_word", [False, True])
def test_words_that_stand_together_rank_first(tmp_path, any_word):
    shelf = Shelf(tmp_path, ["spring tide x x x x", "spring x x x x tide"])
    assert [version for version, _ in shelf.ranked("spring tide", any_word)] == [0, 1]


def test_a_prefix_is_whole_or_refused(tmp_path):
    shelf = Shelf(tmp_path, [" ".join(f"ab{n}" for n in range(MAX_COMPLETIONS - 1)), "x abz", "ac x"])
    assert shelf.found("ab*") == {0, 1}
    assert shelf.found("x_ab*") == {1}
    assert shelf.found("q*") == set()
    with pytest.raises(QueryError, match="more letters") as caught:
        shelf.found("x a*")
    assert caught.value.position == 2


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("Harbuor tide", "Harbour tide"),
        ('title:"tidr harbor"~2 -tidx site:tidx.org', 'title:"tide harbour"~2 -tidx site:tidx.org'),
        ("acomodation", "accommodation"),
        ("файлв", "файлов"),
        ("tide", None),
        ("zzzzzz 1234 tidx*", None),
        ('"tidx', None),
    ],
)
def test_unknown_words_are_corrected_to_the_commonest_near_term(tmp_path, typed, offered):
    shelf = Shelf(tmp_path, ["tide harbour accommodation", "tide tidy 1235 файлов"])
    assert suggest(typed, shelf.segments) == offered


def test_random_queries_agree_with_whoosh(tmp_path):
    rng = random.Random(5)
    # No stemmer touches a word with a digit.
    words = [f"{letter}{number}" for letter in "klm" for number in (1, 2, 3, 11, 12)]
    texts, titles = ([" ".join(rng.choices(words, k=most)) for _ in range(80)] for most in (8, 2))
    shelf = Shelf(tmp_path, texts, titles=titles)
    kind = fields.TEXT(SimpleAnalyzer())
    index = RamStorage().create_index(fields.Schema(text=kind, title=kind))
    with index.writer() as writer:
        for text, title in zip(texts, titles, strict=True):
            writer.add_document(text=text, title=title)

    def leaf():
        first, second = rng.sample(words, 2)
        text, node, value = rng.choice(
            [
                (first, whoosh_query.Term, first),
                (f"{first[:2]}*", whoosh_query.Prefix, first[:2]),
                (f'"{first} {second}"', whoosh_query.Phrase, [first, second]),
            ]
        )
        if rng.random() < 0.3:
            return f"title:{text}", node("title", value)
        return text, whoosh_query.Or([node("text", value), node("title", value)])

    def pair(depth):
        if not depth:
            return leaf()
        (left, this), (right, that) = pair(rng.randrange(depth)), pair(depth - 1)
        sign = rng.choice([" ", " AND ", " OR ", " -", " NOT "])
        if sign in (" -", " NOT "):
            return f"({left}{sign}{right})", whoosh_query.And([this, whoosh_query.Not(that)])
        return f"({left}{sign}{right})", (whoosh_query.Or if sign == " OR " else whoosh_query.And)(
            [this, that]
        )

    with index.searcher() as searcher:
        for _ in range(300):
            text, theirs = pair(rng.randrange(4))
            assert shelf.found(text) == set(searcher.docs_for_query(theirs)), text
