import threading

import pandas as pd
import pyarrow as pa

from experiments.store.journal import Journal, read_journal
from tests.runner.helpers import cut_in_half


def append(folder, numbers):
    journal = Journal(folder)
    for number in numbers:
        journal.append(pa.table({"n": [number]}))


def numbers_in(table):
    return table["n"].to_pylist() if table is not None else []


def test_files_merge_as_they_pile_up_across_writers(tmp_path):
    append(tmp_path, range(200))
    append(tmp_path, range(200, 273))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "00000001-00000256.parquet",
        "00000257-00000272.parquet",
        "00000273-00000273.parquet",
    ]
    assert numbers_in(read_journal(tmp_path)) == list(range(273))
    assert pd.read_parquet(tmp_path)["n"].tolist() == list(range(273))


def test_parts_left_by_an_interrupted_merge_count_once(tmp_path):
    append(tmp_path, range(15))
    parts = {path: path.read_bytes() for path in tmp_path.iterdir()}
    append(tmp_path, [15])
    for path, content in parts.items():
        path.write_bytes(content)
    assert numbers_in(read_journal(tmp_path)) == list(range(16))
    assert numbers_in(Journal(tmp_path).recover()) == list(range(16))
    assert len(list(tmp_path.iterdir())) == 1


def test_a_reader_beside_the_writer_sees_each_row_once(tmp_path):
    writer = threading.Thread(target=append, args=(tmp_path, range(300)))
    writer.start()
    seen = [0]
    while seen[-1] < 300 and writer.is_alive():
        numbers = numbers_in(read_journal(tmp_path))
        assert numbers == list(range(len(numbers)))
        seen.append(len(numbers))
    writer.join()
    assert seen == sorted(seen)
    assert numbers_in(read_journal(tmp_path)) == list(range(300))


def test_a_reader_names_a_cut_file_and_leaves_it(tmp_path, caplog):
    append(tmp_path, range(3))
    cut_in_half(cut := tmp_path / "00000002-00000002.parquet")
    assert numbers_in(read_journal(tmp_path)) == [0, 2]
    assert f"{cut} is damaged" in caplog.text
    assert cut.exists()


def test_a_changed_value_is_noticed(tmp_path):
    value = 0x0123456789ABCDEF
    append(tmp_path, [value])
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(value.to_bytes(8, "little"), bytes(8), 1))
    assert read_journal(tmp_path) is None
