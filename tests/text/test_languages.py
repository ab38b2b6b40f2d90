import pytest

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
