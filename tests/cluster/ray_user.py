"""A program that is Ray's driver itself, and opens a backend. `test_local_workers.py` runs it."""

import sys
from pathlib import Path

import psutil
import pytest
import ray

from tests.cluster.probes import PLAIN, Call, alive, first_time, hang, open_probe, wait_until
from tetrisai.errors import InputError

address, marker = sys.argv[1], Path(sys.argv[2])
ray.init(address=address)
with open_probe(workers=1) as guest:
    assert guest.description == "1 worker so far, on the Ray that this process already uses"
    guest.submit(0, [(Call(first_time(marker, hang)), PLAIN)])
    guest.submit(1, [(Call(lambda _: "beyond the one worker asked for"), PLAIN)])
    wait_until(marker.exists)
    assert guest.collect(1) == []
    busy = psutil.Process(int(marker.read_text()))
wait_until(lambda: not alive([busy]))
assert ray.get(ray.remote(lambda: "still there").remote()) == "still there"
with pytest.raises(InputError, match="already uses the Ray at"):
    open_probe(address="127.0.0.1:1")
