from pathlib import Path

import pytest

from tests.fuzz.targets import SEEDS

FINDINGS = Path(__file__).parent / "findings"


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_a_target_holds_for_its_seeds_and_for_all_that_fuzzing_found(target):
    for data in [*SEEDS[target], *(path.read_bytes() for path in FINDINGS.glob(f"{target.__name__}-*"))]:
        target(data)
