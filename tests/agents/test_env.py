"""The environments keep Gymnasium's conventions, and refuse what is wrong."""

import copy
import doctest
import pickle
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import tetrisai.env
from tetrisai import InputError
from tetrisai.cli import main
from tetrisai.env import Env, VectorEnv

NAME = "tetrisai.env:tetrisai/Tetris-v0"


def same(one, other):
    return data_equivalence(one, other, exact=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"board": "10x10", "generator": "sz", "features": None},
        {"board": (6, 8), "generator": "bag", "afterstates": True},
        {"board": (6, 8), "rules": "basic", "masked": "loss"},
        {"rules": "analyzer", "generator": "lcg", "known_pieces": 3, "masked": "loss"},
    ],
)
def test_gymnasiums_checker_passes(settings):
    check_env(gymnasium.make(NAME, **settings).unwrapped)


def test_the_example_in_the_docstring_is_true():
    failed, attempted = doctest.testmod(tetrisai.env)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("masked", "mode"), [("error", "NextStep"), ("loss", "NextStep"), ("loss", "SameStep")]
)
def test_seeds_and_resets_are_those_of_gymnasiums_own_vector_of_single_boards(masked, mode):
    settings = {"board": "10x6", "generator": "bag", "max_episode_steps": 7, "masked": masked}
    ours = gymnasium.make_vec(NAME, 5, autoreset_mode=mode, **settings)
    theirs = gymnasium.make_vec(NAME, 5, "sync", {"autoreset_mode": mode}, **settings)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert isinstance(ours, VectorEnv)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    ours.action_space.seed(0)
    some, endings = np.array([True, False, False, True, False]), np.zeros(2)
    for seed, mask in [(3, None), (None, None), ([9, None, 9, 2, None], None), (1, some)]:
        resets = [
            env.reset(seed=seed, options=None if mask is None else {"reset_mask": mask})
            for env in (ours, theirs)
        ]
        assert same(*resets)
        for _ in range(30):
            actions = ours.action_space.sample()
            actions[0] = 39 if masked == "loss" else actions[0]
            step = ours.step(actions)
            assert same(step, theirs.step(actions))
            endings += np.sum(step[2:4], axis=1)
    assert endings.all()


def test_without_a_seed_every_board_and_every_environment_has_its_own_pieces():
    def pieces(env):
        seen, _ = env.reset()
        return [tuple(row) for row in np.column_stack([seen["piece"], seen["preview"]])]

    one, other = (pieces(VectorEnv(50, known_pieces=3)) for _ in range(2))
    assert one != other and len(set(one)) > 25


def test_what_was_returned_never_changes_and_may_be_written_to():
    env, twin = (VectorEnv(4, "10x6", afterstates=True, known_pieces=2) for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    kept, copies = [], []
    for _ in range(20):
        actions = env.action_space.sample()
        actions.flags.writeable = False
        kept.append(env.step(actions))
        seen, *others, _ = spoilt = twin.step(actions)
        copies.append(copy.deepcopy(spoilt))
        for array in [*seen.values(), *others]:
            array.fill(1)
    assert same(kept, copies)


def test_a_masked_action_is_an_error_that_changes_no_board():
    env, twin = VectorEnv(3), VectorEnv(3)
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError, match=r"action 39 is masked on board 2, whose piece is \w"):
        env.step([0, 0, 39])
    assert same(env.step([1, 1, 1]), twin.step([1, 1, 1]))


def test_a_masked_action_may_lose_the_game_instead():
    env = VectorEnv(2, masked="loss")
    env.reset(seed=0)
    env.step([0, 0])
    seen, lines, lost, *_ = env.step([0, 39])
    assert (lost.tolist(), lines.tolist()) == ([False, True], [0, 0])
    assert seen["board"].sum(axis=(1, 2)).tolist() == [8, 4]
    seen, _, lost, *_ = env.step([0, 39])
    assert seen["board"].sum(axis=(1, 2)).tolist() == [12, 0] and not lost.any()


def test_samples_cover_the_legal_actions_and_no_others():
    env = Env()
    seen, _ = env.reset(seed=0)
    env.action_space.seed(0)
    legal = set(np.flatnonzero(seen["action_mask"]))
    assert {env.action_space.sample() for _ in range(500)} == legal
    assert env.action_space.sample(np.arange(40) == 39) == 39


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "copies"])
def test_both_action_spaces_of_a_vector_draw_legal_actions(mode):
    model, lost = Env("10x6"), 0
    if mode == "copies":
        env = gymnasium.vector.SyncVectorEnv([lambda: copy.deepcopy(model)] * 4)
    else:
        env = gymnasium.make_vec(NAME, 4, mode, board="10x6")
    env.reset(seed=0)
    for _ in range(40):
        lost += env.step(env.action_space.sample())[2].sum()
        lost += env.step(np.array([env.single_action_space.sample() for _ in range(4)]))[2].sum()
    assert lost > 10


def test_the_mask_is_where_sb3_contrib_looks_for_it():
    env = gymnasium.make(NAME)
    seen, _ = env.reset(seed=0)
    assert same(env.get_wrapper_attr("action_masks")(), seen["action_mask"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_by_itself(clone):
    env = Env(generator="bag")
    env.reset(seed=0)
    env.step(0)
    twin = clone(env)
    ahead = [env.step(action) for action in range(6)]
    del env
    assert same(ahead, [twin.step(action) for action in range(6)])


def test_it_renders_as_text_and_as_pixels():
    text, pixels = (Env("4x4", generator="sz", render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in text, pixels:
        env.reset(seed=0)
        seen, *_ = env.step(4)
    lines = text.render().splitlines()
    assert lines[0] == f"piece: {'OISZLJT'[seen['piece']]}"
    assert [[int(cell == "X") for cell in row[1:-1]] for row in lines[1:-1]] == seen[
        "board"
    ].tolist()
    centres = pixels.render()[8::16, 8::16]
    assert ((centres[3:] == (0x8B, 0x90, 0x9A)).all(axis=2) == seen["board"]).all()
    assert (centres[:3] != centres[2, 0]).any(axis=2).sum() == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_envs": 0}, "at least 1"),
        ({"num_envs": 10**9}, "at most 1 GiB"),
        ({"board": "3x3"}, "4"),
        ({"rules": "srs"}, "unknown rules"),
        ({"generator": "OISZ"}, "not a sequence"),
        ({"features": ["hoels"]}, "did you mean 'holes'"),
        ({"features": ["holes", "Holes"]}, "repeated"),
        ({"features": {"holes", "lines"}}, "list of names"),
        ({"features": "tengstrand-1.4.1"}, "no linear features"),
        ({"features": "column_height_10"}, "10 columns"),
        ({"masked": "ignore"}, "error, loss"),
        ({"render_mode": "window"}, "ansi, rgb_array"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        VectorEnv(**{"num_envs": 2, **settings})


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0], r"shape \(2,\)"),
        ([0.0, 1.5], "integer"),
        ([0, 40], "not from 0 to 39"),
        ([-1, 0], "not from 0 to 39"),
    ],
)
def test_wrong_actions_are_refused_even_where_masked_ones_lose(actions, message):
    env = VectorEnv(2, masked="loss")
    env.reset()
    with pytest.raises(InputError, match=message):
        env.step(actions)


def test_a_game_must_be_reset_before_it_starts_and_after_it_ends():
    env = Env(masked="loss")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    assert env.step(39)[2]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_bench_times_it(capsys):
    assert main(["bench", "dt10", "--env", "16", "--seconds", "0.01"]) == 0
    assert re.search(r"[1-9][\d,]+  the same in a VectorEnv of 16", capsys.readouterr().out)
    assert main(["bench", "tengstrand-1.2", "--env", "16"]) == 2


def test_without_gymnasium_the_error_says_what_to_install():
    code = "import sys; sys.modules['gymnasium'] = None; import tetrisai.env"
    failed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install gymnasium" in failed.stderr
