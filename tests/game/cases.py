"""Seeded random boards and players, and the comparison of a real player with the naive one."""

import pytest

from tests.game import naive
from tests.game.naive_evaluators import LINEAR, MOVE_FEATURES, TENGSTRAND, board_features
from tetrisai import Board, Player

LINEAR_PRESETS = [preset for preset in LINEAR if preset != "linear"]
TABLES = ["height", "hollow", "area_width", "area_height", "level_height"]


def rows_of(board):
    """A `Board` as the naive game has it."""
    return tuple("".join("-X"[cell] for cell in row) for row in board.to_array())


def random_size(rng, widest=14, tallest=30):
    """Boards 10 wide and up to 26 high have a compiled version of their own, and get half."""
    if rng.random() < 0.5:
        return 10, rng.choice([10, 20, rng.randint(4, 26)])
    return rng.randint(4, widest), rng.randint(4, tallest)


def random_board(rng, width, height):
    """Empty, ragged or ready to clear; low or up to the ceiling; solid or full of holes."""
    level = rng.choice([0, rng.randint(0, height), max(0, height - rng.randint(2, 6))])
    spread = rng.choice([0, 1, 2, height // 2])
    holes = rng.choice([0, 0.05, 0.3, 0.8])
    heights = [level + rng.randint(-spread, spread) for _ in range(width)]
    if rng.random() < 0.5:
        heights[rng.randrange(width)] -= rng.randint(1, height)
    rows = []
    for r in range(height):
        row = ["X" if r < top and rng.random() >= holes else "-" for top in heights]
        if "-" not in row:
            row[rng.randrange(width)] = "-"
        rows.append("".join(row))
    return tuple(reversed(rows))


def random_pieces(rng, count):
    return "".join(rng.choices(rng.choice([naive.PIECES, naive.PIECES + "IIISZ"]), k=count))


def random_rules(rng, sliding=None):
    rules = rng.choice(naive.RULES)
    if rules.startswith("drop"):
        return {"rules": rules}
    return {
        "rules": rules,
        "sliding": rng.random() < 0.4 if sliding is None else sliding,
        "turning": rng.choice(["clockwise", "anticlockwise"]),
    }


def random_tengstrand(rng, width, height):
    """A preset, and changes to it from none to the wildest that a sweep may make."""
    preset = rng.choice(list(TENGSTRAND))
    most = {"height": height, "area_height": height, "level_height": height}
    extra = [f"{table}_{rng.randint(1, most.get(table, width - 1))}" for table in TABLES]
    names = [name for name in TENGSTRAND[preset] if usable(name, width, height)]
    names += [*extra, "area_width_corner"]
    weights = {}
    for name in rng.sample(names, rng.choice([0, 1, 3, 10, len(names)])):
        # These are multiplied together row after row, so large ones would drown every other term.
        if name.startswith("hollow") or name == "height_decay":
            weights[name] = rng.choice([0, 1, rng.random(), rng.uniform(-1.1, 1.1)])
        else:
            weights[name] = rng.choice([0, 1, rng.uniform(0, 6), rng.uniform(-6, 6)])
    return preset, {"weights": weights}


def usable(name, width, height):
    table, _, index = name.rpartition("_")
    return not index.isdigit() or int(index) <= (height if "height" in table else width - 1)


def feature_names(width):
    return [*MOVE_FEATURES, *board_features(("-" * width,) * 4, 4)]


def random_linear(rng, width, height):
    """A preset or any choice of features, with weights of any sign and scale."""
    preset = rng.choice([*LINEAR_PRESETS, "linear", "linear"])
    names = feature_names(width)
    count = rng.choice([1, 3, 8, len(names)] if preset == "linear" else [0, 0, 2, 5])
    scale = rng.choice([1e-12, 1, 1, 100]) if preset == "linear" else 1
    weights = {
        name: scale * rng.choice([0, -1, 1, rng.uniform(-10, 0), rng.uniform(-10, 10)])
        for name in rng.sample(names, count)
    }
    return preset, {"weights": weights, "before_clearing": rng.random() < 0.25}


FAMILIES = {"tengstrand": random_tengstrand, "linear": random_linear}


def assert_same_ranking(preset, settings, rows, letters):
    context = f"Player({preset!r}, **{settings}).rank(Board.from_text({rows}), {letters!r})"
    slow = naive.Player(preset, **settings)
    expected = slow.rank(rows, letters)
    moves = Player(preset, **settings).rank(Board.from_text(rows), letters)
    assert [(m.rotation, m.x, m.y) for m in moves] == [p[:3] for p, _ in expected], context
    for move, (placement, value) in zip(moves, expected, strict=True):
        close = {"rel": 1e-11, "abs": slow.evaluator.tolerance}
        assert move.equity == pytest.approx(value.equity, **close), context
        assert sum(move.terms.values()) == pytest.approx(move.equity, **close), context
        assert sorted(move.cells) == sorted(placement.cells), context
        assert (move.lines, rows_of(move.board)) == (placement.lines, placement.board), context


def assert_same_game(preset, settings, rows, sequence):
    context = f"Player({preset!r}, **{settings}).play(Board.from_text({rows}), {sequence=})"
    game = Player(preset, **settings).play(Board.from_text(rows), sequence=sequence)
    expected = naive.Player(preset, **settings).play(rows, sequence)
    assert (game.pieces, game.lines, game.over, rows_of(game.board)) == expected, context


def play_by_rank(player, board, sequence):
    """Yields the moves of a game, each chosen by `rank`."""
    for index in range(len(sequence)):
        moves = player.rank(board, sequence[index : index + player.known_pieces])
        if not moves:
            return
        board = moves[0].board
        yield moves[0]
