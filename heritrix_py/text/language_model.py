"""Judge a text's language as py3langid does, with its model and without numpy."""

import math
import unicodedata
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from heritrix_py.errors import HeritrixError
from heritrix_py.text.language_scores import Scorer
from heritrix_py.text.model_tables import LABEL_CHARACTERS, read_tables

# Log-odds this far behind the best are lost in the scores' rounding.
_NEGLIGIBLE = 20


class LanguageModel:
    def __init__(self) -> None:
        package = find_spec("py3langid")
        path = Path((package and package.origin) or "py3langid/__init__.py").parent / "data" / "model.npz.xz"
        try:
            tables = read_tables(path)
            self._scorer = Scorer(
                tables["nextmove"].cast("I"),
                tables["nextmove_row"].cast("H"),
                tables["out_feat"].cast("i"),
                tables["ptc"].cast("H"),
                tables["pc"].cast("f"),
            )
        except (OSError, ValueError) as error:
            raise HeritrixError(
                f"The language model {path} can't be read ({error}). Install py3langid 0.4 again."
            ) from None
        labels = str(tables["classes"], "utf-32-le")
        self._labels = [
            labels[at : at + LABEL_CHARACTERS].rstrip("\0") for at in range(0, len(labels), LABEL_CHARACTERS)
        ]

    def classify(self, text: str) -> tuple[str, float]:
        """The likeliest language, and its probability."""
        data = unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode()
        temperature = math.sqrt(len(data))
        # A language that has two scripts has two scores.
        odds: defaultdict[str, float] = defaultdict(float)
        for number, behind in self._scorer.leaders(data, _NEGLIGIBLE * temperature):
            odds[self._labels[number]] += math.exp(-behind / temperature)
        if not odds:
            return "und", 0.0
        language = max(odds, key=odds.__getitem__)
        return language, odds[language] / sum(odds.values())
