import json
import os
import shutil
import subprocess
import sys

import filelock
import numba
import numpy as np
import pytest

from tetrisai.jit import cache
from tetrisai.jit.decorators import kernel
from tetrisai.jit.structs import address_of

CALLEE = """
from tetrisai.jit.decorators import step

@step
def scale(x):
    return x * 2
"""
CALLER = """
from typing import NamedTuple
from callee import scale
from tetrisai.jit.decorators import kernel

class Whole(NamedTuple):
    x: int

class Part(NamedTuple):
    x: float

@kernel
def scaled(given):
    return scale(given.x)
"""
SCRIPT = """
import json, sys
from caller import Part, Whole, scaled

order = 1 if len(sys.argv) < 2 else int(sys.argv[1])
values = [repr(scaled(given)) for given in [Whole(10), Part(0.25)][::order]][::order]
print(json.dumps([values, len(scaled.stats.cache_misses)]))
"""
RIGHT = ["20", "0.5"]


@pytest.fixture
def sources(tmp_path):
    folder = tmp_path / "sources"
    folder.mkdir()
    (folder / "callee.py").write_text(CALLEE)
    (folder / "caller.py").write_text(CALLER)
    return folder


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start(sources, *arguments, **changes):
    settings = {"NUMBA_CACHE_DIR": str(sources.parent / "cache"), "PYTHONPATH": str(sources)}
    command = [sys.executable, "-c", SCRIPT, *arguments]
    return subprocess.Popen(command, env=os.environ | settings | changes, stdout=subprocess.PIPE)


def outcome(process):
    """The values, and how many signatures had to be compiled."""
    return tuple(json.loads(process.communicate()[0]))


def add_one(x):
    return x + 1


def first(given):
    return given[0]


def compilations(function, *arguments):
    """As a new process would need: a new dispatcher knows only what is on disk."""
    compiled = kernel(function)
    assert compiled(*arguments) == function(*arguments)
    return len(compiled.stats.cache_misses)


def test_of_racing_processes_one_compiles_and_leaves_a_cache_that_serves_any_copy(sources):
    racers = [start(sources, order) for order in ["1", "-1", "1"]]
    values, compiled = zip(*map(outcome, racers), strict=True)
    assert values == (RIGHT,) * 3 and sum(compiled) == 2
    assert len(list(sources.parent.glob("cache/*/*"))) == 2
    copy = shutil.copytree(sources, sources.with_name("copy"))
    assert outcome(start(copy)) == (RIGHT, 0)


def test_an_edited_callee_or_another_processor_is_compiled_afresh(sources):
    assert outcome(start(sources)) == (RIGHT, 2)
    assert outcome(start(sources, NUMBA_CPU_NAME="generic")) == (RIGHT, 2)
    (sources / "callee.py").write_text(CALLEE.replace("x * 2", "x * 3 + 0"))
    assert outcome(start(sources)) == (["30", "0.75"], 2)


def test_code_imported_before_an_edit_is_not_stored_as_the_edited_code(sources, store):
    path = sources / "alone.py"
    path.write_text("def one():\n    return 1\n")
    names = {"__name__": "alone"}
    exec(compile(path.read_text(), path, "exec"), names)
    one = kernel(names["one"])
    path.write_text("def one():\n    return 2\n")
    assert one() == 1
    assert not list(store.rglob("*.nbc"))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:100], lambda b: b"", lambda b: b[:999] + bytes([b[999] ^ 1]) + b[1000:]],
    ids=["cut", "empty", "one bit"],
)
def test_a_damaged_file_is_rebuilt(store, damage):
    assert compilations(add_one, 1) == 1
    (path,) = store.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [compilations(add_one, 1), compilations(add_one, 1)] == [1, 0]


def test_a_holder_of_the_lock_that_is_frozen_costs_only_a_wait(store, monkeypatch):
    monkeypatch.setattr(cache, "_LONGEST_WAIT_SECONDS", 0.05)
    compilations(add_one, 1)
    (path,) = store.rglob("*.nbc")
    path.unlink()
    with filelock.FileLock(path.with_suffix(".lock")):
        assert compilations(add_one, 1) == 1


def test_each_array_layout_has_its_own_code(store):
    frozen = np.arange(4)
    frozen.flags.writeable = False
    arrays = [np.arange(4), np.arange(4.0), np.arange(8)[::2], frozen]
    assert [compilations(first, array) for array in arrays * 2] == [1] * 4 + [0] * 4


def test_without_a_writable_home_the_temporary_folder_serves_and_then_nothing(
    tmp_path, monkeypatch
):
    unwritable = tmp_path / "file"  # no folder can be made in it, even by root
    unwritable.touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(unwritable))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert [compilations(add_one, 1), compilations(add_one, 1)] == [1, 0]
    monkeypatch.setattr("tempfile.tempdir", str(unwritable))
    assert compilations(add_one, 1) == 1
    assert numba.config.CACHE_DIR == ""  # so a user's own `cache=True` is left as it was


def test_a_folder_that_others_can_write_to_is_not_read(store):
    compilations(add_one, 1)
    (folder,) = store.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert compilations(add_one, 1) == 1


def test_the_least_recently_used_files_are_pruned(store, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 2)
    compilations(add_one, 1)
    compilations(add_one, 1.0)
    for path in store.rglob("*.nbc"):
        os.utime(path, (0, 0))
    assert compilations(add_one, 1) == 0
    compilations(add_one, 1j)
    assert len(list(store.rglob("*.nbc"))) == 2
    assert [compilations(add_one, 1), compilations(add_one, 1.0)] == [0, 1]


def test_a_second_process_plays_tetris_without_compiling():
    script = """
from numba.core import event
from tetrisai import Board, Player

with event.install_recorder("numba:compile") as compiled:
    Player("tengstrand-1.4.1").play(Board(10, 20), max_pieces=10)
print(len(compiled.buffer))
"""
    counts = (int(subprocess.check_output([sys.executable, "-c", script])) for _ in range(2))
    assert 0 in counts  # the first has no need either, if another test has filled the cache


def test_the_address_of_a_loaded_kernel_costs_no_reading_of_its_sources(store, monkeypatch):
    compiled = kernel(add_one)
    address = address_of(compiled, 1)
    monkeypatch.setattr(cache, "_digest", None)
    assert address_of(compiled, 2) == address
