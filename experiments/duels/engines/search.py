"""The compiled searches. Each returns a value for the side to move, and the move that has it."""

from math import inf

from experiments.duels.engines import compiling  # noqa: F401  (lets numba compile the rules)
from experiments.duels.engines.connect_four import ConnectFour
from experiments.duels.engines.position import Position
from tetrisai.jit.decorators import kernel, routine, step

Weights = tuple[float, ...]

WIN = 1e12  # beyond any evaluation, since weights are limited
BLOG_WIN = 1e6
BLOG_BEAM = 3


@step
def evaluate(position: Position, weights: Weights) -> float:
    features = position.features()
    value = 0.0
    for index in range(len(weights)):
        value += weights[index] * features[index]
    return value


@kernel
def alpha_beta(
    position: Position, depth: int, alpha: float, beta: float, weights: Weights
) -> tuple[float, int, int]:
    """The value and move of minimax if that value is inside the window, and the positions seen.

    A win counts for more the sooner it comes, so a winner ends the game and a loser holds out.
    """
    moves = position.moves()
    if not moves:
        return position.outcome() * (WIN + depth), moves, 1
    best, best_move, seen = -inf, position.first(moves), 1
    if depth == 0:
        return evaluate(position, weights), best_move, seen
    while moves and best < beta:
        move = position.first(moves)
        moves ^= move
        reply, _, below = alpha_beta(
            position.after(move), depth - 1, -beta, -max(alpha, best), weights
        )
        seen += below
        if -reply > best:
            best, best_move = -reply, move
    return best, best_move, seen


@routine
def greedy(position: ConnectFour, moves: int, weights: Weights) -> tuple[float, int]:
    """The best of `moves` by the evaluation just after it, or the first that wins at once."""
    best, best_move = -inf, 0
    while moves:
        move = position.first(moves)
        moves ^= move
        child = position.after(move)
        if child.outcome():
            return inf, move
        value = -evaluate(child, weights)
        if value > best:
            best, best_move = value, move
    return best, best_move


@kernel
def blog(position: ConnectFour, depth: int, corrected: bool, weights: Weights) -> tuple[float, int]:
    """The beam search of the blog eSCALAtion, which looks `depth` + 1 plies ahead.

    As published, it passes values up without changing their sign, and gives a full board the
    lowest value. `corrected` mends both. Either way the beam can drop a forced block.
    """
    moves = position.moves()
    if not moves:
        return (0.0 if corrected else -BLOG_WIN), 0
    value, move = greedy(position, moves, weights)
    if value == inf:
        return BLOG_WIN, move
    if depth == 0:
        return value, move
    lowest, best_move = inf, move
    for _ in range(BLOG_BEAM):
        reply = blog(position.after(move), depth - 1, corrected, weights)[0]
        if reply < lowest:
            lowest, best_move = reply, move
        moves ^= move
        if not moves:
            break
        move = greedy(position, moves, weights)[1]
    return (-lowest if corrected else lowest), best_move
