"""Progress while a run goes, on standard error."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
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
    plain = LiveDisplay if console.is_interactive else LogDisplay
    display = NotebookDisplay(name) if console.is_jupyter else plain(name, console)
    level = log.level
    log.addHandler(display)
    log.setLevel(level or logging.INFO)
    try:
        yield display.update
    finally:
        log.setLevel(level)
        log.removeHandler(display)
        display.finish()


class _Display(logging.Handler):
    """An observer that also shows the log's messages, so that the two do not garble each other."""

    def emit(self, record: logging.LogRecord) -> None:
        self.say(printable_lines(record.getMessage()), record.levelno >= logging.WARNING)

    def say(self, text: str, warning: bool = False) -> None:
        print(text, flush=True)

    def finish(self) -> None:
        pass


class LiveDisplay(_Display):
    """A few lines at the foot of a terminal, redrawn in place."""

    def __init__(self, name: str, console: Console) -> None:
        super().__init__()
        self._title = printable(name)
        self._spinner = Spinner("dots", Text(f"{self._title}: {_STARTING}"))
        self._live = Live(self._spinner, console=console, transient=True, redirect_stdout=False)
        self._live.start()

    def say(self, text: str, warning: bool = False) -> None:
        self._live.console.print(Text(text, "yellow" if warning else "dim"), soft_wrap=True)

    def update(self, progress: Progress) -> None:
        self._spinner.update(text=Text(self._title, "bold"))
        head, (first, *others) = Table.grid(padding=(0, 2)), progress_lines(progress)
        head.add_row(self._spinner, ProgressBar(1, progress.share_done, _BAR_WIDTH), Text(first))
        self._live.update(Group(head, *(Text(f"  {line}") for line in others)))

    def finish(self) -> None:
        with suppress(OSError):  # the terminal may have hung up
            self._live.stop()


class LogDisplay(_Display):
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

    def say(self, text: str, warning: bool = False) -> None:
        with suppress(OSError):  # a full disk or a closed pipe under the log must not end the run
            self._file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")
            self._file.flush()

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
        self.say(f"{self._title}: {self._state}")


class NotebookDisplay(_Display):
    """One output of the cell, replaced as the run goes. It needs no widgets."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._title, show = printable(name), import_module("IPython.display").display
        self._output = show(
            {"text/plain": f"{self._title}: {_STARTING}"}, raw=True, display_id=True
        )

    def update(self, progress: Progress) -> None:
        bar = ("█" * round(progress.share_done * _BAR_WIDTH)).ljust(_BAR_WIDTH, "░")
        text = f"{self._title} {bar}\n{describe_progress(progress)}"
        self._output.update({"text/plain": text}, raw=True)
