"""Which language a text is in. Languages are named by their ISO 639 codes: `en`, `de`, `zh`."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heritrix_py.text.language_model import LanguageModel

SAMPLE_CHARACTERS = 500
_FEWEST_BYTES = 24
_SURE = 0.7
_CODE = re.compile(r"\s*([a-z]{2,3})(?![a-z0-9])")
_SAME = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "ji": "yi", "fil": "tl"}
# The model tells these varieties from their standard languages more often than it should.
_SAME |= {"wuu": "zh", "yue": "zh", "cmn": "zh", "arz": "ar", "ary": "ar", "pcm": "en"}
_NO_LANGUAGE = frozenset({"und", "zxx", "mul", "mis"})
# Common in English, and words in hardly any other language.
_ENGLISH = frozenset(
    {"the", "and", "that", "with", "this", "from", "which", "you", "be", "it", "not", "can", "or", "are"}
)


def language_code(tag: str | None) -> str:
    """The language of a tag such as `pt-BR` or `nb_NO`; "" if it names none."""
    found = _CODE.match((tag or "").lower())
    return "" if not found or found[1] in _NO_LANGUAGE else _SAME.get(found[1], found[1])


def detect_language(text: str, declared: str | None = "") -> str:
    """The language of a document's main text.

    Templates often declare the wrong language, so `declared` counts only where the text leaves doubt.
    With doubt and no declaration, the answer is "".
    """
    sample, code = _sample(text), language_code(declared)
    if len(sample) < 100 and len("".join(filter(str.isalpha, sample)).encode()) < _FEWEST_BYTES:
        return code
    if _is_plainly_english(sample):
        return "en"
    language, probability = _model().classify(sample)
    return (language_code(language) if probability >= _SURE else "") or code


def _sample(text: str) -> str:
    """Pieces from all over the text: its start alone is often a byline or a table of contents."""
    if len(text) > SAMPLE_CHARACTERS:
        starts = (len(text) * eighth // 8 for eighth in (1, 3, 5, 7))
        size = SAMPLE_CHARACTERS // 4
        text = " ".join(text[start - size // 2 : start + size // 2] for start in starts)
    return text.encode(errors="replace").decode()


def _is_plainly_english(sample: str) -> bool:
    """Spares most English pages the model."""
    words = sample.lower().split()
    marks = [word for word in words if word in _ENGLISH]
    foreign = len(sample) - len(sample.encode("ascii", "ignore"))
    return len(set(marks)) >= 2 and len(marks) * 10 >= len(words) and foreign * 50 <= len(sample)


@cache
def _model() -> "LanguageModel":
    from heritrix_py.text.language_model import LanguageModel

    return LanguageModel()
