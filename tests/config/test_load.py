import copy

import numpy as np
import pytest

from experiments.config import load
from tetrisai.errors import InputError


def refusal(*arguments):
    with pytest.raises(InputError) as raised:
        load(*arguments)
    return str(raised.value)


def test_a_file_names_its_experiment(write_config):
    experiment = load(write_config())
    assert (experiment.name, experiment.plan.seed, experiment.plan.measure.budget) == (
        "c",
        3,
        16_000,
    )
    assert experiment.plan.problem.baseline.weights["b"] == 1.25
    assert experiment.plan.search.parameters == {"a": [0, 2]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("16_000", "1.6e4"),
        ("16_000", '"16000"'),
        ("16_000", "16 000  # sixteen thousand"),
        ("seed: 3", "SEED: 03"),
        ("game: toy", "Game: TOY"),
        ("toy", "\uff54\uff4f\uff59"),  # in full-width letters
        ("method: one_at_a_time", "Method: One at a time"),
        ("one_at_a_time", "OneAtATime"),
        ("one_at_a_time", "one–at–a–time"),
        ("measure:", "measure:\n  precision:\n  racing: Yes"),
        ("[0, 2]", "\n      - −0\n      - “2”"),
    ],
)
def test_spelling_does_not_change_the_experiment(write_config, old, new):
    changed, usual = (load(write_config(*edit)) for edit in ((old, new), ()))
    assert changed.config | {"search": None} == usual.config | {"search": None}
    assert [axis.key for axis in changed.plan.axes] == [axis.key for axis in usual.plan.axes]
    assert type(changed.plan.search) is type(usual.plan.search)


def test_a_mapping_and_the_resolved_config_give_the_same_experiment(write_config):
    resolved = load(write_config()).config
    given = {
        "name": "c",
        "seed": np.int64(3),
        "problem": {"game": "toy", "weights": {"b": 1.25}},
        "measure": {"pieces": 1.6e4},
        "search": {"parameters": {"a": np.array([0, 2])}},
    }
    assert load(given).config == load(resolved).config == resolved


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("measure", "mesure", "5: mesure: unknown key 'mesure'; did you mean 'measure'?"),
        ("pieces", "peices", "6: measure.peices: unknown key 'peices'; did you mean 'pieces'?"),
        ("game: toy", "game: tetirs", "3: problem.game: unknown game 'tetirs'; did you mean"),
        ("one_at_a_time", "gird", "8: search.method: unknown method 'gird'; did you mean 'grid'?"),
        ("a: [", "tabel_1: [", "10: search.parameters.tabel_1: unknown parameter 'tabel_1'; did"),
        ("[0, 2]", "\n      - 0\n      - x", "12: search.parameters.a[1]: expected a number"),
        ("16_000", "1.5", "6: measure.pieces: expected a whole number, not '1.5'"),
        ("16_000", "yes", "6: measure.pieces: expected a whole number, not 'yes'"),
        ("16_000", "1,000,000", "6: measure.pieces: expected a whole number, not '1,000,000': a"),
        ("16_000", "0", "6: measure.pieces: expected at least 1, not '0'"),
        (
            "16_000",
            "1e18",
            "6: measure.pieces: this passes the limit of 10,000,000 blocks of 1,000",
        ),
        ("pieces: 16_000", "blockPieces: 1e18", "6: measure.block_pieces: expected at most 1,000,"),
        (
            "a: [",
            "table: [",
            "10: search.parameters.table: unknown parameter 'table'; did you mean one",
        ),
        ("game: toy", "gmae: toy", "3: problem.gmae: unknown key 'gmae'; did you mean 'game'?"),
        ("1.25", ".nan", "4: problem.weights.b: expected a number, not '.nan'"),
        ("seed: 3", "seed: 3\nSeed: 4", "2: Seed: the key 'seed' is repeated"),
        ("seed: 3", "name: ../up", "1: name: expected a folder's name"),
        (
            "seed: 3",
            "time_limit: 1h",
            "1: time_limit: this is not a key, but the flag --time-limit",
        ),
        ("  pieces", "pieces", "6: pieces: this key belongs under 'measure:'"),
        ("search:", "  seed: 2\nsearch:", "7: measure.seed: this key belongs at the top level"),
        ("pieces: ", "pieces:", "5: measure: expected a mapping of 'key: value' entries, not"),
        ("  parameters:\n    a: [0, 2]", "", "7: search.parameters: this key is required"),
    ],
)
def test_a_fault_is_named_with_its_file_line_and_key(write_config, old, new, message):
    assert refusal(write_config(old, new)).startswith(f"c.yaml:{message}")


def test_a_fault_in_a_mapping_is_named_with_its_key(toy_game):
    given = {"problem": {"game": "toy"}, "measure": {"pieces": True}}
    assert refusal(given) == "measure.pieces: expected a whole number, not 'True'"


@pytest.mark.parametrize(
    ("text", "message"),
    [("# soon\n", "c.yaml is empty"), ("- a\n", "c.yaml:1: expected a mapping")],
)
def test_a_file_must_hold_a_mapping(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    assert message in refusal(tmp_path / "c.yaml")


def test_a_vast_grid_is_refused_without_being_built(write_config):
    spans = [f"search.parameters.{name}={{min: 0, max: 1, count: 1e4}}" for name in ("a", "b")]
    message = refusal(write_config("one_at_a_time", "grid"), spans)
    assert message.startswith("c.yaml:7: search: ")
    assert "the limit is 100,000" in message


def test_candidates_keep_names_that_yaml_would_read_as_booleans(write_config):
    listed = "{on: {weights: {a: 2}}, off: {weights: {a: 3}}, no: {weights: {a: 4}}}"
    experiment = load(write_config(), [f"search={{candidates: {listed}}}"])
    assert list(experiment.plan.search.candidates) == ["on", "off", "no"]


def test_overrides_set_add_and_remove_keys_in_order(write_config):
    overrides = ["SEED=5", "seed=010", "problem.weights.a=-.5", "problem.weights.b=", "search="]
    experiment = load(write_config(), overrides)
    assert (experiment.plan.seed, experiment.plan.search) == (10, None)
    assert experiment.config["problem"]["weights"] == {"a": -0.5}


def test_an_override_changes_one_place_only_and_finds_a_name_with_dots(toy_game):
    shared = {"weights": {"a": 2}}
    given = {"problem": {"game": "toy"}, "search": {"candidates": {"v1.2": shared, "v2": shared}}}
    before = copy.deepcopy(given)
    candidates = load(given, {"search.candidates.v1.2.weights.a": 3}).plan.search.candidates
    assert candidates == {"v1.2": {"weights": {"a": 3}}, "v2": {"weights": {"a": 2}}}
    assert given == before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("measure.pieces=many", "--set: measure.pieces: expected a whole number"),
        ("mesure.pieces=1", "--set: mesure: unknown key 'mesure'"),
        ("measure.pieces", "--set takes KEY.PATH=VALUE"),
        ("measure..pieces=1", "--set takes KEY.PATH=VALUE"),
        ("seed=[1", "--set seed:1: a bracket"),
        ("a." * 2000 + "a=1", "--set takes KEY.PATH=VALUE"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_override_is_blamed_rather_than_the_file(write_config, override, message):
    assert refusal(write_config(), [override]).startswith(message)


def test_the_file_is_still_blamed_beside_an_override(write_config):
    assert refusal(write_config("16_000", "x"), ["measure.racing=no"]).startswith("c.yaml:6: ")


def test_a_message_stays_short_whatever_it_quotes():
    assert len(refusal({"key" * 10_000: 1})) < 300
    assert len(refusal({"seed": "x" * 10_000})) < 300
