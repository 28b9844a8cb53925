"""`watch`, in the modern game."""

import argparse
from collections.abc import Callable
from functools import partial

from tetrisai.cli.guideline import options as modern
from tetrisai.cli.playback import Playback
from tetrisai.guideline import Player, Session
from tetrisai.guideline.picture import clear_in_words, pieces_in_words, walled


class Scene:
    def __init__(self, player: Player) -> None:
        self._player = player

    def rows(self, session: Session, ended: bool) -> list[str]:
        return walled(session.picture.rows(None if ended else self._player.choose(session.state)))

    def pieces(self, session: Session) -> dict[str, str]:
        state = session.state.seen(self._player.strategy.previews)
        return {"hold": state.held or "", "next": state.queue}

    def facts(self, session: Session) -> dict[str, str]:
        return {
            "last move": clear_in_words(session.last_move) if session.last_move else "",
            "attack": f"{session.attack:,}",
            "garbage waiting": f"{session.waiting:,}",
        }

    def step(self, playback: Playback[Session]) -> str:
        """Play one piece, and tell of it."""
        playback.advance(1)
        session = playback.session
        if not (move := session.last_move):
            return ""
        at_hand = pieces_in_words(session.state, self._player.strategy.previews)
        parts = [move.piece, clear_in_words(move), f"{session.attack:,} attack", at_hand]
        rows = walled(session.picture.rows(), trimmed=True)
        return "\n".join([", ".join(filter(None, parts)), *rows])


def watch(options: argparse.Namespace) -> tuple[str, Scene, Callable[[int], Session]]:
    """The heading, the scene, and what starts the game with a given number."""
    player, board = modern.make_player(options), modern.read_board(options.board)
    return modern.heading(player), Scene(player), partial(modern.start_game, player, board, options)
