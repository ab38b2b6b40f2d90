"""py3langid's model, read straight from its file: that takes half the time of its own loader, and no numpy.

The file is an xz stream of an uncompressed ZIP archive, whose members are arrays in NumPy's `.npy` format.
"""

import lzma
import math
import struct
import unicodedata
from ast import literal_eval
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from heritrix_py.errors import HeritrixError
from heritrix_py.text.language_scores import Scorer

_ZIP_MEMBER = struct.Struct("<4s22xHH")
_NPY_START = struct.Struct("<8xH")
_TYPES = {
    "nextmove": "<u4",
    "nextmove_row": "<u2",
    "out_feat": "<i4",
    "ptc": "<f2",
    "pc": "<f4",
    "classes": "<U3",
}
_LABEL_CHARACTERS = 3
# Log-odds this far behind the best are lost in the scores' rounding.
_NEGLIGIBLE = 20
# Large, because a thread that loads the model waits for the interpreter lock after each piece.
_PIECE = 4 << 20


class LanguageModel:
    """Takes half a second to load, and holds 70 MB."""

    def __init__(self) -> None:
        package = find_spec("py3langid")
        path = Path((package and package.origin) or "py3langid/__init__.py").parent / "data" / "model.npz.xz"
        try:
            arrays = _arrays_in(_Unpacker(path.read_bytes()))
            self._scorer = Scorer(
                arrays["nextmove"].cast("I"),
                arrays["nextmove_row"].cast("H"),
                arrays["out_feat"].cast("i"),
                arrays["ptc"].cast("H"),
                arrays["pc"].cast("f"),
            )
        except (OSError, ValueError, lzma.LZMAError) as error:
            raise HeritrixError(
                f"The language model {path} can't be read ({error}). Install py3langid 0.4 again."
            ) from None
        labels = str(arrays["classes"], "utf-32-le")
        self._labels = [
            labels[at : at + _LABEL_CHARACTERS].rstrip("\0")
            for at in range(0, len(labels), _LABEL_CHARACTERS)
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


class _Unpacker:
    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._stream = lzma.LZMADecompressor()

    def read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if self._stream.eof or (self._stream.needs_input and not self._packed):
                raise ValueError("it is cut short")
            data += self._stream.decompress(self._packed, min(size - len(data), _PIECE))
            self._packed = b""
        return data

    def finish(self) -> None:
        """Only the end of the stream tests its checksum."""
        self._stream.decompress(b"")
        if not self._stream.eof:
            raise ValueError("it is cut short")


def _arrays_in(file: _Unpacker) -> dict[str, memoryview]:
    arrays: dict[str, memoryview] = {}
    while len(arrays) < len(_TYPES):
        mark, name_size, extra_size = _ZIP_MEMBER.unpack(file.read(_ZIP_MEMBER.size))
        name = file.read(name_size + extra_size)[:name_size].decode().removesuffix(".npy")
        if mark != b"PK\3\4" or name not in _TYPES:
            raise ValueError("it has other tables than expected")
        (header_size,) = _NPY_START.unpack(file.read(_NPY_START.size))
        header = literal_eval(file.read(header_size).decode())
        if header["descr"] != _TYPES[name] or header["fortran_order"]:
            raise ValueError(f'its table "{name}" has another layout than expected')
        width = 4 * _LABEL_CHARACTERS if name == "classes" else int(_TYPES[name][2:])
        arrays[name] = memoryview(file.read(width * math.prod(header["shape"])))
    file.finish()
    return arrays
