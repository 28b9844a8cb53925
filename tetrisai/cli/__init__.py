"""The game's commands, and the way that every command is run."""

from functools import partial

from tetrisai.cli.command import Command, dispatch

COMMANDS = {
    "play": Command("tetrisai.cli.play", "play games and print their scores"),
    "rank": Command("tetrisai.cli.rank", "list the moves of a piece, best first"),
    "watch": Command("tetrisai.cli.watch", "show a player live in the terminal"),
    "tbp": Command("tetrisai.cli.tbp", "be a bot for the Tetris Bot Protocol"),
    "bench": Command("tetrisai.cli.bench", "measure how fast players play"),
}

main = partial(dispatch, COMMANDS, "python -m tetrisai")
