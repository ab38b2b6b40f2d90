"""Scanning a file in stretches finds what one pass finds."""

import gzip
import random

import pytest

from heritrix_py.archive.scanning import STRETCH_BYTES, Finding, scan_file
from heritrix_py.warc.records import Damage

CHANCE = random.Random(3)


def record(number, block, kind="resource"):
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:x:{number}>\r\n"
        f"WARC-Date: 2026-01-01T00:00:00Z\r\nWARC-Target-URI: http://h.test/{number}\r\n"
        f"Content-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)], ids=["plain", "gzip"])
def test_stretches_agree_with_one_pass_despite_damage_and_archives_inside_archives(tmp_path, pack):
    def ordinary(count):
        kinds = "resource", "request", "metadata"
        return b"".join(pack(record(n, CHANCE.randbytes(50_000), kinds[n % 3])) for n in range(count))

    inner = pack(record("inner", b"never a capture")) * (2 * STRETCH_BYTES // 150)
    parts = [
        ordinary(100),
        pack(record("outer", inner[: len(inner) // 40] + bytes(STRETCH_BYTES) + inner[:5000])),
        ordinary(90),
        b"?" * STRETCH_BYTES,
        ordinary(90),
        ordinary(1)[:-100],
    ]
    path = tmp_path / "a.warc"
    path.write_bytes(b"".join(parts))
    scanned = []

    def share(stretches):
        scanned.extend(stretch.scan() for stretch in stretches)
        return scanned

    alone = list(scan_file(path, 0, path.stat().st_size, None))
    shared = list(scan_file(path, 0, path.stat().st_size, share))
    assert shared == alone
    assert [type(each) for each in alone].count(Damage) == 2
    assert [type(each) for each in alone].count(Finding) == 281
    # Some stretches were used as they came, and one began inside the outer record.
    assert sum(bool(found) and any(each is found[0] for each in shared) for found in scanned) >= 5
    assert any("<urn:x:inner>" in found[0].names for found in scanned if found)
