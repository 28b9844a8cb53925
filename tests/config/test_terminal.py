import io
import logging
import time
from dataclasses import replace

from rich.console import Console

from experiments.core.progress import Progress
from experiments.presentation.answer import describe_progress
from experiments.terminal.observers import LiveDisplay, LogDisplay, open_observer
from experiments.terminal.summary import print_summary

PROGRESS = Progress(
    stage="rank", sets_done=3, sets=12, work_done=10**7, work_left=3 * 10**7, rate=2e5, leader="[b]"
)


def test_progress_in_one_line():
    assert describe_progress(PROGRESS) == (
        "25% | rank: 3/12 sets | 10.0 million pieces | 200,000 pieces/s | 2 min 30 s left"
        " | leader: [b]"
    )
    assert describe_progress(Progress()) == "0% | 0 pieces"


def test_a_terminal_shows_progress_and_gets_its_cursor_back():
    screen = io.StringIO()
    display = LiveDisplay("[/x]", Console(file=screen, force_terminal=True, _environ={}))
    display.update(PROGRESS)
    display.emit(logging.makeLogRecord({"msg": "a [red]note", "levelno": logging.INFO}))
    display.finish()
    shown = screen.getvalue()
    for words in ("[/x]", "3/12 sets", "pieces/s", "30 s left", "leader: [b]", "a [red]note"):
        assert words in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")


def test_a_long_log_stays_short_and_ends_with_the_last_progress():
    log, now = io.StringIO(), 0
    display = LogDisplay("c", Console(file=log), lambda: now)
    for now in range(0, 86_400, 5):
        display.update(replace(PROGRESS, leader=str(now)))
        display.tick()
    display.finish()
    leaders = [line.split()[-1] for line in log.getvalue().splitlines()]
    assert leaders[:3] == ["5", "10", "15"]
    assert leaders[-1] == "86395"
    assert len(leaders) < 1100


def test_a_log_speaks_while_the_run_is_busy_starting():
    log, now = io.StringIO(), 0
    display = LogDisplay("c", Console(file=log), lambda: now)
    now = 4
    while not log.getvalue():
        time.sleep(0.01)
    display.finish()
    assert log.getvalue().endswith("c: starting (the first time, that includes compiling)\n")


def test_messages_are_shown_only_while_an_observer_is_open(capsys):
    log = logging.getLogger("experiments.anything")
    with open_observer("c"):
        log.info("two\nlines \x1b")
    log.info("afterwards")
    assert capsys.readouterr().err.endswith(" two\nlines \\x1b\n")


def test_a_long_ranking_keeps_the_baseline_and_fits_a_narrow_screen(run_toy):
    search = {"parameters": {"a": {"min": 1.6, "max": 2.4, "count": 30}}}
    screen = io.StringIO()
    print_summary(run_toy(search, measure={"pieces": 4000}), Console(file=screen, width=60))
    rows = [line.split() for line in screen.getvalue().splitlines() if line[:2].strip().isdigit()]
    assert [row[0] for row in rows] == [*map(str, range(1, 6)), "31"]
    assert rows[-1][1] == "baseline"
    assert all(row[4] == "to" for row in rows)  # no interval is folded
    assert "all 31 candidates" in screen.getvalue()
