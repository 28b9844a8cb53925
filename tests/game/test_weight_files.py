"""Weights as other programs save them."""

import json

import pandas as pd
import pytest

from tetrisai import InputError, Player
from tetrisai.guideline.strategy import names_a_player

WEIGHTS = {"aggregate_height": -0.6, "holes": -0.8}
TABLE = pd.DataFrame(WEIGHTS.items(), columns=["feature", "weight"])
NAMED = '{"aggregate_height": -0.6, "holes": -0.8}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.json", NAMED),
        ("w.json", f'{{"evaluator": "linear", "weights": {NAMED}}}'),
        ("w.json", f'{{"fitness": 3493.6, "weights": {NAMED}, "generation": 17}}'),
        ("w.json", '{\n\t"aggregateHeight": -6e-1,\n\t"Holes": -0.8\n}'),
        ("w.yaml", "aggregate height: -0.6\nholes: -0.8\n"),
        ("w.csv", "aggregate_height,holes\n-0.6,-0.8\n"),
        ("w.csv", ",aggregate_height,holes\n0,-0.6,-0.8\n"),
        ("w.csv", ",0\naggregate_height,-0.6\nholes,-0.8\n"),
        ("w.csv", "aggregate_height,-0.6\nholes,-0.8\n"),
        ("w.csv", '\ufeff"feature","weight"\r\n"aggregate_height",-0.6\r\n"holes",-0.8\r\n,\r\n'),
        ("w.CSV", "aggregate_height;holes\n-0,6;-0,8\n"),
        ("w.tsv", "aggregate_height\t-0.6\nholes\t-0,8\n"),
        ("w.csv", "aggregate_height,\u20130.6,tuned by hand\nholes,-0.8\n"),
        ("w.csv", "sep=;\nMy weights\n\nweight;feature\n-0,6;aggregate_height\n-0,8;holes\n"),
        ("w.csv", TABLE[::-1].to_csv()),
        ("w.csv", pd.Series(WEIGHTS).reset_index().to_csv()),
        ("w.json", TABLE.to_json()),
        ("w.json", TABLE.to_json(orient="records")),
        ("w.json", pd.DataFrame([WEIGHTS]).to_json()),
        ("w.json", json.dumps([*WEIGHTS.items()])),
        ("w.json", json.dumps({"name": "best \U0001f3c6", "Weights": WEIGHTS})),
    ],
)
def test_named_weights_play_as_a_linear_evaluator(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    expected = Player("linear", weights=WEIGHTS).strategy.settings()
    assert Player(tmp_path / name).strategy.settings() == expected
    assert not names_a_player(str(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w.json", '{"weights": {"height": 0, "holes": -2}}', "landing_height.*aggregate_height"),
        ("w.json", "[-0.6, -0.8]", "give each the name of its feature"),
        ("w.json", '{"weights": [-0.6, -0.8]}', "give each weight its name"),
        ("w.npy", "", "give each the name of its feature"),
        ("w.dat", "0\n-1\n6\n", "give each the name of its feature"),
        ("w.csv", "-0.6,-0.8\n", "a row of names above one row of numbers"),
        ("w.csv", "holes,lines\n-1,1\n-2,2\n", "a row of names above one row of numbers"),
        ("w.csv", "holes,-1\nholes,-2\n", "w.csv:2: the weight 'holes' is repeated"),
        ("w.csv", "holes,\nlines,1\n", "w.csv:1: holes: expected a number, not an empty value"),
        ("w.csv", "holes,nan\nlines,1\n", "w.csv:1: holes: expected a number, not 'nan'"),
        ("w.csv", "hols,-1 # tuned\nlines,1\n", "w.csv:1: .*did you mean 'holes'"),
        ("w.csv", "holes,-0,36\nlines,1\n", "has 2 numbers for a name"),
        ("w.csv", ",feature,weight\n0,holes,\n", "has no numbers for a name"),
        ("w.csv", "rules,analyzer\nlines,1\n", "w.csv:1: rules: unknown weight"),
        ("w.json", '{"holes": -1, "rules": "analyzer"}', "unknown weight 'rules'"),
        ("w.yaml", "board evaluator id: Teng 1.2\n", "a race of Tetris Analyzer"),
    ],
)
def test_other_files_are_told_how_to_come_in(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Player(tmp_path / name)


def test_settings_beside_the_weights_hold_and_other_keys_are_named(tmp_path, caplog):
    settings = {"rules": "analyzer", "known_pieces": 2, "before_clearing": True, "better": "lower"}
    (path := tmp_path / "w.json").write_text(
        json.dumps({"weights": WEIGHTS, "dept": 1, **settings})
    )
    expected = Player("linear", weights=WEIGHTS, **settings).strategy.settings()
    assert Player(path).strategy.settings() == expected
    assert "has no use for dept." in caplog.text
