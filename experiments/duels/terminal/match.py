"""Runs a match in the terminal: turns, commands, saving and rematches."""

import time
from pathlib import Path
from random import Random

from experiments.core.formatting import count
from experiments.duels import saves
from experiments.duels.history import RESIGN, Duel, result
from experiments.duels.players import level
from experiments.duels.terminal import display
from experiments.duels.terminal.dialogue import Dialogue

_COMMANDS = "Or type undo, hint, resign, help or quit."
_PAUSE = 0.4  # seconds between the moves of two computers, so that a person can follow


class Match:
    def __init__(self, duel: Duel, path: Path, dialogue: Dialogue, chance: Random) -> None:
        self._duel = duel
        self._path = path
        self._dialogue = dialogue
        self._chance = chance

    def run(self) -> None:
        """Play until a rematch is declined. However it ends, an unfinished game is left saved."""
        try:
            self._announce()
            while True:
                self._save()
                self._dialogue.console.print(display.picture(self._duel, self._dialogue.console))
                if not self._duel.over:
                    self._take_turn()
                elif not self._carry_on():
                    return
        finally:
            if not self._duel.over and self._save():
                self._dialogue.say(f"The game is saved in {self._path}.")

    def _announce(self) -> None:
        first, second = map(display.label, self._duel.seats)
        self._dialogue.say(f"{self._duel.game.title}: {first} moves first, then {second}.", "bold")
        if self._has_human():
            self._help()

    def _help(self) -> None:
        self._dialogue.say(self._duel.game.how_to_move)
        self._dialogue.say(_COMMANDS)

    def _has_human(self) -> bool:
        return any(seat.computer is None for seat in self._duel.seats)

    def _save(self) -> bool:
        try:
            saves.save(self._duel, self._path)
        except OSError as error:
            self._dialogue.say(f"The game could not be saved: {error.strerror}.", "red")
            return False
        return True

    def _take_turn(self) -> None:
        duel = self._duel
        seat = duel.seats[duel.side]
        mover = f"{seat.name} ({duel.game.sides[duel.side]})"
        if duel.must_pass:
            self._dialogue.say(f"{mover} has no move, and must pass.", "bold")
            duel.act("pass")
        elif seat.computer:
            if self._dialogue.console.is_terminal and not self._has_human():
                time.sleep(_PAUSE)
            duel.make(seat.computer.choose(duel.position, self._chance))
            self._dialogue.say(f"{mover} moves: {duel.turns[-1].action}", "bold")
        else:
            while not self._dialogue.ask(f"{mover}, your move", self._obey):
                pass

    def _obey(self, words: str) -> bool:
        """Carry out what a human typed. Returns whether the game has changed."""
        duel = self._duel
        match words.casefold():
            case "" | "?" | "help":
                self._help()
                return False
            case "h" | "hint":
                move = level(duel.game, "hard").choose(duel.position, self._chance)
                self._dialogue.say(f"Hint: {duel.game.write_move(duel.position, move)}")
                return False
            case "u" | "undo":
                self._undo()
            case "resign":
                duel.act(RESIGN)
            case _:
                duel.act(words)
        return True

    def _undo(self) -> None:
        undone = self._duel.undo()
        self._dialogue.say(f"Took back {count(undone, 'actions')}.")

    def _carry_on(self) -> bool:
        self._dialogue.say(result(self._duel), "bold")
        options = ("yes", "no", "undo") if self._has_human() else ("yes", "no")
        answer = self._dialogue.choose("A rematch, with sides swapped?", options)
        if answer == "undo":
            self._undo()
        elif answer == "yes":
            self._duel = self._duel.rematch()
            self._announce()
        return answer != "no"
