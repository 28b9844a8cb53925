import math

import numpy as np
import pytest

from tetrisai.errors import InputError
from tetrisai.inputs import as_board_size, as_boolean, as_duration, as_integer, as_number


@pytest.mark.parametrize(
    ("given", "number"),
    [
        ("1e6", 1e6),
        ("1.0E6", 1e6),
        ("1e-3", 0.001),
        ("-.5", -0.5),
        ("+5.", 5),
        (" 4_000_000 ", 4e6),
        ("\u22120.5", -0.5),
        ("\u20132", -2),
        (0.1, 0.1),
        (np.float32(0.5), 0.5),
        (np.int64(3), 3),
    ],
)
def test_numbers(given, number):
    assert as_number(given) == number


@pytest.mark.parametrize(
    "given",
    [".nan", "nan", "inf", math.inf, "1e999", "1e" + "9" * 30, "yes", True, None, "", "4 5", "10⁶"],
)
def test_what_is_no_finite_number_is_refused_with_its_key(given):
    with pytest.raises(InputError) as refusal:
        as_number(given, ("weights", "holes"))
    assert refusal.value.key == ("weights", "holes")


@pytest.mark.parametrize(
    ("given", "hint"),
    [("1,000,000", "comma"), ("0,5", "comma"), ("4M", "4e6"), ("100 200", "a list")],
)
def test_an_ambiguous_number_comes_with_advice(given, hint):
    with pytest.raises(InputError, match=hint):
        as_number(given)


def test_zero_has_one_sign():
    assert math.copysign(1, as_number("-0")) == 1


@pytest.mark.parametrize(
    ("given", "number"),
    [
        ("010", 10),
        ("4 000 000", 4_000_000),
        ("4\u202f000", 4000),
        ("4'000", 4000),
        ("1.5e6", 1_500_000),
        (2e3, 2000),
        (str(2**63 - 1), 2**63 - 1),
    ],
)
def test_integers(given, number):
    assert as_integer(given) == number
    assert type(as_integer(given)) is int


@pytest.mark.parametrize("given", ["1.5", "1e-3", "1e999999999", 2**63, "0x10", "1.000", "4.000"])
def test_what_is_no_integer_is_refused(given):
    with pytest.raises(InputError):
        as_integer(given)


def test_booleans():
    assert all(as_boolean(word) for word in ("true", "Yes", "ON", "1", True))
    assert not any(as_boolean(word) for word in ("False", "no", "off", "0", False))
    with pytest.raises(InputError, match="true or false, not 'maybe'"):
        as_boolean("maybe")


@pytest.mark.parametrize(
    "given",
    ["10x20", "10 X 20", "10×20", "10, 20", ["10", "20"], (10, 20), {"Height": 20, "width": 10}],
)
def test_board_sizes(given):
    assert as_board_size(given) == (10, 20)


@pytest.mark.parametrize("given", ["10", "10x", "10x20x3", "10.5x20", [10], {"width": 10}, None])
def test_what_is_no_board_size_is_refused(given):
    with pytest.raises(InputError, match="such as 10x20"):
        as_board_size(given)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        ("8h", 28_800),
        ("1.5 Hours", 5400),
        ("1h 30min", 5400),
        ("1:30:00", 5400),
        ("2-12:00:00", 216_000),
        ("90", 90),
        (0.5, 0.5),
    ],
)
def test_durations(given, seconds):
    assert as_duration(given) == seconds


@pytest.mark.parametrize("given", ["1:30", "0", "-5", "soon", "5ms", "1h30"])
def test_what_is_no_clear_duration_is_refused(given):
    with pytest.raises(InputError, match="8h"):
        as_duration(given)
