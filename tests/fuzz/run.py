"""Fuzz one target with atheris (`pip install atheris`): python -m tests.fuzz.run http_message 120

An input that fails is written to `tests/fuzz/findings/`, where the test suite replays it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["heritrix_py", "indexer"]):
    from tests.fuzz import targets

if __name__ == "__main__":
    name, seconds = sys.argv[1:]
    target = getattr(targets, name)
    findings = Path(__file__).parent / "findings"
    findings.mkdir(exist_ok=True)
    corpus = tempfile.mkdtemp(prefix="corpus-")
    for number, seed in enumerate(targets.SEEDS[target]):
        Path(corpus, str(number)).write_bytes(seed)
    flags = [f"-max_total_time={seconds}", f"-artifact_prefix={findings / name}-", "-timeout=10"]
    atheris.Setup([sys.argv[0], corpus, *flags], target)
    atheris.Fuzz()
