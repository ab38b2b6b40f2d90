"""The Debian handbook in each of its languages, against a scan that shares no code with the index."""

import re
import unicodedata
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser

from heritrix_py.text.languages import detect_language
from indexer.attributes.selections import Marked
from indexer.matching.matcher import Matcher
from indexer.query.expansion import expand
from indexer.query.parser import parse_query
from indexer.segments.builder import SegmentBuilder
from indexer.segments.reader import Segment

WORDS = {
    "ar-MA": "الحزم", "ca-ES": "paquets", "cs-CZ": "balíčků", "da-DK": "pakker", "de-DE": "können",
    "el-GR": "και", "en-US": "packages", "es-ES": "configuración", "fa-IR": "بسته", "fr-FR": "système",
    "hr-HR": "sustav", "id-ID": "dengan", "it-IT": "pacchetti", "ja-JP": "パッケージ", "ko-KR": "데비안",
    "nb-NO": "også", "nl-NL": "het", "pl-PL": "się", "pt-BR": "configuração", "ro-RO": "și",
    "ru-RU": "который", "sv-SE": "för", "tr-TR": "için", "vi-VN": "của", "zh-CN": "软件包", "zh-TW": "套件",
}  # fmt: skip
PAGES = ["index", "preface", "foreword", "case-study", "the-debian-project", "apt", "sect.master-plan"]


def bare(text):
    letters = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u064b-\u065f\u0640]", "", letters))


@pytest.fixture(scope="module")
def handbook(debian_docs, tmp_path_factory):
    root = debian_docs("debian-handbook", "debian-handbook/html")
    files = [root / folder / f"{page}.html" for folder in WORDS for page in PAGES]
    texts = [
        " ".join(LexborHTMLParser(file.read_text("utf-8")).body.text(separator=" ").split()) for file in files
    ]
    languages = [detect_language(text) for text in texts]
    builder, path = SegmentBuilder(), tmp_path_factory.mktemp("handbook") / "segment"
    for version, text in enumerate(texts):
        builder.add(version, text)
    builder.write(path)
    segments = [Segment(path)]

    def found(query):
        tree = expand(
            parse_query(query),
            segments,
            Counter(languages),
            lambda node: Marked(bytes(code in node.value.split() for code in languages)),
        )
        return {version for version, _ in Matcher(segments).search(tree, len(texts)).hits}

    return [bare(text) for text in texts], languages, found


@pytest.mark.parametrize(("folder", "word"), WORDS.items())
def test_a_word_finds_the_pages_that_a_scan_finds(handbook, folder, word):
    texts, _, found = handbook
    unspaced = folder[:2] in ("ja", "ko", "zh")
    pattern = re.compile(bare(word) if unspaced else rf"(?<![^\W_]){bare(word)}(?![^\W_])")
    expected = {version for version, text in enumerate(texts) if pattern.search(text)}
    assert expected
    assert found(f'"{word}"') == expected
    assert found(word) == expected if unspaced else found(word) >= expected


@pytest.mark.parametrize(
    "folder", ["ar-MA", "de-DE", "en-US", "fa-IR", "fr-FR", "ja-JP", "nb-NO", "ru-RU", "zh-CN"]
)
def test_a_translated_page_is_known_by_its_language(handbook, folder):
    version = list(WORDS).index(folder) * len(PAGES) + PAGES.index("case-study")
    assert handbook[1][version] == folder[:2].replace("nb", "no")
