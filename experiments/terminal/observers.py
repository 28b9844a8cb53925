"""Progress while a run goes, on standard error."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from experiments.core.progress import Clock, Observer, Periodic, Progress
from experiments.presentation.answer import describe_progress, progress_lines
from tetrisai.inputs import printable, printable_lines

_BAR_WIDTH = 30
# A log's lines come less often once the run is long, so that a week's log stays readable.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 3.0, 600.0
_TICK_SECONDS = 0.25
_STARTING = "starting (the first time, that includes compiling)"


@contextmanager
def open_observer(name: str) -> Iterator[Observer]:
    """Show a run's progress, and what it logs, in the way that suits where it runs."""
    console, log = Console(stderr=True), logging.getLogger("experiments")
    is_watched = console.is_interactive or console.is_jupyter
    display = (LiveDisplay if is_watched else LogDisplay)(name, console)
    level = log.level
    log.addHandler(display)  # so that messages and progress do not garble each other
    log.setLevel(level or logging.INFO)
    try:
        yield display.update
    finally:
        log.setLevel(level)
        log.removeHandler(display)
        display.finish()


class LiveDisplay(logging.Handler):
    """A few lines that are redrawn in place: at a terminal's foot, or as an output of a cell."""

    def __init__(self, name: str, console: Console) -> None:
        super().__init__()
        self._title, self._cell = printable(name), None
        self._spinner = Spinner("dots", Text(text := f"{self._title}: {_STARTING}"))
        self._live = Live(self._spinner, console=console, transient=True, redirect_stdout=False)
        if console.is_jupyter:  # where rich would need widgets
            show = import_module("IPython.display").display
            self._cell = show({"text/plain": text}, raw=True, display_id=True)
        else:
            self._live.start()

    def emit(self, record: logging.LogRecord) -> None:
        text, is_warning = printable_lines(record.getMessage()), record.levelno >= logging.WARNING
        if self._cell:
            print(text, flush=True)
        else:
            self._live.console.print(Text(text, "yellow" if is_warning else "dim"), soft_wrap=True)

    def update(self, progress: Progress) -> None:
        done, left = ("#", "-") if self._live.console.options.ascii_only else ("█", "░")
        bar = (done * round(progress.share_done * _BAR_WIDTH)).ljust(_BAR_WIDTH, left)
        text = f"{self._title} {bar} " + "\n  ".join(progress_lines(progress))
        self._spinner.update(text=Text(text))
        if self._cell:
            self._cell.update({"text/plain": text}, raw=True)

    def finish(self) -> None:
        with suppress(OSError):  # the terminal may have hung up
            self._live.stop()


class LogDisplay(logging.Handler):
    """Plain lines with the time of day, for a file or a pipe."""

    def __init__(self, name: str, console: Console, clock: Clock = time.monotonic) -> None:
        super().__init__()
        self._title, self._file = printable(name), console.file
        self.tick = Periodic(self._say_state, clock, _SHORTEST_PAUSE, _LONGEST_PAUSE).do_if_due
        self._state, self._said = _STARTING, True
        # The run's own thread may be busy for long, with a compiler, Ray's start or a report.
        self._ended = threading.Event()
        self._ticker = threading.Thread(target=self._keep_ticking, daemon=True)
        self._ticker.start()

    def emit(self, record: logging.LogRecord) -> None:
        self._say(printable_lines(record.getMessage()))

    def update(self, progress: Progress) -> None:
        self._state, self._said = describe_progress(progress), False

    def finish(self) -> None:
        self._ended.set()
        self._ticker.join()
        if not self._said:
            self._say_state()

    def _keep_ticking(self) -> None:
        while not self._ended.wait(_TICK_SECONDS):
            self.tick()

    def _say_state(self) -> None:
        self._said = True
        self._say(f"{self._title}: {self._state}")

    def _say(self, text: str) -> None:
        with suppress(OSError):  # a full disk or a closed pipe under the log must not end the run
            self._file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")
            self._file.flush()
