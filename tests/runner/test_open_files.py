"""Other systems' ways with files, imitated. `tests/platforms/session.py` has the real ones."""

import errno
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from filelock import FileLock

import experiments
from experiments.core import files
from experiments.store.journal import Journal, read_journal
from experiments.store.lock import hold_lock, is_locked
from tetrisai.errors import InputError

SEARCH = {"method": "grid", "parameters": {"a": [0.5, 1.5]}}


@pytest.fixture
def opened(monkeypatch):
    """The files that can be neither replaced nor deleted, as on Windows while they are open."""
    paths, replace, unlink = set(), Path.replace, Path.unlink

    def free(path):
        if path in paths:
            raise PermissionError(errno.EACCES, "Access is denied")
        return path

    monkeypatch.setattr(Path, "replace", lambda path, target: replace(path, free(target)))
    monkeypatch.setattr(Path, "unlink", lambda path, **options: unlink(free(path), **options))
    monkeypatch.setattr(files, "_PATIENCE_SECONDS", 0.05)
    return paths


def test_a_writer_waits_for_a_brief_reader(opened, tmp_path, monkeypatch):
    opened.add(tmp_path / "file")
    monkeypatch.setattr(files.time, "sleep", lambda _: opened.clear())
    files.write_file(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_an_open_summary_is_called_stale_and_brought_up_to_date_later(opened, run_toy, caplog):
    summary = run_toy(None).path / "summary.csv"
    opened.add(summary)
    assert run_toy(SEARCH).state == "finished"
    assert "summary.csv is open in another program" in caplog.messages[-1]
    assert len(pd.read_csv(summary)) == 1
    opened.clear()
    assert len(run_toy(SEARCH).candidates) == len(pd.read_csv(summary)) > 1


def test_an_open_table_lets_the_run_play_on_but_not_finish(opened, run_toy, caplog):
    folder = run_toy(None).path
    opened.add(folder / "tables/candidates.parquet")
    with pytest.raises(OSError, match=r"open in another program.*candidates\.parquet"):
        run_toy(SEARCH)
    assert experiments.load(folder).state != "finished"
    blocks = sorted(folder.glob("blocks/*"))
    opened.clear()
    assert run_toy(SEARCH).state == "finished"
    assert sorted(folder.glob("blocks/*")) == blocks


def test_an_open_part_of_a_journal_is_counted_once_and_removed_later(opened, tmp_path):
    journal = Journal(tmp_path)
    for number in range(17):
        journal.append(pa.table({"n": [number]}))
        opened.add(tmp_path / "00000001-00000001.parquet")
    assert read_journal(tmp_path)["n"].to_pylist() == list(range(17))
    opened.clear()
    assert Journal(tmp_path).recover().num_rows == 17
    assert len(list(tmp_path.iterdir())) == 2


def test_a_file_system_that_refuses_locks_still_has_one_writer(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(FileLock, "acquire", refuse)
    with hold_lock(tmp_path):
        assert is_locked(tmp_path)
        with pytest.raises(InputError, match=r"is in use.*\.lock-soft"), hold_lock(tmp_path):
            pass
    with hold_lock(tmp_path):
        assert is_locked(tmp_path)
