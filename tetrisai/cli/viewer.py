"""The live screen of `watch`."""

import math
import signal
import sys
import time
from collections import deque
from contextlib import ExitStack

from blessed import Terminal
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from tetrisai.board import EMPTY, WALL
from tetrisai.cli.scenes import Scene
from tetrisai.pieces import COLOURS

_FRAME_SECONDS = 0.05
_IDLE_SECONDS = 0.5
_RATE_SECONDS = 2
# A long stretch of play loses the pieces' letters, so a frame ends with a short one for colour.
_LETTERED = 60
_SPEEDS = (0.5, 1, 2, 5, 10, 20, 50, 100, 1_000, 10_000, 100_000, math.inf)
_HELP = "space  pause\ns      single step\n+ -    speed\nn      next game\nq      quit"


class Viewer:
    """Plays at the speed that the keys ask for, and draws the board with the move to come."""

    def __init__(self, scene: Scene, speed: float, paused: bool) -> None:
        self._scene = scene
        self._speed = speed
        self._paused = paused
        self._quit = False
        self._owed = 0.0  # pieces that are due, at this speed
        self._recent: deque[tuple[float, int]] = deque()  # times and total pieces
        self._console = Console()
        # With styling, blessed asks the terminal about itself, and waits 10 s if that is mute.
        # Windows needs it all the same, for the codes of its arrow keys.
        self._keyboard = Terminal(force_styling=False if sys.platform == "win32" else None)

    def show(self) -> None:
        """Run until the user quits or, without a keyboard, until the game ends."""
        with self._keyboard.cbreak(), ExitStack() as restoring:
            # Ctrl-Z and Ctrl-\ would hand the shell a screen without a cursor.
            for number in signal.Signals:
                if number.name in ("SIGTSTP", "SIGQUIT"):
                    restoring.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
            live = Live(console=self._console, screen=True, auto_refresh=False)
            restoring.enter_context(live)
            live.update(Text("Compiling. This is slow only the first time."), refresh=True)
            while not self._quit:
                live.update(self._screen(), refresh=True)
                self._run_one_frame()

    @property
    def _running(self) -> bool:
        return not (self._paused or self._scene.ended)

    def _run_one_frame(self) -> None:
        if not self._running:
            self._quit = not sys.stdin.isatty()
            self._obey_keys(_IDLE_SECONDS)
            return
        deadline = time.monotonic() + _FRAME_SECONDS
        self._owed += self._speed * _FRAME_SECONDS
        while self._owed >= 1 + _LETTERED and self._running and time.monotonic() < deadline:
            self._play(self._owed - _LETTERED)
        if self._owed >= 1 and self._running:
            self._play(min(self._owed, _LETTERED))
        if self._owed >= 1:  # too slow for this speed: do not try to catch up later
            self._owed = 0
        self._obey_keys(max(0, deadline - time.monotonic()))

    def _play(self, most: float) -> None:
        self._owed -= self._scene.advance(int(min(most, sys.maxsize)))

    def _obey_keys(self, seconds: float) -> None:
        """Those pressed so far. It waits `seconds` for the first."""
        if not sys.stdin.isatty():
            time.sleep(seconds)
            return
        while pressed := self._keyboard.inkey(seconds):
            key, seconds = pressed.name if pressed.is_sequence else pressed.lower(), 0
            self._recent.clear()
            if key in ("q", "KEY_ESCAPE"):
                self._quit = True
            elif key == " ":
                self._paused = not self._paused
            elif key in ("s", "KEY_RIGHT"):
                self._paused = True
                if not self._scene.ended:
                    self._scene.advance(1)
            elif key in ("+", "=", "KEY_UP"):
                self._speed = min((s for s in _SPEEDS if s > self._speed), default=self._speed)
            elif key in ("-", "KEY_DOWN"):
                self._speed = max((s for s in _SPEEDS if s < self._speed), default=self._speed)
            elif key == "n":
                self._scene.next_game()

    def _screen(self) -> RenderableType:
        columns = Table.grid(padding=(0, 3))
        columns.add_column(no_wrap=True)
        columns.add_row(self._well(), self._panel())
        return Group(Text(self._scene.heading, "bold", no_wrap=True, overflow="ellipsis"), columns)

    def _well(self) -> Text:
        rows = self._scene.rows(with_move=not self._scene.ended)
        lines = []
        # A terminal that is too short shows the bottom of the board, where the game is.
        for row in rows[1 - self._console.height :]:
            lines.append(line := Text())
            for cell in row:
                if cell.islower():
                    line.append("[]", COLOURS[cell.upper()])
                elif cell == EMPTY:
                    line.append(" .", "grey35")
                elif cell == WALL:
                    line.append("##", "grey50")
                else:
                    # Letters on their own colour: blocks in colour, and still legible without.
                    line.append(cell * 2, f"{COLOURS[cell]} on {COLOURS[cell]}")
        return Text("\n").join(lines)

    def _panel(self) -> RenderableType:
        scene = self._scene
        state = scene.outcome if scene.ended else "paused" if self._paused else "playing"
        figures = Table.grid(padding=(0, 2))
        figures.add_row(f"game {scene.number + 1}", Text(state, "bold"))
        for caption, fact in scene.facts().items():
            words = ((f"{word} ", COLOURS.get(word, "")) for word in fact.split())
            figures.add_row(caption, Text.assemble(*words))  # a piece's letter has its colour
        figures.add_row("pieces", f"{scene.game.pieces:,}")
        figures.add_row("pieces/s", f"{self._rate():,.0f}")
        figures.add_row("speed", "full" if math.isinf(self._speed) else f"{self._speed:,g}")
        return Group(figures, Text(f"\n{_HELP}" if sys.stdin.isatty() else "", "dim"))

    def _rate(self) -> float:
        """Pieces per second of late."""
        now, pieces = time.monotonic(), self._scene.total_pieces
        self._recent.append((now, pieces))
        while len(self._recent) > 2 and now - self._recent[0][0] > _RATE_SECONDS:
            self._recent.popleft()
        then, pieces_then = self._recent[0]
        return (pieces - pieces_then) / (now - then) if self._running and now > then else 0
