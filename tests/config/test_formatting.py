from math import inf, nan

import pytest

from experiments.core import formatting


@pytest.mark.parametrize(
    ("function", "arguments", "text"),
    [
        ("number", [0.012345], "0.0123"),
        ("number", [-4563], "-4,560"),
        ("number", [999_999], "1.00 million"),
        ("number", [3.1e10], "31.0 billion"),
        ("number", [2.5e-7], "2.50e-07"),
        ("number", [0], "0"),
        ("number", [nan], "–"),
        ("score", [21.3456, 21.33, 21.36], "21.346"),
        ("score", [4563, 4000, 5200], "4,560"),
        ("score", [inf, 1234, inf], "> 1,230"),
        ("interval", [4.12e6, 5.03e6], "4.12 to 5.03 million"),
        ("interval", [9e5, 2e6], "900,000 to 2,000,000"),
        ("interval", [-1.2e6, 2e6], "-1.20 million to 2.00 million"),
        ("interval", [0, 2e6], "0 to 2.00 million"),
        ("interval", [9e8, 2e9], "900 million to 2.00 billion"),
        ("interval", [1200, inf], "1,200 to ∞"),
        ("interval", [nan, nan], "–"),
        ("weight", [5.0], "5"),
        ("count", [1, "sets"], "1 set"),
        ("count", [12_345, "games"], "12,345 games"),
        ("count", [48e6], "48.0 million"),
        ("duration", [0.2], "0 s"),
        ("duration", [125], "2 min 5 s"),
        ("duration", [3601], "1 h"),
        ("duration", [None], "–"),
    ],
)
def test_figures(function, arguments, text):
    assert getattr(formatting, function)(*arguments) == text


def test_a_difference_shows_its_signs():
    assert formatting.interval(-0.12, 0.4, signed=True) == "-0.120 to +0.400"
