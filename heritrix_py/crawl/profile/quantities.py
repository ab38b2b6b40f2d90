"""Sizes and durations as people write them: "500 MB", "1.5GiB", "250 ms", "2h 30m"."""

import re
from decimal import Decimal

# A comma is a thousands separator before exactly three digits, and a decimal mark before one or two.
_NUMBER = r"[1-9]\d{0,2}(?:[,_ ]\d{3}){1,5}|\d{1,19}(?:\.\d{0,20}|,\d{1,2})?|\.\d{1,20}"
_AMOUNT = re.compile(rf"({_NUMBER})(?![\d.,])\s*([a-z]*)\s*")

_BYTES = {"": 1, "b": 1, "byte": 1, "bytes": 1}
for _power, _name in enumerate(("kilo", "mega", "giga", "tera"), start=1):
    _BYTES |= dict.fromkeys((_name[0], _name[0] + "b", _name + "byte", _name + "bytes"), 1000**_power)
    _BYTES[_name[0] + "ib"] = 1024**_power

_MILLISECONDS = {
    word: length
    for words, length in (
        ("ms msec millisecond milliseconds", 1),
        ("s sec secs second seconds", 1000),
        ("m min mins minute minutes", 60_000),
        ("h hr hrs hour hours", 3_600_000),
        ("d day days", 86_400_000),
        ("w week weeks", 604_800_000),
    )
    for word in words.split()
}
_LONGEST = 10**9  # 31 years: timers overflow not far beyond


def _amounts(text: str) -> list[tuple[Decimal, str]]:
    """The numbers in `text` with their units; nothing if it holds anything else."""
    text = " ".join(text.lower().split())
    amounts, position = [], 0
    while found := _AMOUNT.match(text, position):
        digits = re.sub(r"[,_ ](?=\d{3})", "", found[1]).replace(",", ".")
        amounts.append((Decimal(digits), found[2]))
        position = found.end()
    return amounts if position == len(text) else []


def parse_size(text: str) -> int | None:
    """The number of bytes, or None. A kB is 1,000 bytes and a KiB is 1,024."""
    match _amounts(text):
        case [(number, unit)] if unit in _BYTES:
            return int(number * _BYTES[unit])
    return None


def parse_duration(text: str) -> float | None:
    """The number of seconds, or None. A bare number is seconds."""
    amounts = _amounts(text)
    if len(amounts) == 1 and not amounts[0][1]:
        amounts = [(amounts[0][0], "s")]
    if not amounts or any(unit not in _MILLISECONDS for _, unit in amounts):
        return None
    seconds = round(float(sum(number * _MILLISECONDS[unit] for number, unit in amounts) / 1000), 9)
    return seconds if seconds <= _LONGEST else None


def format_size(size: int) -> str:
    """`size` in the largest unit that holds it exactly."""
    for unit in ("TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "kB"):
        if size and size % _BYTES[unit.lower()] == 0:
            return f"{size // _BYTES[unit.lower()]} {unit}"
    return f"{size} B"


def format_duration(seconds: float) -> str:
    """`seconds` in the largest unit that holds it exactly."""
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds and seconds % length == 0:
            return f"{int(seconds // length)} {unit}"
    return f"{seconds:.9f}".rstrip("0").rstrip(".") + " s"
