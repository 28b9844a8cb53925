"""A sieve changes no result: it leaves every move that rivals the best, for any weights."""

import random
from pathlib import Path

import pytest

from tests.game.cases import feature_names, random_board, random_rules, random_tengstrand
from tetrisai import Board
from tetrisai.engine import sieves
from tetrisai.engine.core import Engine
from tetrisai.engine.game_loop import GameLoop
from tetrisai.jit import processor
from tetrisai.kernels.layout import PIECES, QUEUE_BITS
from tetrisai.kernels.search import decide
from tetrisai.pieces import Supply
from tetrisai.player_files import load_strategy

pytestmark = pytest.mark.skipif(not processor.SHUFFLES_BYTES, reason="no byte shuffle, so no sieve")


@pytest.fixture(autouse=True)
def sifts_with_any_lanes(monkeypatch):
    monkeypatch.setattr(sieves, "WIDE_LANES", False)


def linear(rng, height):
    preset = rng.choice(["bcts", "dellacherie", "dt10", "el-tetris", "linear"])
    names = [name for name in feature_names(10) if name[-1].isalpha() and name != "max_height"]
    weights = {
        name: rng.choice([-1, rng.uniform(-10, 0), rng.uniform(-10, 0 if "well" in name else 10)])
        for name in rng.sample(names, rng.choice([1, 3, len(names)]))
    }
    return load_strategy(preset, Path()).changed(weights=weights)


def tengstrand(rng, height):
    _, settings = random_tengstrand(rng, 10, height)
    return load_strategy(rng.choice(["tengstrand-1.4.1", "tengstrand-tuned"]), Path()).changed(
        **settings
    )


def engines(rng, family, **settings):
    """The same random player with a sieve and without."""
    while True:
        height = rng.choice([10, 20, rng.randint(4, 26)])
        strategy = family(rng, height).changed(**random_rules(rng, sliding=False), **settings)
        if (sifting := Engine(strategy, 10, height)).sieve:
            return sifting, Engine(strategy, 10, height, sifts=False)


def listed(engine, ply, columns, piece):
    """The slot that is chosen, and the slots and values of the moves that are listed."""
    ply.board[:10] = columns
    value = decide(engine.rules, engine.policy, ply, (-1 << QUEUE_BITS) | piece)
    values = {
        ply.slots[batch, lane]: ply.values[batch, lane]
        for batch, legal in enumerate(ply.legal[: ply.batches].tolist())
        for lane in range(legal.bit_length())
        if (legal >> lane) & 1
    }
    return ply.slots[ply.best_batch, ply.best_lane] if values else None, value, values


@pytest.mark.parametrize("family", [linear, tengstrand])
def test_every_move_within_the_margin_is_left(family):
    rng, moves, left = random.Random(1), 0, 0
    for _ in range(60):
        sifting, plain = engines(rng, family)
        margin = rng.choice([0.0, 0.0, 3.0])
        for _ in range(8):
            columns = Board.from_text(random_board(rng, 10, plain.rules.height)).columns
            for piece in range(PIECES):
                slot, least, values = listed(plain, plain.ply(explains=True), columns, piece)
                *best, shortlist = listed(sifting, sifting.ply(margin=margin), columns, piece)
                assert best == [slot, least]
                assert {s for s, value in values.items() if value <= least + margin} <= {*shortlist}
                moves, left = moves + len(values), left + len(shortlist)
    assert left < 0.6 * moves


@pytest.mark.parametrize("family", [linear, tengstrand])
@pytest.mark.parametrize(("known", "depth", "pieces"), [(1, 1, 5000), (2, 2, 200), (1, 2, 20)])
def test_games_are_the_same(family, known, depth, pieces):
    """Random players lose often, and so meet boards of every height."""
    rng = random.Random(2)
    for seed in range(60):
        outcomes = []
        for engine in engines(rng, family, known_pieces=known, depth=depth):
            loop = GameLoop(engine, Board(10, engine.rules.height), Supply(seed=seed))
            loop.play(pieces)
            outcomes.append((loop.matches[0].board.tolist(), loop.total("fillings").tolist()))
        assert outcomes[0] == outcomes[1], engine.strategy.settings()


@pytest.mark.parametrize(
    ("preset", "size", "settings", "has_sieve"),
    [
        *((name, (10, 20), {}, True) for name in ("bcts", "dt20", "tengstrand-tuned")),
        ("bcts", (10, 27), {}, False),
        ("bcts", (10, 20), {"weights": {"cumulative_wells": 1}}, False),
        ("linear", (10, 20), {}, False),
        ("tengstrand-1.4.1", (10, 20), {"sliding": True}, False),
        ("tengstrand-1.4.1", (10, 20), {"weights": {"hollow_2": 1.5}}, False),
    ],
)
def test_who_gets_a_sieve(preset, size, settings, has_sieve):
    engine = Engine(load_strategy(preset, Path()).changed(**settings), *size)
    assert bool(engine.sieve) == has_sieve
