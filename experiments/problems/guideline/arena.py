"""The games that a block plays for each metric, and the one that a report shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from experiments.core.pairs import Game, play_pair
from experiments.core.problem import Metric, Replay
from experiments.problems.guideline.settings import DIG, SURVIVAL
from tetrisai.board import EMPTY
from tetrisai.guideline import Player
from tetrisai.guideline.picture import GARBAGE, SHOWN_ROWS, clear_in_words, pieces_in_words
from tetrisai.guideline.session import Bot, Dig, Session, duel, turns
from tetrisai.guideline.strategy import Strategy
from tetrisai.pieces import COLOURS

_REPLAY_PIECES = 120
_PROBED_PIECES = 60
# A game of survival that outlasts its block goes on to its end, since to cut it short would favour
# the safe start of a game. One that lasts this many pieces has left that start far behind.
_LONG_GAME = 4000
_DUEL_CAPTION = "Left, the candidate. {}\nRight, the opponent. {}"
_COLOURS = {**COLOURS, "|": "#182033"}  # the second is the gap between two boards


@dataclass(frozen=True)
class Arena:
    metric: Metric
    max_pieces: int
    garbage_rate: float

    def play(self, bot: Bot, opponent: Bot | None, seed: int, size: int) -> dict[str, float]:
        """Whole games, until `size` turns are used. Those that a loss forfeits count as used."""
        sums = Counter[Any]()
        chance = Random(seed)
        while sums["turns"] < size:
            seeds = [int(chance.random() * 2**53) for _ in range(2)]
            if opponent:
                sums.update(play_pair(partial(self._duel, seeds), bot, opponent))
            else:
                sums.update(self._game(bot, seeds[0], size - sums["turns"]))
        return dict(sums)

    def replay(self, bot: Bot, opponent: Bot | None, seed: int, previews: int) -> Replay:
        sides = [*map(self._start, filter(None, (bot, opponent)), (seed, seed + 1))]
        frames, captions = [], []
        for _ in islice(turns(*sides), 1 + _REPLAY_PIECES * len(sides)):
            boards = zip(*(each.board.letters[-SHOWN_ROWS:] for each in sides), strict=True)
            frames.append(["|".join(rows).replace(EMPTY, ".") for rows in boards])
            texts = [_caption(each, previews) for each in sides]
            captions.append(_DUEL_CAPTION.format(*texts) if opponent else texts[0])
        has_garbage = self.garbage_rate or opponent or self.metric == DIG
        return Replay(frames, captions, _COLOURS, key={GARBAGE: "garbage"} if has_garbage else {})

    def probe(self, strategies: Iterable[Strategy]) -> list[object]:
        """The ends of a short game of this kind, and of one under heavy garbage."""
        players = [Player(each, beam=min(each.beam, 32)) for each in strategies]
        seen: list[object] = []
        for player in players:
            for session in self._start(player, 0), Session(player, 1, garbage_rate=0.6):
                session.advance(_PROBED_PIECES)
                seen.append((_totals(session), session.state.columns))
        return seen

    def _start(self, bot: Bot, seed: int) -> Session:
        if self.metric == DIG:
            return Dig(bot, seed)
        return Session(bot, seed, garbage_rate=self.garbage_rate)

    def _game(self, bot: Bot, seed: int, left: int) -> dict[str, float]:
        game = self._start(bot, seed)
        if self.metric == SURVIVAL:
            game.advance(max(left, _LONG_GAME))
            return {**_totals(game), "turns": game.pieces}
        game.advance(self.max_pieces)
        return {**_totals(game), "turns": self.max_pieces if game.over else game.pieces}

    def _duel(self, seeds: list[int], *bots: Bot) -> Game:
        sides = [*map(self._start, bots, seeds)]
        points = (1 + duel(sides[0], sides[1], self.max_pieces)) / 2
        return Game(points, *({**_totals(side), "turns": side.pieces} for side in sides))


def _totals(game: Session) -> dict[str, float]:
    totals = {name: getattr(game, name) for name in ("pieces", "lines", "attack", "points")}
    return {**totals, "games": 1, "lost_games": int(game.over)}


def _caption(side: Session, previews: int) -> str:
    parts = [
        f"Pieces: {side.pieces}, attack: {side.attack}",
        "lost" if side.over else pieces_in_words(side.state, previews),
        f"garbage waiting: {side.waiting}" if side.waiting else "",
        f"rows to dig: {side.left}" if isinstance(side, Dig) else "",
        clear_in_words(side.last_move) if side.last_move else "",
    ]
    return ", ".join(filter(None, parts))
