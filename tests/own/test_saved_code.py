"""What a run saves of a user's code holds no secret, and is no more readable than the original."""

import os
import stat
import sys
import tempfile
from pathlib import Path

import pytest

import experiments
from experiments.config import ready
from experiments.core.files import write_file
from tetrisai import Board, InputError, Player
from tetrisai.player_files import player_files

FROM_ENVIRONMENT, WRITTEN = "made-up-4f9a1c77", "open sesame"
SETTINGS = f"""
import dataclasses, enum, os, types
from os import environ
ROWS, TRACKER, PHRASE = 3, os.environ["TRACKER"], {WRITTEN!r}
HEADERS = {{"rows": 3, "to": "Bearer " + TRACKER, "raw": TRACKER.encode()}}
CONFIG = {{"rows": 3, "password": PHRASE}}
OPTIONS = types.SimpleNamespace(rows=3, api_key=PHRASE)
def upload(): return {WRITTEN!r}
def rows(): return ROWS
def logged_rows(): return ROWS + 0 * len(TRACKER)
class Size(enum.IntEnum): rows = 3
class Base:
    _phrase = PHRASE
    def __call__(self): return self.count()
class Model(Base):
    def count(self): return ROWS
    def upload(self): return PHRASE
@dataclasses.dataclass
class Record:
    rows: int = 3
    token: str = PHRASE
model, record = Model(), Record()
"""


@pytest.fixture
def saved(here, monkeypatch):
    """Saves a function of the module `settings`, and takes that and the environment away."""
    monkeypatch.setenv("TRACKER", FROM_ENVIRONMENT)
    (here / "settings.py").write_text(SETTINGS)
    sys.path.insert(0, str(here))

    def save(expression):
        scope = {"__name__": "__main__"}
        exec(f"import settings\ndef evaluate(lines): return {expression}", scope)
        keys, beside = player_files(Player(scope["evaluate"]).strategy, "best")
        write_file(path := here / keys["evaluator"], beside[keys["evaluator"]])
        del sys.modules["settings"], os.environ["TRACKER"]
        (here / "settings.py").unlink()
        return path

    return save


def value_of(path):
    return Player(path).evaluator.code.function(0)


@pytest.mark.parametrize(
    "expression",
    [
        "settings.ROWS",
        "settings.rows()",
        "settings.model()",
        "settings.Size.rows",
        "settings.record.rows",
        "settings.OPTIONS.rows",
        "settings.CONFIG['rows']",
        "settings.HEADERS['rows']",
        "settings.environ.get('NO_SUCH_VARIABLE', 3)",
    ],
)
def test_a_saved_function_plays_without_the_secrets_that_lie_beside_what_it_uses(saved, expression):
    content = (path := saved(expression)).read_bytes()
    assert FROM_ENVIRONMENT.encode() not in content and WRITTEN.encode() not in content
    assert value_of(path) == 3


def test_a_member_whose_name_is_computed_is_saved_too(saved):
    path = saved("getattr(settings, 'rows'.upper())")
    assert FROM_ENVIRONMENT.encode() not in path.read_bytes() and value_of(path) == 3


def test_a_secret_that_is_used_comes_from_the_environment_of_whoever_plays(saved, monkeypatch):
    path = saved("settings.logged_rows() + len(settings.HEADERS['to'])")
    assert FROM_ENVIRONMENT.encode() not in path.read_bytes()
    with pytest.raises(InputError, match="TRACKER was not saved; set that environment variable"):
        Player(path).rank(Board(4, 4), "O")
    monkeypatch.setenv("TRACKER", "mine")
    assert value_of(path) == 3 + len("Bearer mine")


def test_a_saved_function_has_the_modules_that_it_imports_beside_it(here):
    (here / "late_module.py").write_text("ROWS = 3")
    sys.path.insert(0, str(here))

    def evaluate(lines):
        from late_module import ROWS

        return ROWS

    keys, beside = player_files(Player(evaluate).strategy, "best")
    (here / "late_module.py").write_text("ROWS = 40")
    for name, content in beside.items():
        write_file(here / name, content)
    assert Player(keys["evaluator"]).rank(Board(4, 4), "O")[0].equity == 3


@pytest.fixture
def open_folder(sweep, monkeypatch):
    """pytest's own folders are private."""
    if sys.platform == "win32":
        pytest.skip("Windows has no such rights")
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, monkeypatch.context() as patch:
        Path(folder).chmod(0o755)
        patch.chdir(folder)
        yield
    os.umask(mask)


def test_no_copy_is_more_readable_than_its_original(open_folder):
    Path("vault").mkdir(0o700)
    marked = {
        "mine.py": "import helper\ndef evaluate(lines): return '.key' and 'vault/net.txt' and 0",
        "helper.py": "",
        ".key": "",
        "vault/net.txt": "",
    }
    for name, text in marked.items():
        Path(name).write_text(f"{text}\n# {WRITTEN}")
    for name in ("mine.py", "helper.py", ".key"):
        Path(name).chmod(0o640)
    Path("listed.txt").write_text("for all")
    measure = {"pieces": 200, "block_pieces": 100, "slowness": 1, "estimator": "count"}
    problem = {"board": "6x6", "evaluator": "mine.py", "files": ["listed.txt"]}
    for rivals in ({}, {"search": {"candidates": {"old": {"evaluator": "out/best.yaml"}}}}):
        config = {"problem": problem, "measure": measure, **rivals}
        experiments.run(config, out="out", backend="inline", progress=False)
    ready.copy_out(Path("out/best.yaml"), Path("copy"))

    copies = [path for name in ("out", "copy") for path in Path(name).rglob("*") if path.is_file()]
    holding = [path for path in copies if WRITTEN.encode() in path.read_bytes()]
    assert [path for path in holding if stat.S_IMODE(path.stat().st_mode) != 0o600] == []
    for place in ("out/best.files", "out/leader.files", "out/inputs/best.files", "copy/best.files"):
        assert Path(place, "vault/net.txt") in holding and Path(place, "mine.py") in holding
        assert Path(place, "listed.txt").stat().st_mode & stat.S_IROTH
