"""Both ends of the ranges of Python, Ray and every other dependency: `make test-versions`."""

import pytest

from tests.platforms import games, machines

ENDS = {"lowest": ("lowest-direct", "3.11"), "newest": ("highest", "3.14")}
PARTS = {
    "ray": ["tests/cluster", "--ignore=tests/cluster/test_kernel_cache.py"],
    "libraries": [
        "tests/config",
        # Each pydantic words the schema in its own way.
        "--deselect=tests/config/test_ready.py::test_the_schema_is_current",
        "tests/report/test_page.py",
        "tests/runner/test_formats.py",
        "tests/runner/test_open_files.py",
        "tests/study/test_conduct.py",
        "tests/web/test_analyser.py::test_the_server_outlives_a_player",
        "tests/web/test_runs.py",
        "tests/agents/test_env.py",
    ],
}


@pytest.fixture(scope="module", params=ENDS)
def machine(request):
    return machines.versions(*ENDS[request.param])


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_the_tests(machine, part):
    machine.test(*PARTS[part])


def test_it_plays_exactly_as_this_environment(machine):
    assert machine.digests("splitting")["splitting"] == games.digest("splitting")
