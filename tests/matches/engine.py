"""A UCI engine that takes the first legal move, and has the fault that its option names."""

import sys

import chess

board, fault = chess.Board(), "none"
for line in sys.stdin:
    match line.split():
        case ["uci"]:
            print("option name Fault type string default none\nuciok", flush=True)
        case ["isready"]:
            print("readyok", flush=True)
        case ["setoption", *_, fault]:
            pass
        case ["position", "startpos", "moves", *moves]:
            board = chess.Board()
            for move in moves:
                board.push_uci(move)
        case ["go", *_] if fault == "crash":
            sys.exit(3)
        case ["go", *_] if fault != "hang":
            print("bestmove", "a1h8" if fault == "illegal" else next(iter(board.legal_moves)))
            sys.stdout.flush()
