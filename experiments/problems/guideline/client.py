"""An outside bot as a player of our games, by the Tetris Bot Protocol."""

import time
from collections import deque
from contextlib import suppress

from experiments.core.processes import Program
from tetrisai.errors import InputError
from tetrisai.guideline import tbp
from tetrisai.guideline.rules import FIELD, SPINS, bag_after
from tetrisai.guideline.state import Move, State
from tetrisai.guideline.tbp import Message
from tetrisai.usercode.pulse import Stopwatch

_PAUSE_SECONDS = 0.0005  # between two requests for one move, while its nodes are growing
_STALL_SECONDS = 1.0  # a bot whose nodes stand still for so long has finished thinking
_START_SECONDS = 5.0  # the same, for one that may not yet have begun on a busy machine
_QUIT_SECONDS = 1.0


class Client:
    """The front end. A bot thinks until it is asked, so this asks until it has searched `nodes`."""

    def __init__(self, program: Program, previews: int, nodes: int, timeout: float) -> None:
        self._program, self._previews = program, previews
        self._nodes, self._timeout = nodes, timeout
        self._known: State | None = None  # to the bot
        self._thinks_on: bool | None = None  # whether its nodes grow while we wait, once we know
        self._receive("info")
        self._send({"type": "rules", "randomizer": tbp.SEVEN_BAG})
        self._receive("ready")

    def choose(self, state: State) -> Move | None:
        """The first legal move that it suggests. With none, or with a lock-out, it has lost."""
        seen = state.seen(max(self._previews, not state.held))
        if not (legal := seen.moves()):
            return None
        self._tell(told := seen if self._previews else _with_hold_filled(seen))
        if not (suggested := self._suggested()):
            return None
        for entry in suggested:
            if move := _meant(entry, legal):
                self._send({"type": "play", "move": tbp.write_move(move.placement)})
                self._known = told.move(move.placement, move.piece != told.queue[0]).state
                return state.move(move.placement, move.holds)
        if any(map(_locks_out, suggested)):
            return None
        first = tbp.encode({"move": suggested[0]}).decode()[:200].strip()
        raise self._program.fault(f"suggested an illegal move, {first}, at {seen!r}")

    def quit(self) -> None:
        """Give it a moment to end by itself. Its games stand, whatever it does."""
        for kind in ["stop"] * bool(self._known) + ["quit"]:
            self._send({"type": kind})
        self._program.close_input()
        with suppress(InputError):
            deque(self._program.messages(_QUIT_SECONDS), maxlen=0)

    def _tell(self, state: State) -> None:
        """No message adds garbage, so any change but new pieces takes a new start."""
        known, self._known = self._known, state
        if known and known.with_queue(new := state.queue[len(known.queue) :]) == state:
            for piece in new:
                self._send({"type": "new_piece", "piece": piece})
            return
        if known:
            self._send({"type": "stop"})
        self._send(tbp.write_start(state))

    def _suggested(self) -> list[object]:
        moves, nodes = self._ask()
        waited, grown, limit = Stopwatch(), 0.0, self._timeout
        while nodes is not None:
            if moves and (nodes >= self._nodes or self._thinks_on is False):
                break
            time.sleep(max(_PAUSE_SECONDS, min(waited.read() - grown, _STALL_SECONDS) / 4))
            now, before, (moves, nodes) = waited.read(), nodes, self._ask()
            if nodes is None or (moves and nodes < before):  # it counts each answer afresh
                break
            is_at_work = moves or nodes or self._thinks_on is not None
            if nodes > before:
                grown, self._thinks_on = now, True
            elif now > min(grown + (_STALL_SECONDS if is_at_work else _START_SECONDS), limit):
                self._thinks_on = bool(self._thinks_on)
                break
            if now > limit:
                what = f"did not reach {self._nodes:,} nodes" if moves else "suggested no move"
                raise self._program.fault(what, self._timeout)
        return moves

    def _ask(self) -> tuple[list[object], float | None]:
        self._send({"type": "suggest"})
        match self._receive("suggestion"):
            case {"moves": list(moves), "move_info": {"nodes": int(nodes) | float(nodes)}}:
                return moves, nodes
            case {"moves": list(moves)}:
                return moves, None
        raise self._program.fault("sent a suggestion without a list of 'moves'")

    def _send(self, message: Message) -> None:
        self._program.send(tbp.encode(message))

    def _receive(self, kind: str) -> Message:
        waited = Stopwatch()
        while waited.read() < self._timeout:
            if not (line := self._program.read_line(self._timeout)).strip():
                continue
            try:
                message = tbp.decode(line)
            except InputError as error:
                raise self._program.fault(f"broke the protocol: {error}") from None
            if message["type"] == kind:
                return message
            if message["type"] == "error":
                raise self._program.fault(f"refused to play: {message.get('reason')}")
        raise self._program.fault(f"sent no '{kind}'", self._timeout)


def _with_hold_filled(state: State) -> State:
    """The protocol has no way to hold a piece without naming the next, so we hold the first.

    Cold Clear 2 does not move at all while it knows only one piece.
    """
    if state.held:
        return state
    held, queue = state.queue[0], state.queue[1:]
    bag = bag_after(state.bag, held)
    return State(state.board, queue, held, state.combo, state.back_to_back, bag)


def _meant(suggestion: object, legal: list[Move]) -> Move | None:
    """The move to those cells whose spin is nearest the claim: bots' rules for spins differ.

    Of two with one placement, the protocol means the one without hold, which is listed first.
    """
    with suppress(InputError):
        piece, cells, spin = tbp.read_move(suggestion)
        there = [move for move in legal if (move.piece, move.cells) == (piece, cells)]
        gaps = {move: SPINS.index(move.spin) - SPINS.index(spin) for move in there}
        return min(gaps, key=lambda move: (abs(gaps[move]), -gaps[move]), default=None)
    return None


def _locks_out(move: object) -> bool:
    with suppress(InputError):
        return all(y >= FIELD for _, y in tbp.read_move(move).cells)
    return False
