"""The words that say little about a text's subject. They are indexed like any other."""

from functools import cache

from heritrix_py.text.tokens import terms_of


@cache
def stop_words(language: str) -> frozenset[str]:
    """A language's stop words as folded terms; none if there is no list for it."""
    from whoosh.lang.stopwords import stoplists

    return frozenset(terms_of(" ".join(stoplists.get(language, ()))))
