"""Users' files and functions are known by all that they consist of, and travel whole."""

import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from tetrisai.errors import InputError
from tetrisai.usercode.code import Code
from tetrisai.usercode.files import Files, digest_of
from tetrisai.usercode.loading import Loaded
from tetrisai.usercode.pickles import pack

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


def digests_of(function):
    return Code.of(function).digests


def value_of(files):
    return Loaded(files, "sim.py", b"").value.value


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
    parcel = pickle.dumps(Files.read(job, ["sim.py", "../build/bot"], job))
    shutil.rmtree(job.parent)
    files = pickle.loads(parcel)
    assert value_of(files) == 11
    assert os.access(files.place() / "../build/bot", os.X_OK)


def test_an_edit_reaches_a_new_snapshot_and_not_an_old_one(job):
    old = Files.read(job, ["sim.py"], job)
    assert value_of(old) == 11
    (job / "parts/spoke.py").write_text("Y = 200\n")
    new = Files.read(job, ["sim.py"], job)
    assert [name for name in new.digests if new.digests[name] != old.digests[name]] == [
        "parts/spoke.py"
    ]
    assert (value_of(new), value_of(old)) == (201, 11)


def test_a_listed_folder_includes_what_its_links_lead_to(job):
    (job / "data/more").symlink_to("../../build")
    (job / "data/again").symlink_to(".")
    assert [*Files.read(job, ["data"]).digests] == ["data/a.txt", "data/more/bot"]


@pytest.mark.parametrize("edit", ["b", "not even a"])
def test_work_that_an_edit_reaches_is_done_again_beside_all_that_was_not_listed(job, edit):
    files, seen = Files.read(job, ["data/a.txt"]), []

    def work():
        (job / "data/a.txt").write_text(edit * 2)
        names = ("data/a.txt", "helper.py", "parts/spoke.py", "../build/bot")
        seen.append([(files.copy or job).joinpath(name).read_text()[:2] for name in names])
        assert not seen[-1][0].startswith("no")
        return seen[-1]

    assert files.undisturbed(work) == ["a", "X ", "Y ", "#!"]
    assert len(seen) == 2


def test_a_module_that_is_imported_within_a_function_is_part_of_it(job):
    def simulate():
        from parts import wheel

        return wheel.Y

    sys.path.insert(0, str(job))
    code = Code.of(simulate)
    assert [*code.files.digests] == ["parts/__init__.py", "parts/spoke.py", "parts/wheel.py"]
    (job / "parts/spoke.py").write_text("Y = 200\n")
    assert digests_of(simulate)["parts/spoke.py"] != code.digests["parts/spoke.py"]
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).load()[0]())"
    assert subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(code)
    ).split() == [b"10"]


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
class Scaled:
    def __init__(self, function, by): functools.update_wrapper(self, function); self.by = by
    def __call__(self): return self.__wrapped__() * self.by
    @functools.wraps(abs)
    def method(self): return self.by
def marked(): return marked.goal + helper.mark
marked.goal, helper.mark = 21, 31
scaled, method = Scaled(closed(1), 41), Scaled(closed(1), 51).method
bound = functools.update_wrapper(functools.partial(abs, 61), abs)
def wrappers(): return marked() + scaled() + method() + bound()
def simulate(weights, seed):
    total = math.fsum(helper(v) for v in NET) + wrappers()
    return total + MODEL.step() + extra() + len(WORDS) + PATTERN.groups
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
        ("21", "22", "marked"),
        ("31", "32", "helper"),
        ("41", "42", "scaled"),
        ("51", "52", "method"),
        ("61", "62", "bound"),
        ('"x"), 5', '"x"), 6', None),
        ("def simulate", "# moved down\n\ndef simulate", None),
    ],
)
def test_a_function_changes_with_what_it_uses(old, new, name):
    before, after = digests_of(defined(CELL)), digests_of(defined(CELL.replace(old, new)))
    assert [key for key in before if before[key] != after[key]] == ([name] if name else [])


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="they are hashes of its bytecode")
def test_a_function_has_the_digests_by_which_stored_runs_know_it():
    text = CELL.replace("+ wrappers()", "").replace("helper.mark =", "_ =")
    assert digest_of(repr(digests_of(defined(text))).encode()) == "84f2bc327ea908c9"


def test_a_function_from_a_module_is_the_same_in_a_process_that_lacks_the_module(job):
    (job / "cell.py").write_text(CELL)
    sys.path.insert(0, str(job))
    simulate = __import__("cell").simulate
    digests, packed = digests_of(simulate), pack(simulate)
    del sys.modules["cell"]
    script = (
        "import pickle, sys; from tetrisai.usercode.code import Code;"
        "print(pickle.load(sys.stdin.buffer)({}, 0));"
        f"sys.path.append({str(job)!r}); import cell; print(Code.of(cell.simulate).digests)"
    )
    said = subprocess.run([sys.executable, "-c", script], input=packed, capture_output=True)
    assert said.stdout.decode().splitlines() == [str(simulate({}, 0)), str(digests)], said.stderr


def test_what_cannot_travel_is_refused_by_name():
    lock, table = threading.Lock(), np.zeros(3)
    with pytest.raises(InputError, match=r"cannot be sent to a worker .*lock"):
        pack(lambda weights, seed: (lock, table))


def test_a_copy_of_a_function_leaves_the_classes_of_its_program_alone():
    simulate = defined(CELL)
    code, before = Code.of(simulate), simulate({}, 0)
    simulate.__globals__["Model"].rate += 1
    assert (code.load()[0]({}, 0), simulate({}, 0)) == (before, before + 7)


POOL = """
import concurrent.futures, multiprocessing
class Game:
    def __init__(self, x): self.score = x + START
START = 0
def begin(start):
    global START
    START = start
def play(x): return Game(x)
def simulate(weights, seed):
    context = multiprocessing.get_context(weights["method"])
    with concurrent.futures.ProcessPoolExecutor(1, context, begin, [10]) as pool:
        return sum(game.score for game in pool.map(play, [1, 2]) if type(game) is Game)
"""


@pytest.mark.parametrize("in_file", [False, True])
def test_a_function_can_give_its_helpers_to_a_pool_of_processes(job, in_file):
    (job / "pool.py").write_text(POOL)
    code = (
        Code.in_file("pool.py", "simulate", Files(job, {})) if in_file else Code.of(defined(POOL))
    )
    methods = {"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}
    script = (
        "import pickle, sys; function, loaded = pickle.load(sys.stdin.buffer).load();"
        f"loaded.share_with_pools(); print(*(function(dict(method=m), 0) for m in {methods}))"
    )
    scratch = os.environ | {"TMPDIR": str(job)}
    said = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(code), env=scratch
    )
    assert said.split() == [b"23"] * len(methods)
