"""No damage to a stored table may pass for data."""

import shutil
from pathlib import Path
from random import Random

import pytest

import experiments
from experiments.store.formats import Damaged, pack_table, unpack_table
from tests.runner.helpers import SWEEP, assert_same_results
from tetrisai.errors import InputError

RELEASED = next((Path(__file__).parent / "formats/1/design/blocks").iterdir()).read_bytes()


@pytest.mark.parametrize("content", [RELEASED, pack_table(unpack_table(RELEASED))], ids=["1", "2"])
def test_a_flipped_bit_is_noticed_or_harmless(content):
    table, noticed = unpack_table(content), 0
    for bit in Random(1).sample(range(8 * len(content)), 600):
        flipped = bytearray(content)
        flipped[bit // 8] ^= 1 << (bit % 8)
        try:
            assert unpack_table(bytes(flipped)).equals(table)
        except Damaged:
            noticed += 1
    assert noticed > 200


def test_a_file_with_a_damaged_footer_is_named_and_played_again(run_toy, caplog):
    path = max((run_toy(SWEEP).path / "blocks").iterdir())
    path.write_bytes(path.read_bytes().replace(b"number", b"numbev", 1))
    experiments.load(path.parents[1]).blocks  # noqa: B018
    assert f"{path} is damaged and was left out" in caplog.text
    assert_same_results(run_toy(SWEEP), run_toy(SWEEP, out="undisturbed"))


def test_deleted_tables_are_named_and_rebuilt(run_toy):
    shutil.rmtree((expected := run_toy(SWEEP)).path / "tables")
    with pytest.raises(InputError, match=r"tables.*is missing. Run the experiment again"):
        experiments.load(expected.path)
    assert_same_results(run_toy(SWEEP), run_toy(SWEEP, out="undisturbed"))
