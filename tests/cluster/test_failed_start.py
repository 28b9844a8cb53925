import os
from pathlib import Path

import pytest

from experiments.backends import BackendError
from experiments.backends.on_ray.connection import private_instance


@pytest.mark.parametrize("failures", [2, 3])
def test_a_failed_start_is_cleared_up_and_tried_twice_more(monkeypatch, caplog, failures):
    folders, environment = [], dict(os.environ)

    def init(_temp_dir, **_):
        folders.append(Path(_temp_dir))
        if len(folders) <= failures:
            raise Exception("The node timed out. This could happen because...")

    monkeypatch.setattr("ray.init", init)
    if failures == 2:
        with private_instance(1):
            assert [folder.exists() for folder in folders] == [False, False, True]
    else:
        with pytest.raises(BackendError, match=r"did not start \(The node timed out.*inline"):
            private_instance(1)
    assert len(folders) == 3 and not any(folder.exists() for folder in folders)
    assert caplog.messages.count("Ray did not start, so trying again: The node timed out") == 2
    assert dict(os.environ) == environment
