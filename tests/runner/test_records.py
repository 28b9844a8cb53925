import io

import pandas as pd
import pytest

from benchmarks import records

RIVAL = {"method": "list", "candidates": {"=rival": {"weights": {"a": 1.5}}}}


def test_a_player_is_scored_on_all_its_blocks(run_toy, capsys):
    run = run_toy(RIVAL, measure={"racing": False, "estimator": "count"})
    assert records.main([str(run.path)]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("name")
    blocks, pooled = run.blocks.query("name == '=rival'"), table.loc["'=rival"]
    assert set(blocks["stage"]) == {"rank", "confirm"}
    assert (pooled["blocks"], pooled["pieces"]) == (len(blocks), blocks["pieces"].sum())
    assert pooled["score"] == pytest.approx(blocks["lines"].sum() / blocks["games"].sum())
    ranked = run.candidates.set_index("name").loc["=rival"]
    assert 1 < pooled["high"] / pooled["low"] < ranked["high"] / ranked["low"]


def test_the_blocks_of_a_race_are_not_pooled(run_toy, capsys):
    assert records.main([str(run_toy(RIVAL).path)]) == 2
    assert "selects among its candidates" in capsys.readouterr().err
