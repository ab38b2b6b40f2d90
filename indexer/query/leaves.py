"""What one typed word or phrase asks for. Fields, slop and prefixes are ways to read a leaf."""

import re

from heritrix_py.text.tokens import terms_of, tokenize
from indexer.query.addresses import SCHEME, url_words
from indexer.query.lexer import Kind, Token
from indexer.query.tree import Field, Near, Or, Phrase, Prefix, Query, Term, Word

_PASTED_URL = re.compile(rf"\W*{SCHEME.pattern}(?:www\.)?(.*)", re.IGNORECASE | re.DOTALL)
_HAN = "[\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
# Most Chinese words have two characters. In Japanese, hiragana is mostly grammar and katakana is whole words.
_LIKELY_WORD = re.compile(rf"(?=({_HAN}{{2}}))|([\u30a1-\u30fa\u30fc]{{2,}}|[A-Za-z0-9]{{2,}})")
_SHORTEST_SENTENCE, _MOST_LIKELY_WORDS = 4, 32


def is_prefix(word: str) -> bool:
    """Whether a word ends in a star that is syntax, unlike those of `*bold*` and `t.*`."""
    return word.endswith("*") and not word.startswith("*") and _ends_in_term(word[:-1])


def leaf_of(token: Token, field: Field, any_word: bool) -> Query:
    """The query for a word or a phrase. With `any_word`, one word of an unspaced sentence is enough."""
    if field is Field.URL:
        first, *others = _in_urls(token, token.text)
        return Or((first, *others)) if others else first
    written = _read(token, token.text, field)
    if field is Field.ANY and (url := _PASTED_URL.match(token.text)):
        # A pasted URL finds its own page, with or without `www.`, as well as those that spell it out.
        return Or((*_in_urls(token, url[1]), written))
    if any_word and token.kind is Kind.WORD and isinstance(written, Phrase):
        parts = dict.fromkeys([written, *(_read(token, word, field) for word in _likely_words(token.text))])
        return Or(tuple(parts)) if len(parts) > 1 else written
    return written


def _in_urls(token: Token, text: str) -> list[Query]:
    """Part of a URL as typed, and as it is indexed if it starts with a host: `bücher` is `xn--bcher-kva`."""
    words = url_words(text)
    readings = [_read(token, words, Field.URL)]
    host, slash, path = words.partition("/")
    if not host.isascii() and not is_prefix(host):
        from heritrix_py.web.urls import resolve

        if url := resolve(f"http://{host}"):
            readings.append(_read(token, url_words(url).rstrip("/") + slash + path, Field.URL))
    return readings


def _likely_words(text: str) -> list[str]:
    """The words that a Chinese or Japanese sentence may consist of. None for other text."""
    if len(text) < _SHORTEST_SENTENCE or not re.search(_HAN, text):
        return []
    return [pair or run for pair, run in _LIKELY_WORD.findall(text)][:_MOST_LIKELY_WORDS]


def _read(token: Token, text: str, field: Field) -> Query:
    terms = tuple(terms_of(text))
    if not terms:
        return Or(())
    is_bare = token.kind is Kind.WORD
    if is_bare and is_prefix(text):
        return Prefix(terms[-1], field, terms[:-1], token.position)
    if len(terms) == 1:
        return Word(terms[0], field) if is_bare and field is not Field.URL else Term(terms[0], field)
    return Near(terms, token.slop, field) if token.slop else Phrase(terms, field)


def _ends_in_term(text: str) -> bool:
    tokens = tokenize(text)
    return bool(tokens) and tokens[-1][2] == len(text)
