import os
from itertools import product

import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from heritrix_py.text.language_model import LanguageModel
from heritrix_py.text.languages import detect_language


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("Die Fähre fährt bei Hochwasser nicht, weil der Hafen dann geschlossen ist.", "en", "de"),
        ("The ferry does not sail at high water, and the harbour is closed.", "de", "en"),
        ("เรือข้ามฟากไม่วิ่งในช่วงน้ำขึ้นเพราะท่าเรือปิด \udcff", "", "th"),
        ("Olá", "pt-BR", "pt"),
        ("Hello", None, ""),
        ("12 345 " * 200, "x-default", ""),
    ],
)
def test_the_text_decides_and_the_declaration_settles_doubt(text, declared, language):
    assert detect_language(text, declared) == language


def test_the_model_is_judged_as_py3langid_judges_it():
    theirs, ours = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True), LanguageModel()
    sentences = [
        "Die Fähre fährt bei Hochwasser nicht.",
        "LE BAC NE CIRCULE PAS À MARÉE HAUTE.",
        "Le bac est arre\u0302te\u0301 en e\u0301te\u0301.",
        "Трајект не плови када је плима висока.",
        "Trajekt ne plovi kada je plima visoka.",
        "満潮のときはフェリーは運航しません。",
        "ferry harbour " * 300,
    ]
    for first, second in product(sentences, repeat=2):
        for text in (first, first[:20] + second[10:]):
            language, probability = theirs.classify(text)
            assert ours.classify(text) == (language, pytest.approx(probability, abs=1e-4))


def test_the_model_is_unpacked_once_and_no_fault_of_the_cache_shows(tmp_path, monkeypatch):
    def judge():
        return LanguageModel().classify("Die Fähre fährt bei Hochwasser nicht.")

    expected, folder = judge(), tmp_path / "heritrix-py"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder.mkdir()
    (folder / "languages-0-older").touch()
    assert judge() == expected
    (copy,) = folder.iterdir()
    made = copy.stat()
    assert (judge(), copy.stat().st_ino) == (expected, made.st_ino)

    os.truncate(copy, made.st_size // 2)
    assert (judge(), copy.stat().st_size) == (expected, made.st_size)

    monkeypatch.setenv("XDG_CACHE_HOME", str(copy / "not-a-folder"))
    assert judge() == expected
    copy.unlink()
