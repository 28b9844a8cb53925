"""Runs tetrisai from this checkout, on any system. It first makes .venv and installs, if need be.

  python run.py sweep [CONFIG] [OPTIONS]   python -m experiments.sweep configs/tengstrand.yaml
  python run.py test [OPTIONS]             the tests, with pytest's options
  python run.py lint                       style, types and the layers of imports
  python run.py install [EXTRA ...]        nothing more; the extras are in pyproject.toml

Python 3.8 or later starts it, and it looks for one that the dependencies have wheels for.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

VERSIONS = ("3.14", "3.13", "3.12", "3.11")  # as `requires-python` in pyproject.toml

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
SCRIPTS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = str(SCRIPTS / "python")


def sweep(*options):
    install()
    if not options or options[0].startswith("-"):
        options = (str(ROOT / "configs/tengstrand.yaml"), *options)
    become(PYTHON, "-m", "experiments.sweep", *options)


def test(*options):
    install("dev")
    os.chdir(ROOT)
    if WINDOWS and not options:  # the other tests use signals, terminals or namespaces of POSIX
        options = ("@tests/platforms/on_windows.txt",)
    # The tests start hundreds of Pythons, which may have been told to keep no bytecode.
    call(PYTHON, "-m", "compileall", "-q", "experiments", "tetrisai")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would spin for a busy core
    # Left to reorder, xdist would start the files of one long test last, and leave cores idle.
    workers = min((os.cpu_count() or 1) + 1, 4)  # one more, since tests often wait for a process
    spread = (f"-n{workers}", "--dist=loadfile", "--no-loadscope-reorder")
    become(PYTHON, "-m", "pytest", *spread, *options)


def lint():
    install("dev")
    for tool in ("ruff check .", "ruff format --check .", "mypy", "lint-imports --no-cache"):
        name, *options = tool.split()
        call(str(SCRIPTS / name), *options)


def install(*extras):
    # pip is the last thing that venv writes, so a half-made environment is made again.
    if not shutil.which("pip", path=str(SCRIPTS)):
        call(*suitable_python(), "-m", "venv", str(VENV))
    stamps = [VENV / "installed", *(VENV / f"installed-{extra}" for extra in extras)]
    changed = (ROOT / "pyproject.toml").stat().st_mtime
    if not all(stamp.exists() and stamp.stat().st_mtime >= changed for stamp in stamps):
        print(f"Installing into {VENV}, which takes a minute or two.", file=sys.stderr)
        project = f".[{','.join(extras)}]" if extras else "."
        options = ("--disable-pip-version-check", "--no-compile", "--editable")
        call(PYTHON, "-m", "pip", "install", *options, project)
        # pip would compile on one core, and the libraries' own tests too. A file may be no Python.
        compiling = (
            "-m",
            "compileall",
            "-qq",
            "-j0",
            "-x",
            r"site-packages.*\Wtests?\W",
            str(VENV),
        )
        subprocess.call([PYTHON, *compiling])
        for stamp in stamps:
            stamp.touch()


def suitable_python():
    """The command for a Python of a version that will do: this one if possible."""
    if f"{sys.version_info.major}.{sys.version_info.minor}" in VERSIONS:
        return [sys.executable]
    for version in VERSIONS:
        command = ["py", f"-{version}"] if WINDOWS else [f"python{version}"]
        probe = [*command, "-c", ""]  # a launcher or a shim may have nothing behind it
        if shutil.which(command[0]) and subprocess.call(probe, stderr=subprocess.DEVNULL) == 0:
            return command
    sys.exit(f"error: tetrisai needs Python {VERSIONS[-1]} to {VERSIONS[0]}, and found none")


def call(*command):
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def become(*command):
    """Hand over to the command, so that signals reach it and its exit code is ours."""
    if not WINDOWS:
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the console sends Ctrl-C to the command too
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    actions = {action.__name__: action for action in (sweep, test, lint, install)}
    name, *arguments = sys.argv[1:] or [""]
    if name not in actions:
        print(__doc__)
        sys.exit(0 if name in ("-h", "--help") else 2)
    actions[name](*arguments)
