"""64-bit ARM, under qemu: `make test-arm`."""

import subprocess

import pytest

from tests.platforms import games, machines

PROBE = """
from tetrisai import Player
from tetrisai.engine.core import Engine
from tetrisai.jit.processor import HAS_NEON

print(HAS_NEON)
for preset in ("dt10", "tengstrand-1.4.1"):
    print(Engine(Player(preset).strategy, 10, 10).sieve is not None)
"""


@pytest.fixture(scope="module")
def arm():
    return machines.arm()


@pytest.fixture(scope="module")
def digests(arm, request):
    return arm.digests(*games.chosen(request.session))


def test_the_sieves_run_on_neon_although_llvm_names_no_features(arm):
    assert arm.run("-c", PROBE, stdout=subprocess.PIPE).stdout.split() == ["True"] * 3


@pytest.mark.parametrize("case", games.CASES)
def test_it_plays_exactly_as_this_machine(digests, case):
    assert digests[case] == games.digest(case)
