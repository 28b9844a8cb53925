"""An outside bot as a player of our games, by the Tetris Bot Protocol."""

import time
from contextlib import suppress

from experiments.core.processes import Program
from tetrisai.errors import InputError
from tetrisai.guideline import tbp
from tetrisai.guideline.rules import FIELD
from tetrisai.guideline.state import Move, State
from tetrisai.guideline.tbp import Message
from tetrisai.usercode.pulse import Stopwatch

_PAUSE_SECONDS = 0.0005  # between two requests for one move, while its nodes are growing
_STALL_SECONDS = 1.0  # a bot whose nodes stand still for so long has finished thinking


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
        seen = state.seen(self._previews)
        # Of two moves with one placement, the protocol means the one without hold.
        legal = {move.placement: move for move in reversed(seen.moves())}
        if not legal:
            return None
        self._tell(seen)
        if not (suggested := self._suggested()):
            return None
        for entry in suggested:
            with suppress(InputError, KeyError):
                move = legal[tbp.read_move(entry)]
                self._send({"type": "play", "move": tbp.write_move(move.placement)})
                self._known = move.state
                return state.move(move.placement, move.holds)
        if any(map(_locks_out, suggested)):
            return None
        first = tbp.encode({"move": suggested[0]}).decode()[:200].strip()
        raise self._program.fault(f"suggested an illegal move, {first}, at {seen!r}")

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
        waited, changed = Stopwatch(), 0.0
        while nodes is not None:
            if moves and (nodes >= self._nodes or self._thinks_on is False):
                break
            time.sleep(max(_PAUSE_SECONDS, min(waited.read() - changed, _STALL_SECONDS) / 4))
            now, before, (moves, nodes) = waited.read(), nodes, self._ask()
            if nodes != before:
                changed, self._thinks_on = now, True
            elif now > changed + _STALL_SECONDS and (moves or nodes or self._thinks_on):
                self._thinks_on = bool(self._thinks_on)
                break
            if now > self._timeout:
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


def _locks_out(move: object) -> bool:
    with suppress(InputError):
        return all(y >= FIELD for _, y in tbp.read_move(move).cells)
    return False
