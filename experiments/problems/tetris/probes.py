"""Short looks at how a player behaves. Importing this imports numba."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from experiments.core.problem import Advice, Replay
from experiments.problems.tetris import blocks
from experiments.problems.tetris.arena import Arena, search_cost
from tetrisai import Board, Session
from tetrisai.engine.advice import pieces_a_second, poor_play_remark, speed_remark
from tetrisai.engine.core import Engine
from tetrisai.engine.rivals import Rivals
from tetrisai.engine.splitting import Splitting
from tetrisai.evaluators.custom import Custom
from tetrisai.pieces import COLOURS, LETTERS
from tetrisai.strategy import Strategy

_FINGERPRINT_COUNTED, _FINGERPRINT_SPLIT = 2000, 4000  # pieces
_QUICK = 30_000  # pieces a second, at which the usual budget of a candidate takes two minutes
_BRISK = 150_000  # pieces a second, at which the usual block takes under three seconds
_REPLAY_PIECES = 120
_PROBED_BOARDS = 2048
_CLOSE_CALLS = 0.4  # the share of the decisions that count as close
_NUDGE = 1e-4  # of a weight's step


def advice(arena: Arena, strategy: Strategy) -> Advice:
    """Slowness is 1, 2 or a power of ten: so few steps that most machines agree on it."""
    remarks, slowness = list[str](), 1
    if isinstance(strategy.evaluator, Custom):
        engine = blocks.engine_for(arena, strategy)
        remarks, why_plain = [*filter(None, [engine.scorer.remark()])], engine.scorer.why_plain
        rate = pieces_a_second(strategy, *arena.size)
        slowness = max(10 ** math.ceil(math.log10(_QUICK / rate)), 2) if rate < _BRISK else 1
        if why_plain or slowness > 1:
            remarks.append(speed_remark(strategy.evaluator.name, rate, why_plain))
    if remark := poor_play_remark(strategy, *arena.size):
        remarks.append(remark)
    return Advice(remarks, slowness)


def fingerprint(arena: Arena, strategy: Strategy, splits: bool) -> str:
    """A hash of short blocks: counted from a low and from a high board, and split."""
    size = max(_FINGERPRINT_COUNTED // search_cost(strategy) // arena.slowness, 4)
    brief = Arena(
        arena.start,
        replace(arena.supply, sequence=arena.supply.sequence[:size]),
        arena.measure.model_copy(update={"warm_up": 0, "max_pieces": size}),
    )
    played = [
        blocks.count(replace(brief, start=start), strategy, 0, size)
        for start in (arena.start, _ragged_board(*arena.size))
    ]
    if splits:  # counting has tried the lookahead, with which even a warm-up may take minutes
        size = _FINGERPRINT_SPLIT // arena.slowness
        played.append(blocks.split(brief, replace(strategy, depth=1), 0, size))
    seen = [(block.sums, np.asarray(block.histogram).tolist()) for block in played]
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest()[:16]


def _ragged_board(width: int, height: int) -> Board:
    """Two thirds full, with two holes in each row."""
    rows = [((1 << width) - 1) & ~(0b101 << (3 * y % (width - 2))) for y in range(height * 2 // 3)]
    return Board.from_rows(width, [0] * (height - len(rows)) + rows)


def replay(arena: Arena, strategy: Strategy, seed: int) -> Replay:
    session = Session(Engine(strategy, *arena.size), arena.start, replace(arena.supply, seed=seed))
    frames, captions = [], []
    for _ in range(_REPLAY_PIECES + 1):
        game = session.game
        frames.append([row.strip("#") for row in game.board.to_text().splitlines()[:-1]])
        state = "lost" if game.over else f"next: {' '.join(session.upcoming) or 'none'}"
        captions.append(f"pieces: {game.pieces}, lines: {game.lines}, {state}")
        if game.over or not session.upcoming:
            break
        session.advance()
    return Replay(frames, captions, COLOURS)


def sensitivity(
    arena: Arena, strategy: Strategy, names: Sequence[str], seed: int
) -> NDArray[np.float64]:
    """How each weight changes the gap between the two best moves, on boards of all heights."""
    strategy = replace(strategy, known_pieces=1, depth=1)
    engine = blocks.engine_for(arena, strategy)
    splitting = Splitting(engine, arena.start, arena.random_supply(seed))
    boards = splitting.sample_boards(_PROBED_BOARDS, arena.usual_warm_up)
    pieces = np.arange(len(boards)) % len(LETTERS)
    rivals = Rivals.of(engine, boards, pieces, 2)
    gaps = rivals.gaps[:, 1]  # those that are not finite sort last
    closest = np.argsort(gaps, kind="stable")[: round(_CLOSE_CALLS * np.isfinite(gaps).sum())]

    evaluator = strategy.evaluator
    nudges = {  # away from their limits
        name: -math.copysign(_NUDGE * evaluator.range_of(name).step, evaluator.weight(name))
        for name in names
    }
    changes = rivals.rows(closest).changes(evaluator, nudges)
    return np.asarray((changes[:, 1] - changes[:, 0]) / list(nudges.values()))
