"""64-bit ARM, under qemu: `make test-arm`."""

import subprocess

import pytest

from tests.platforms import games, machines


@pytest.fixture(scope="module")
def arm():
    return machines.arm()


def test_neon_is_used_although_llvm_names_no_features(arm):
    probe = "from tetrisai.jit.processor import HAS_NEON; print(HAS_NEON)"
    assert arm.run("-c", probe, stdout=subprocess.PIPE).stdout.split() == ["True"]


@pytest.mark.parametrize("case", games.CASES)
def test_it_plays_exactly_as_this_machine(arm, case):
    assert arm.digest(case) == games.digest(case)
