"""Every recorded case. Those whose id ends in @VERSION were measured on that release."""

from pathlib import Path

import cases
import pytest

CASES = [
    pytest.param(
        case,
        id=case["id"],
        marks=pytest.mark.xfail("differs" in case, reason=case.get("differs", ""), strict=True),
    )
    for path in sorted(Path(__file__).with_name("cases").rglob("*.jsonl"))
    for case in cases.read(path)
]


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    compared = cases.compare(case["expect"], cases.answer(case))
    assert [(key, got) for key, got, agrees in compared if not agrees] == [], case["expect"]
