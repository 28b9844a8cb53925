"""`watch` on a pseudo-terminal, driven by keys."""

import argparse
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from tetrisai.cli import watch
from tetrisai.cli.scenes import scene_of
from tetrisai.cli.viewer import Viewer

LEAVE_SCREEN, SHOW_CURSOR = "\x1b[?1049l", "\x1b[?25h"


class Terminal:
    def __init__(self):
        self.outside, self.inside = pty.openpty()
        self.written = ""

    def expect(self, pattern, after=b""):
        """Press keys, and read on until the screen shows `pattern`."""
        start = len(self.written)
        os.write(self.outside, after)
        for _ in range(2_000):
            if re.search(pattern, re.sub(r"\x1b\[[\d;]*m", "", self.written[start:])):
                return
            assert select.select([self.outside], [], [], 120)[0], f"no {pattern!r}"
            self.written += os.read(self.outside, 1 << 16).decode(errors="replace")
        pytest.fail(f"no {pattern!r}")


@contextmanager
def watching(*arguments):
    terminal = Terminal()
    mode = termios.tcgetattr(terminal.inside)
    with subprocess.Popen(
        [sys.executable, "-m", "tetrisai", "watch", *arguments],
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal.inside),
        env={k: v for k, v in os.environ.items() if k != "NO_COLOR"}
        | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"},
    ) as process:
        try:
            yield terminal, process
            process.wait(timeout=60)
        finally:
            process.kill()
    assert termios.tcgetattr(terminal.inside) == mode
    assert LEAVE_SCREEN in terminal.written
    assert SHOW_CURSOR in terminal.written
    assert "Traceback" not in terminal.written
    assert "\x1b[6n" not in terminal.written  # a question, which this terminal would not answer
    os.close(terminal.inside)
    os.close(terminal.outside)


def test_keys_step_speed_up_resume_and_quit():
    with watching("--paused", "--max-pieces", "3000") as (terminal, process):
        terminal.expect(r"game 1 +paused")
        terminal.expect(r"pieces +2 ", after=b"s\x1b[C")
        terminal.expect(r"speed +2 ", after=b"-")
        terminal.expect(r"speed +full", after=b"+" * 20)
        terminal.expect(r"(?s)survived.*pieces +3,000", after=b" ")
        terminal.expect(r"game 2 +survived", after=b"n")
        terminal.expect(r"3,000 pieces, 1,\d+ lines", after=b"q")
    assert process.returncode == 0
    assert "\x1b[38;" in terminal.written


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_restores_the_terminal(number):
    with watching("--speed", "1e9") as (terminal, process):
        terminal.expect("playing")
        process.send_signal(number)
        terminal.expect(re.escape(LEAVE_SCREEN))
    assert process.returncode == 128 + number


@pytest.mark.parametrize(("known", "depth"), [(2, 1), (2, 2), (1, 2), (3, 2)])
def test_the_outlined_move_is_the_one_that_is_played(known, depth):
    watch.add_arguments(parser := argparse.ArgumentParser())
    options = parser.parse_args(f"--board 10x12 --known-pieces {known} --depth {depth}".split())
    scene = scene_of("bcts", options)
    scene.begin(1, None)
    viewer = Viewer(scene, speed=1, paused=True)
    for _ in range(30):
        rows, before = viewer._well().plain.splitlines(), scene.game.board
        cells = [(x, y) for y in range(12) for x in range(10) if rows[y][2 * x + 2] == "["]
        scene.advance(1)
        assert before.after(cells) == scene.game.board
