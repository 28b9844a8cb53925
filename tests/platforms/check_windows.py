"""Windows, under wine: `make test-windows`."""

import pytest

from tests.platforms import games, machines


@pytest.fixture(scope="module")
def windows():
    return machines.windows()


def test_the_part_of_the_tests_that_windows_users_run(windows):
    windows.test("@tests/platforms/on_windows.txt")


@pytest.mark.parametrize("case", games.CASES)
def test_it_plays_exactly_as_this_machine(windows, case):
    assert windows.digest(case) == games.digest(case)
