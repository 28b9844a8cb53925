"""A referee for UCI chess engines. It needs python-chess: pip install chess

Of each side's weights, `engine` is its program and `depth` its search depth. All others are the
engine's own options.
"""

import asyncio
from random import Random

import chess
import chess.engine

OPENING_PLIES = 6  # random ones, so that every seed has a game of its own
MOST_PLIES = 300  # then it is a draw
SECONDS = 5  # that an engine may take to start, or over a move

_loop = asyncio.new_event_loop()
_engines: dict[tuple[bool, str], tuple] = {}  # kept, since a start takes as long as a game


def play(first: dict, second: dict, seed: int) -> str:
    return _loop.run_until_complete(
        _game({chess.WHITE: first, chess.BLACK: second}, _opening(seed))
    )


def _opening(seed: int) -> chess.Board:
    board, random = chess.Board(), Random(seed)
    while board.ply() < OPENING_PLIES and not board.is_game_over():
        board.push(random.choice(sorted(board.legal_moves, key=str)))
    return board


async def _game(sides: dict[bool, dict], board: chess.Board) -> str:
    game = object()  # a new one makes an engine forget the last
    while not board.is_game_over():
        if board.ply() >= MOST_PLIES or board.is_repetition(3) or board.is_fifty_moves():
            return "1/2-1/2"
        seat = board.turn, sides[board.turn]["engine"]
        try:
            async with asyncio.timeout(SECONDS):
                board.push(await _move(seat, sides[board.turn], board, game))
        except (TimeoutError, chess.engine.EngineError) as error:
            if seat in _engines:
                _engines.pop(seat)[0].close()
            name = f"{seat[1]} as {chess.COLOR_NAMES[board.turn]}"
            if isinstance(error, TimeoutError):
                raise TimeoutError(f"{name} hangs for {SECONDS} s in {board.fen()}") from None
            raise RuntimeError(f"{name}: {error}") from None
    return board.result()


async def _move(seat: tuple, weights: dict, board: chess.Board, game: object) -> chess.Move:
    if seat not in _engines:
        _engines[seat] = await chess.engine.popen_uci(weights["engine"])
    _, engine = _engines[seat]
    options = {name: value for name, value in weights.items() if name not in ("engine", "depth")}
    limit = chess.engine.Limit(depth=weights["depth"])
    move = (await engine.play(board, limit, game=game, options=options)).move
    if not move:
        raise chess.engine.EngineError(f"it gives no legal move in {board.fen()}")
    return move
