"""Windows, under wine: `make test-windows`."""

import pytest

from tests.platforms import games, machines


@pytest.fixture(scope="module")
def windows():
    return machines.windows()


@pytest.fixture(scope="module")
def digests(windows, request):
    return windows.digests(*games.chosen(request.session))


def test_the_part_of_the_tests_that_windows_users_run(windows):
    windows.test("@tests/platforms/on_windows.txt")


@pytest.mark.parametrize("case", games.CASES)
def test_it_plays_exactly_as_this_machine(digests, case):
    assert digests[case] == games.digest(case)
