"""Users' files and functions are known by all that they consist of, and travel whole."""

import os
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from tetrisai.errors import InputError
from tetrisai.usercode.files import Files
from tetrisai.usercode.functions import digests_of, pack

PROJECT = {
    "job/sim.py": "import os, helper\nfrom parts import wheel\nvalue = helper.X + wheel.Y\n",
    "job/helper.py": "X = 1\n",
    "job/parts/__init__.py": "",
    "job/parts/wheel.py": "from .spoke import Y\n",
    "job/parts/spoke.py": "Y = 10\n",
    "job/unused.py": "",
    "job/data/a.txt": "a",
    "job/data/.hidden": "",
    "build/bot": "#!/bin/sh\n",
}


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, text in PROJECT.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    path.chmod(0o755)
    return tmp_path / "project/job"


def test_files_take_in_folders_and_imported_neighbours(job):
    files = Files.read(job, [str(job / "sim.py"), "./data", "../build/bot"])
    inside = {name.removeprefix("job/") for name in PROJECT} - {"unused.py", "data/.hidden"}
    assert files.digests.keys() == inside - {"build/bot"} | {"../build/bot"}
    assert files.place() == job
    with pytest.raises(InputError, match=r"cannot read .*net\.npz"):
        Files.read(job, ["net.npz"])


def test_files_are_unpacked_where_the_folder_is_missing(job):
    parcel = pickle.dumps(Files.read(job, ["sim.py", "../build/bot"]))
    shutil.rmtree(job.parent)
    files = pickle.loads(parcel)
    assert files.load("sim.py").value == 11
    assert os.access(files.place() / "../build/bot", os.X_OK)


def test_an_edit_reaches_a_new_snapshot_and_not_an_old_one(job):
    old = Files.read(job, ["sim.py"])
    assert old.load("sim.py").value == 11
    (job / "parts/spoke.py").write_text("Y = 200\n")
    new = Files.read(job, ["sim.py"])
    assert [name for name in new.digests if new.digests[name] != old.digests[name]] == [
        "parts/spoke.py"
    ]
    assert (new.load("sim.py").value, old.load("sim.py").value) == (201, 11)


CELL = """
import functools, math, re
import numpy as np
NET, WORDS, PATTERN, UNUSED = np.arange(3.0), {"a", "b", "c"}, re.compile("x"), 5
class Model:
    rate = 0.5
    def __init__(self): self.bias = 7
    def step(self): return self.rate * self.bias
MODEL = Model()
@functools.lru_cache
def helper(x, scale=2): return x * scale if x < 9 else helper(x - 1)
def closed(offset): return lambda: offset
extra = closed(4)
def simulate(weights, seed):
    return math.fsum(helper(v) for v in NET) + MODEL.step() + extra() + len(WORDS) + PATTERN.groups
"""


def defined(text):
    scope = {"__name__": "__main__"}
    exec(text, scope)
    return scope["simulate"]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("arange(3.0)", "arange(4.0)", "NET"),
        ('"c"', '"d"', "WORDS"),
        ("0.5", "0.6", "MODEL"),
        ("= 7", "= 8", "MODEL"),
        ("scale=2", "scale=3", "helper"),
        ("closed(4)", "closed(5)", "extra"),
        ("+ extra()", "- extra()", "simulate"),
        (", 5", ", 6", None),
        ("def simulate", "# moved down\n\ndef simulate", None),
    ],
)
def test_a_function_changes_with_what_it_uses(old, new, name):
    before, after = digests_of(defined(CELL)), digests_of(defined(CELL.replace(old, new)))
    assert [key for key in before if before[key] != after[key]] == ([name] if name else [])


def test_a_function_from_a_module_is_the_same_in_a_process_that_lacks_the_module(job):
    (job / "cell.py").write_text(CELL)
    sys.path.insert(0, str(job))
    simulate = __import__("cell").simulate
    digests, packed = digests_of(simulate), pack(simulate)
    del sys.modules["cell"]
    script = (
        "import pickle, sys; from tetrisai.usercode.functions import digests_of;"
        "print(pickle.load(sys.stdin.buffer)({}, 0));"
        f"sys.path.append({str(job)!r}); import cell; print(digests_of(cell.simulate))"
    )
    said = subprocess.run([sys.executable, "-c", script], input=packed, capture_output=True)
    assert said.stdout.decode().splitlines() == [str(simulate({}, 0)), str(digests)], said.stderr


def test_what_cannot_travel_is_refused_by_name():
    lock, table = threading.Lock(), np.zeros(3)
    with pytest.raises(InputError, match=r"cannot be sent to a worker .*lock"):
        pack(lambda weights, seed: (lock, table))
